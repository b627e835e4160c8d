"""Work that is done ahead, while files are still arriving, and that must not count too early."""

import subprocess
import threading
import time

import pytest
from support.archives import conda_package, noise, sha256, tar, zipped
from support.servers import FileServer, Handler, in_turn
from support.user import codes, served

MEMBERS = {"first": "early", "rest": noise(3_000_000)}
ARCHIVES = {
    "a.tar.gz": lambda: tar(MEMBERS, "gz"),
    "a.tar.xz": lambda: tar(MEMBERS, "xz"),
    "a.tar.bz2": lambda: tar(MEMBERS | {"more": noise(20_000_000, 1)}, "bz2"),
    "a-1-0.conda": lambda: conda_package("a-1-0", MEMBERS),
}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def held_back(server, name):
    """The file's last bytes are sent once the event is set."""
    release, body = threading.Event(), server.files[f"/{name}"]

    def serve(handler):
        handler.reply(200, body, stop_after=len(body) - 20)
        release.wait(60)
        handler.wfile.write(body[-20:])

    server.behaviours[f"/{name}"] = serve
    return release


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_is_unpacked_as_it_arrives_but_stored_only_once_it_is_whole(user, server, name):
    recipe = user.recipe(files=[served(server, name, ARCHIVES[name]())])
    release = held_back(server, name)

    with user.start("apply", recipe) as apply:
        wait_until(lambda: list(user.home.glob("scratch/*/*/tree/first")))
        assert not list(user.home.glob("store/*"))
        release.set()
        assert apply.wait() == 0

    assert (user.home / "stacks/demo/1/rest").read_bytes() == MEMBERS["rest"]


def test_what_was_unpacked_from_the_wrong_bytes_is_thrown_away(user, server):
    right, wrong = tar({"right": "1"}), tar({"wrong": "2"})
    file = served(server, "a.tar", right)
    with FileServer() as mirror:
        mirror.add("/a.tar", wrong)
        user.run("apply", user.recipe(files=[file]), "--mirror", mirror.url)
    server.files["/a.tar"] = wrong
    refused = user.json("apply", user.recipe("b", files=[file | {"sha256": "0" * 64}]), code=4)

    assert "hash-mismatch" in codes(refused)
    assert [path.name for path in user.home.glob("store/*/tree/*")] == ["right"]
    assert not list(user.home.rglob("wrong"))


def test_a_start_that_the_server_takes_back_leaves_nothing_in_the_tree(user, server):
    other = tar({"stale": "x", "rest": noise(500_000, 1)})
    recipe = user.recipe(files=[served(server, "a.tar", tar(MEMBERS))])
    server.behaviours["/a.tar"] = in_turn(
        lambda handler: handler.reply(200, other, stop_after=400_000), Handler.serve
    )

    user.run("apply", recipe)

    assert sorted(path.name for path in user.home.glob("store/*/tree/*")) == ["first", "rest"]


def test_python_is_installed_while_an_archive_is_still_arriving(user, server, channel):
    channel.add("python", "3.11.9", {"bin/python": "", "share/marker": ""})
    for name in ("pip", "setuptools", "wheel"):
        channel.add(name, "1", {f"share/{name}": ""})
    recipe = user.recipe(python="3.11", files=[served(server, "a.zip", zipped(MEMBERS))])
    release = held_back(server, "a.zip")

    with user.start("apply", recipe, "--no-verify") as apply:
        wait_until((user.home / "stacks/demo/1/python/share/marker").exists)
        release.set()
        assert apply.wait() == 0

    missing = {"url": f"{server.url}/missing.tar", "sha256": "0" * 64}
    failed = user.json("apply", user.recipe(python="3.11", files=[missing]), code=4)
    assert codes(failed) == ["download-failed"]
    assert [path.name for path in user.home.glob("stacks/demo/*/")] == ["1"]


def test_the_holes_of_a_sparse_file_are_zeros(user):
    with (user.folder / "holes").open("wb") as file:
        file.seek(200_000)
        file.write(b"middle")
        file.truncate(900_000)
    subprocess.run(["tar", "--sparse", "-cf", "a.tar", "holes"], cwd=user.folder, check=True)
    archive = (user.folder / "a.tar").read_bytes()

    user.run("apply", user.recipe(files=[{"url": "a.tar", "sha256": sha256(archive)}]))

    assert len(archive) < 100_000
    assert (user.home / "stacks/demo/1/holes").read_bytes() == (user.folder / "holes").read_bytes()


@pytest.mark.parametrize("outline", ["whole", "missing", "cut"])
def test_an_edit_is_noticed_without_hashing_whatever_the_state_of_the_outline(
    user, server, outline
):
    recipe = user.recipe(files=[served(server, "a.tar", tar({"a": "1", "z": "2"}))])
    user.run("apply", recipe)
    stack = user.home / "stacks/demo/1"
    text = (stack / ".gpusetup/outline").read_bytes()
    if outline == "cut":
        (stack / ".gpusetup/outline").write_bytes(text[: text.index(b"z\0")])
    if outline == "missing":
        (stack / ".gpusetup/outline").unlink()

    assert not user.json("apply", recipe, "--no-verify")["changed"]
    (stack / "z").unlink()
    assert user.json("apply", recipe, "--no-verify")["changed"]
    assert (stack / "z").read_text() == "2"


def test_the_gpu_is_not_asked_where_no_answer_depends_on_it(user):
    user.add_program("nvidia-smi", "touch asked")
    recipe = user.recipe(env={"A": "b"})

    user.run("apply", recipe, "--no-verify")
    user.run("run", "demo", "--", "true")
    assert not (user.folder / "asked").exists()
    user.json("apply", recipe, "--no-verify")
    assert (user.folder / "asked").exists()
