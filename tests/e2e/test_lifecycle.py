"""Whatever the order of commands, only what gpusetup created is ever deleted."""

import gzip
import itertools
import os
import pathlib
import shutil
import tarfile
import tempfile

import pytest
from support.archives import sha256, tar
from support.faults import faulty, tree
from support.user import (
    AS_NOBODY,
    NOBODY,
    apply_tool,
    codes,
    finding,
    needs_root,
    served,
    tool_recipe,
    tool_says,
)


def with_file(user, server, text, name="demo"):
    return user.recipe(name, files=[served(server, f"{text}.tar", tar({"lib/file": text}))])


def kept(user):
    return {name: content for name, (_, content) in tree(user.home / "kept").items()}


def test_what_the_user_put_in_a_generation_outlasts_gc_and_remove(user, server):
    for number, text in enumerate(("one", "two", "three"), 1):
        root = pathlib.Path(user.json("apply", with_file(user, server, text))["path"])
        (root / "lib/mine").write_text(str(number))

    assert codes(user.json("gc")) == ["files-kept"]
    assert codes(user.json("remove", "demo")) == ["files-kept"] * 2
    user.run("gc")

    assert kept(user) == {f"demo-{number}/lib/mine": str(number).encode() for number in (1, 2, 3)}
    assert os.listdir(user.home / "stacks") == []


def test_what_the_user_put_elsewhere_in_the_home_or_linked_to_stays(user, server):
    root = pathlib.Path(user.json("apply", with_file(user, server, "one"))["path"])
    places = [
        "notes",
        "stacks/notes",
        "stacks/demo/notes",
        "stacks/mine/7/notes",
        "stacks/demo/9/notes",
    ]
    places += [
        "store/notes",
        "tools/notes",
        "scratch/notes",
        "downloads/mine/notes",
        "../data/notes",
    ]
    for place in places:
        (user.home / place).parent.mkdir(parents=True, exist_ok=True)
        (user.home / place).write_text("mine")
    (root / "data").symlink_to(user.home.parent / "data")

    for command in (["gc"], ["remove", "demo"], ["gc"]):
        user.run(*command)

    assert [(user.home / place).read_text() for place in places] == ["mine"] * len(places)


@pytest.mark.parametrize("change", ["edit", "folder", "link"])
def test_a_repair_keeps_what_it_replaces_and_follows_no_link(user, server, change):
    recipe = with_file(user, server, "right")
    file = pathlib.Path(user.json("apply", recipe)["path"], "lib/file")
    elsewhere = user.folder / "elsewhere"
    elsewhere.write_text("mine")
    file.unlink()
    if change == "edit":
        file.write_text("mine")
    elif change == "folder":
        file.mkdir()
        (file / "inside").write_text("mine")
    else:
        file.symlink_to(elsewhere)

    reply = user.json("apply", recipe)

    assert (reply["status"], file.read_text(), elsewhere.read_text()) == (
        "verified",
        "right",
        "mine",
    )
    assert finding(reply, "files-kept")["cause"] == "lib/file"
    assert [path.read_text() for path in (user.home / "kept").rglob("*") if path.is_file()] == [
        "mine"
    ]


@pytest.mark.parametrize("command", [["gc"], ["remove", "demo"]], ids=["gc", "remove"])
def test_an_edited_file_is_kept_even_if_its_size_and_date_are_the_same(user, command):
    file = apply_tool(user, "one") / "lib/libtool.so.1.0"
    date = file.stat().st_mtime_ns
    file.unlink()
    file.write_text("own")
    os.utime(file, ns=(date, date))
    apply_tool(user, "two")
    apply_tool(user, "three")

    assert codes(user.json(*command)) == ["files-kept"]

    assert kept(user) == {"demo-1/lib/libtool.so.1.0": b"own"}


def test_a_repair_does_not_write_through_a_link_in_a_folders_place(user):
    root = apply_tool(user, "one")
    shutil.rmtree(root / "lib")
    (user.folder / "mine").mkdir()
    (user.folder / "mine/libtool.so.1.0").write_text("mine")
    (root / "lib").symlink_to(user.folder / "mine")

    user.run("apply", "demo.yaml")

    assert (root / "lib/libtool.so.1").read_text() == "one"
    assert [file.read_text() for file in (user.folder / "mine").iterdir()] == ["mine"]


def test_a_folder_that_is_no_home_loses_nothing_and_gains_nothing(user):
    for path in (f"downloads/{'a' * 32}/scan", f"downloads/{'b' * 64}/scan", "claims/active.sh"):
        (user.folder / "data" / path).parent.mkdir(parents=True)
        (user.folder / "data" / path).write_text("mine")
    before = tree(user.folder / "data")

    for command in ("gc", "deactivate"):
        assert not user.json(command, "--home", "data")["changed"]

    assert tree(user.folder / "data") == before
    apply_tool(user, "one", "--home", "data")
    user.run("gc", "--home", "data")
    assert len(list(user.folder.glob("data/downloads/*/scan"))) == 2


@pytest.mark.parametrize(
    "record", ["stack.json", "2/.gpusetup/generation.json", "2/.gpusetup/lock.json"]
)
def test_a_stack_whose_record_is_missing_loses_nothing(user, record):
    apply_tool(user, "one")
    second = apply_tool(user, "two")
    (second / "results").write_text("mine")
    (user.home / "stacks/demo" / record).unlink()
    before = tree(user.home)

    user.run("gc")
    assert tree(user.home) == before
    user.run("apply", "demo.yaml")

    assert (tool_says(user), (second / "results").read_text()) == ("two", "mine")
    user.run("remove", "demo")
    assert kept(user) == {"demo-2/results": b"mine"}


def test_a_stack_that_has_lost_its_state_is_named_as_damaged(user):
    apply_tool(user, "one")
    (user.home / "stacks/demo/stack.json").unlink()

    assert codes(user.json("list")) == codes(user.json("gc")) == ["damaged-home"]
    assert codes(user.json("env", "demo", code=2)) == ["damaged-home"]


def test_a_folder_of_the_users_with_the_next_number_is_passed_over(user):
    apply_tool(user, "one")
    (user.home / "stacks/demo/2").mkdir()
    (user.home / "stacks/demo/2/notes").write_text("mine")

    assert apply_tool(user, "two").name == "3"

    assert (user.home / "stacks/demo/2/notes").read_text() == "mine"


@pytest.mark.parametrize("folder", ["store", "downloads", "stacks", "scratch", "kept"])
def test_any_folder_of_the_home_may_be_on_another_disk(user, folder):
    apply_tool(user, "one")
    (user.home / folder).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        user.command(["mv", user.home / folder, other])
        (user.home / folder).symlink_to(f"{other}/{folder}")

        (apply_tool(user, "two") / "mine").write_text("mine")
        assert tool_says(user) == "two"
        user.run("remove", "demo")
        assert user.json("gc")["freed"] > 0

        assert kept(user) == {"demo-2/mine": b"mine"}
        assert tree(user.home / "store") == tree(user.home / "downloads") == {}


@needs_root
@pytest.mark.parametrize("disk", ["", "stacks", "store"])
def test_the_lost_and_found_of_a_disk_is_left_alone(open_user, disk):
    user = open_user
    recipe = tool_recipe(user, "one")
    (user.home / disk).mkdir(parents=True)
    user.command(["chown", "-R", str(NOBODY), user.folder])
    (user.home / disk / "lost+found").mkdir(0o700)

    for arguments in (["apply", recipe], ["list"], ["remove", "demo"], ["gc"]):
        user.command([*AS_NOBODY, "gpusetup", *arguments])

    assert tree(user.home / "store") == {}


@needs_root
def test_what_root_writes_among_a_users_files_stays_that_users(user, nvidia):
    nvidia.add_cuda12()
    licence = user.folder / "sdk/licenses/cuda_cudart"
    licence.parent.mkdir(parents=True)
    for file in (licence, user.folder / ".bashrc"):
        file.write_text("# mine\n")
    user.command(["chown", "-R", f"{NOBODY}:{NOBODY}", user.folder])

    user.run(
        "apply", user.recipe(cuda="12.9.1", components="cudart", cuda_path="sdk", activate="user")
    )
    user.run("activate", "demo", SHELL="fish")
    made = [user.folder / ".config", *user.folder.glob(".config/**/*")]
    assert {path.stat().st_uid for path in made} == {NOBODY}
    user.run("remove", "demo")

    for file in (licence, user.folder / ".bashrc"):
        assert (file.read_text(), file.stat().st_uid, file.stat().st_gid) == (
            "# mine\n",
            NOBODY,
            NOBODY,
        )


def test_a_store_that_has_rotted_unseen_is_not_trusted_for_another_stack(user, server):
    user.run("apply", with_file(user, server, "right"))
    stored = next(user.home.glob("store/*/tree/lib/file"))
    date = stored.stat().st_mtime_ns
    stored.chmod(0o644)
    stored.write_text("wrong")
    os.utime(stored, ns=(date, date))

    other = user.json("apply", with_file(user, server, "right", "other"))

    assert pathlib.Path(other["path"], "lib/file").read_text() == "right"


@pytest.mark.parametrize("order", itertools.permutations("abc"), ids="".join)
def test_stacks_give_up_their_claims_in_any_order(user, order):
    def toolkit(name, text, **more):
        content = tar({"top/shared": text, f"top/{text}": ""})
        (user.folder / f"{text}.tar").write_bytes(content)
        supplied = {"cudart": {"url": f"{text}.tar", "sha256": sha256(content)}}
        return user.recipe(name, cuda="12.9.1", components="cudart", artifacts=supplied, **more)

    def outside():
        return {
            name: content
            for name, content in tree(user.folder).items()
            if name.startswith(("sdk", ".bashrc"))
        }

    (user.folder / ".bashrc").write_bytes(b"# caf\xe9\r\nalias a=b")
    (user.folder / "sdk").mkdir()
    (user.folder / "sdk/shared").write_text("mine")
    before = outside()
    for name, text in (("a", "old"), ("a", "new"), ("b", "new"), ("c", "new")):
        user.run(
            "apply",
            toolkit(name, text, cuda_path="sdk", activate="user"),
            "--no-verify",
            **faulty(user),
        )
    for text in ("old", "new"):
        user.run("rollback", "a", **faulty(user))
        assert (user.folder / "sdk/shared").read_text() == text

    for name in order:
        assert (user.folder / "sdk/shared").read_text() == "new"
        user.run("remove", name, **faulty(user))

    assert outside() == before


def crafted(*entries):
    """Headers alone, which may claim anything."""
    return b"".join(entry.tobuf(tarfile.GNU_FORMAT, errors="surrogateescape") for entry in entries)


def entry(name, **facts):
    info = tarfile.TarInfo(name)
    for fact, value in facts.items():
        setattr(info, fact, value)
    return info


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda: crafted(entry("huge", size=65 << 30)), "more than 64 GiB"),
        (lambda: crafted(entry("a", type=tarfile.DIRTYPE)) * 500_001, "more than 500,000 members"),
        (lambda: crafted(entry("caf\udce9")), "not UTF-8"),
        (lambda: crafted(entry("a" * 256)), "longer than 255 bytes"),
        (lambda: crafted(entry("a", type=tarfile.SYMTYPE)), "link"),
    ],
    ids=["size", "members", "encoding", "name", "empty-link"],
)
def test_an_archive_past_a_limit_is_refused_and_leaves_nothing(user, server, archive, cause):
    content = gzip.compress(archive() + bytes(1024), 1)

    reply = user.json("apply", user.recipe(files=[served(server, "a.tgz", content)]), code=4)

    assert cause in reply["findings"][0]["cause"]
    assert (
        tree(user.home / "store") == tree(user.home / "stacks") == tree(user.home / "scratch") == {}
    )
