"""How files are fetched: in parallel, resumed, through proxies and mirrors, and over TLS."""

import os
import pathlib
import pty
import subprocess
import tarfile
import threading
import time

import pytest
from support.archives import noise, sha256, tar, zipped
from support.servers import FileServer, Handler, in_turn, self_signed
from support.user import BINARY, codes, finding, served, snapshot

ARCHIVE = tar({"data": noise(1_000_000)})


def cut_after(size):
    return lambda handler: handler.serve(stop_after=size)


def hang_up(handler):
    handler.close_connection = True


def stall_after(size):
    def stall(handler):
        if size:
            handler.serve(stop_after=size)
        handler.rfile.read()  # Until the other side gives up.

    return stall


def login_page(handler):
    handler.reply(200, b"<h1>Sign in</h1>", {"Content-Type": "text/html"})


def unavailable(handler):
    handler.reply(503)


@pytest.fixture
def recipe(user, server):
    return user.recipe(files=[served(server, "data.tar", ARCHIVE)])


def test_downloads_run_at_the_same_time(user, server):
    files = [served(server, f"{n}.tar", tar({str(n): ""})) for n in range(3)]
    all_have_asked = threading.Barrier(3, timeout=60)
    for path in server.files:
        server.behaviours[path] = lambda handler: (all_have_asked.wait(), handler.serve())

    user.run("apply", user.recipe(files=files))

    assert len(server.requests) == 3


def test_a_cut_connection_is_resumed_where_it_stopped(user, server, recipe):
    server.behaviours["/data.tar"] = cut_after(400_000)

    user.run("apply", recipe)

    assert [asked for _, asked in server.requests] == [None, "bytes=400000-", "bytes=800000-"]


def test_a_later_run_resumes_what_an_earlier_one_got(user, server, recipe):
    server.behaviours["/data.tar"] = in_turn(cut_after(400_000), unavailable)
    assert "HTTP 503" in finding(user.json("apply", recipe, code=4), "download-failed")["cause"]
    server.behaviours.clear()
    server.requests.clear()

    user.run("apply", recipe)

    assert server.requests == [("/data.tar", "bytes=400000-")]


@pytest.mark.parametrize(
    "behaviours",
    [
        [unavailable],
        [cut_after(400_000), lambda handler: handler.serve(honour_range=False)],
        [lambda handler: handler.reply(200, noise(len(ARCHIVE), 1), stop_after=400_000)],
        [lambda handler: handler.reply(200, noise(2_000_000, 1), stop_after=1_500_000)],
        [lambda handler: handler.reply(302, b"moved", {"Location": "/data.tar"})],
        [hang_up],
        [stall_after(None)],
        [stall_after(400_000)],
        [lambda handler: handler.reply(500), lambda handler: handler.reply(502), unavailable],
        [cut_after(400_000), lambda handler: handler.reply(206, ARCHIVE)],
    ],
    ids=[
        "overloaded",
        "ignores-range",
        "file-changed",
        "file-shrank",
        "redirects",
        "hangs-up",
        "never-answers",
        "stalls",
        "fails-thrice",
        "wrong-range",
    ],
)
def test_a_passing_fault_of_the_server_is_survived(user, server, recipe, behaviours):
    server.behaviours["/data.tar"] = in_turn(*behaviours, Handler.serve)

    assert user.json("apply", recipe, GPUSETUP_HTTP_TIMEOUT="1")["status"] == "verified"


def test_a_server_that_asks_for_time_is_given_it(user, server, recipe):
    opens = []

    def limited(handler):
        opens.append(time.monotonic() + 2)
        if time.monotonic() >= opens[0]:
            return handler.serve()
        return handler.reply(429, headers={"Retry-After": "2"})

    server.behaviours["/data.tar"] = limited
    user.run("apply", recipe)

    assert len(server.requests) == 2


def test_a_file_that_has_changed_for_good_is_refused_and_not_kept(user, server, recipe):
    server.behaviours["/data.tar"] = in_turn(
        cut_after(400_000), lambda handler: handler.reply(200, noise(len(ARCHIVE), 1))
    )

    assert codes(user.json("apply", recipe, code=4)) == ["hash-mismatch"]
    assert snapshot(user.home / "downloads") == snapshot(user.home / "store") == {}


def test_a_loop_of_redirects_ends(user, server, recipe):
    server.behaviours["/data.tar"] = lambda handler: handler.reply(
        302, b"", {"Location": "/data.tar"}
    )

    assert "redirects" in finding(user.json("apply", recipe, code=4), "download-failed")["cause"]


def test_a_mirror_that_breaks_off_is_continued_from_the_next_address(user, server, recipe):
    with FileServer() as mirror:
        mirror.add("/data.tar", ARCHIVE)
        mirror.behaviours["/data.tar"] = in_turn(
            cut_after(400_000), lambda handler: handler.reply(404)
        )
        user.run("apply", recipe, "--mirror", mirror.url)

    assert server.requests == [("/data.tar", "bytes=400000-")]


def test_a_download_that_was_whole_but_for_its_name_is_not_fetched_again(user, server, recipe):
    partial = user.home / "downloads" / sha256(ARCHIVE) / "data.tar.part"
    partial.parent.mkdir(parents=True)
    partial.write_bytes(ARCHIVE)

    user.run("apply", recipe)

    assert server.requests == [("/data.tar", f"bytes={len(ARCHIVE)}-")]


def test_a_login_page_does_not_cost_what_was_downloaded(user, server, recipe):
    server.behaviours["/data.tar"] = in_turn(cut_after(400_000), login_page, Handler.serve)

    user.run("apply", recipe, code=4)
    user.run("apply", recipe)

    assert server.requests[-1] == ("/data.tar", "bytes=400000-")


def test_one_overloaded_answer_does_not_change_the_source(user, nvidia):
    nvidia.add_cuda12()
    nvidia.server.behaviours["/cuda/redistrib_12.9.1.json"] = in_turn(unavailable, Handler.serve)

    assert "source-fallback" not in codes(
        user.json("apply", user.recipe(cuda="12.9.1", components="cudart"))
    )


def test_a_wheel_with_no_hash_is_refused_and_its_hash_is_told(user, server):
    content = zipped({"torch/version.py": ""})
    url = server.add("/torch-2.8.0-cp312-cp312-linux_x86_64.whl", content)

    reply = user.json("apply", user.recipe(wheel=url), code=4)

    assert f"#sha256={sha256(content)}" in finding(reply, "wheel-unpinned")["remedy"]
    assert list(user.home.rglob("*.whl")) == []


def test_a_signed_address_is_used_but_its_secret_is_never_shown_or_stored(user, server):
    file = served(server, "data.tar", ARCHIVE)
    recipe = user.recipe(files=[file | {"url": file["url"] + "?raw=1&X-Amz-Signature=s3cret"}])
    asked = []
    server.behaviours["/data.tar"] = in_turn(
        lambda handler: handler.reply(404),
        lambda handler: (asked.append(handler.path), handler.serve()),
    )

    runs = [
        user.run("plan", recipe, "--json"),
        user.run("apply", recipe, code=4),
        user.run("apply", recipe),
    ]

    assert asked == ["/data.tar?raw=1&X-Amz-Signature=s3cret"]
    assert not any("s3cret" in run.stdout + run.stderr for run in runs)
    assert not any(b"s3cret" in path.read_bytes() for path in user.home.rglob("*.json"))


def test_a_redirect_to_another_server_does_not_take_the_password_along(user, server):
    file = served(server, "data.tar", ARCHIVE)
    logins = []
    with FileServer() as other:
        target = other.add("/data.tar", ARCHIVE)
        other.behaviours["/data.tar"] = lambda handler: (
            logins.append(handler.headers["Authorization"]),
            handler.serve(),
        )
        server.behaviours["/data.tar"] = lambda handler: handler.reply(
            302, b"", {"Location": target}
        )
        user.run(
            "apply",
            user.recipe(files=[file | {"url": file["url"].replace("://", "://me:s3cret@")}]),
        )

    assert logins == [None]


def test_a_login_page_is_named_as_one_and_not_kept(user, server, recipe):
    server.behaviours["/data.tar"] = login_page

    assert "web page" in finding(user.json("apply", recipe, code=4), "download-failed")["cause"]
    assert snapshot(user.home / "downloads") == {}


def test_a_download_that_was_changed_on_disk_is_fetched_again(user, server, recipe):
    file = user.home / "downloads" / sha256(ARCHIVE) / "data.tar"
    file.parent.mkdir(parents=True)
    file.write_bytes(tar({"data": "changed"}))

    root = pathlib.Path(user.json("apply", recipe)["path"])

    assert (root / "data").read_bytes() == noise(1_000_000)


def test_the_proxy_variable_is_honoured(user, server, recipe):
    with FileServer() as proxy:
        proxy.files = server.files
        user.run("apply", recipe, http_proxy=proxy.url, no_proxy="")

        assert (proxy.paths(), server.paths()) == (["/data.tar"], [])


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_tls_is_verified_against_the_users_certificates(user, tmp_path, variable):
    certificate, key = self_signed(tmp_path)
    with FileServer(certificate, key) as server:
        recipe = user.recipe(files=[served(server, "data.tar", ARCHIVE)])

        untrusted = user.json("apply", recipe, code=4)
        assert "certificate" in finding(untrusted, "download-failed")["cause"]
        user.run("apply", recipe, **{variable: str(certificate)})

        with FileServer() as plain:
            file = served(plain, "other.tar", tar({"other": ""}))
            moved = {"Location": file["url"]}
            server.behaviours["/other.tar"] = lambda handler: handler.reply(302, b"", moved)
            recipe = user.recipe(files=[file | {"url": f"{server.url}/other.tar"}])
            user.run("apply", recipe, code=4, **{variable: str(certificate)})
            assert plain.requests == []


@pytest.mark.parametrize("place", [f"{sha256(ARCHIVE)}/data.tar", "data.tar"], ids=["hash", "name"])
def test_a_mirror_is_tried_first_as_a_folder_or_a_url(user, server, recipe, place):
    file = user.folder / "usb disk" / place
    file.parent.mkdir(parents=True)
    file.write_bytes(ARCHIVE)
    with FileServer() as mirror:
        mirror.add(f"/pub/{place}", ARCHIVE)

        user.run("apply", recipe, "--mirror", "usb disk", "--home", "a")
        user.run("apply", recipe, "--offline", "--home", "b", GPUSETUP_MIRROR=mirror.url + "/pub")

    assert server.requests == []


def test_a_mirror_with_other_bytes_is_passed_over(user, server, recipe):
    (user.folder / "data.tar").write_bytes(tar({"data": "stale"}))

    result = user.run("apply", recipe, "--mirror", ".")

    assert "passing over" in result.stderr
    assert server.paths() == ["/data.tar"]


def test_offline_reaches_no_server(user, server, recipe):
    assert codes(user.json("apply", recipe, "--offline", code=4)) == ["files-missing"]
    assert server.requests == []


def test_a_path_in_a_recipe_starts_at_the_recipe(user):
    folder = user.folder / "project"
    folder.mkdir()
    (folder / "data #1.tar").write_bytes(ARCHIVE)
    user.recipe("project/demo", files=[{"url": "data #1.tar", "sha256": sha256(ARCHIVE).upper()}])

    assert user.json("apply", "project/demo.yaml")["status"] == "verified"


def test_a_password_in_an_address_is_used_but_never_shown_or_stored(user, server):
    server.login = b"me:s3cret"
    entry = served(server, "data.tar", ARCHIVE)
    entry["url"] = entry["url"].replace("://", "://me:s3cret@")
    missing = entry | {"url": entry["url"] + ".missing", "sha256": "0" * 64}

    outputs = [
        user.run("apply", user.recipe(files=[entry])),
        user.run("plan", "demo.yaml", "--json"),
        user.run("apply", user.recipe(files=[missing]), code=4),
        user.run("apply", "demo.yaml", "--json", code=4),
    ]

    assert not any("s3cret" in output.stdout + output.stderr for output in outputs)
    assert not any("s3cret" in file.read_text() for file in user.home.rglob("*.json"))


def test_a_terminal_gets_bars_and_a_log_gets_plain_lines(user, server, recipe):
    def trickle(handler):
        handler.reply(200, ARCHIVE, stop_after=0)
        for start in range(0, len(ARCHIVE), 200_000):
            handler.wfile.write(ARCHIVE[start : start + 200_000])
            time.sleep(0.15)

    server.behaviours["/data.tar"] = trickle
    screen, terminal = pty.openpty()
    command = [BINARY, "apply", recipe, "--home", user.folder / "other"]
    subprocess.run(command, env=user.environment, stdout=terminal, stderr=terminal, check=True)
    shown = os.read(screen, 100_000).decode()
    os.close(screen)
    os.close(terminal)
    log = user.run("apply", recipe).stderr

    assert all(part in shown for part in ("[=", "B/s", "s left", "\x1b["))
    assert "downloaded data.tar" not in shown
    assert "downloaded data.tar (1 MB)" in next(user.folder.glob("other/logs/*")).read_text()
    assert "downloaded data.tar (1 MB)" in log
    assert "\x1b" not in log


def test_memory_does_not_grow_with_the_archive(user):
    """A limit on its heap, not a measurement: holding the file would break it."""
    with tarfile.open(user.folder / "large.tgz", "w:gz", compresslevel=1) as archive:
        entry = tarfile.TarInfo("zeros")
        entry.size = 400_000_000
        with open("/dev/zero", "rb") as zeros:
            archive.addfile(entry, zeros)
    digest = sha256((user.folder / "large.tgz").read_bytes())
    recipe = user.recipe(files=[{"url": "large.tgz", "sha256": digest}])

    user.command(["prlimit", "--data=100000000", BINARY, "apply", recipe])

    assert (user.home / "stacks/demo/1/zeros").stat().st_size == 400_000_000
