"""Recipes of `files` alone: unpacking, generations and the commands that manage them."""

import os
import pathlib
import signal
import threading

import pytest
from support.archives import Link, Program, conda_metadata, conda_package, noise, tar, zipped
from support.user import BINARY, codes, detail, finding, results, served, snapshot, tool_says


def tool_recipe(user, server, version, name="demo"):
    archive = tar({"bin/tool": Program(f"#!/bin/sh\necho {version}\n")}, "gz")
    return user.recipe(name, files=[served(server, f"tool-{version}.tgz", archive, into="tool")])


def test_archives_of_every_kind_land_in_their_folders(user, server):
    old_conda = {"lib/b.txt": "b"}
    files = [
        served(server, "a.conda", conda_package("a", {"lib/a.txt": "a"}), into="cuda"),
        served(server, "b.tar.bz2", tar(old_conda | conda_metadata({}, {}), "bz2"), into="cuda"),
        served(server, "c.tar.xz", tar({"info/c.txt": "c", "c": Link("info/c.txt")}, "xz")),
        served(server, "数据 d.zip", zipped({"文件/d.txt": "d"}), into="data/zip"),
    ]

    reply = user.json("apply", user.recipe(files=files))

    root = pathlib.Path(reply["path"])
    assert sorted(path.name for path in (root / "cuda").rglob("*")) == ["a.txt", "b.txt", "lib"]
    assert (root / "c").read_text() == "c"
    assert (root / "data/zip/文件/d.txt").read_text() == "d"
    assert (reply["status"], reply["changed"]) == ("verified", True)
    assert results(reply) == {"files": "passed"}


def test_a_second_apply_changes_nothing_and_asks_no_server(user, server):
    recipe = tool_recipe(user, server, "1")
    first = user.json("apply", recipe)
    before = snapshot(user.folder)
    server.requests.clear()

    second = user.json("apply", recipe)

    assert second == first | {"changed": False}
    assert snapshot(user.folder) == before
    assert server.requests == []


def test_stacks_share_one_read_only_copy_of_an_archive(user, server):
    recipes = [tool_recipe(user, server, "1", name) for name in ("one", "two")]

    one, two = (pathlib.Path(user.json("apply", each)["path"], "tool/bin/tool") for each in recipes)

    assert one.samefile(two)
    assert one.stat().st_mode & 0o222 == 0
    assert server.paths() == ["/tool-1.tgz"]


def test_a_wrong_hash_leaves_the_previous_stack_as_it_was(user, server):
    user.run("apply", tool_recipe(user, server, "1"))
    before = snapshot(user.home)
    recipe = tool_recipe(user, server, "2")
    server.files["/tool-2.tgz"] = tar({"bin/tool": "tampered"})

    reply = user.json("apply", recipe, code=4)

    assert "tool-2.tgz" in finding(reply, "hash-mismatch")["summary"]
    assert snapshot(user.home) == before
    assert tool_says(user) == "1"


def test_a_failed_step_leaves_the_previous_stack_as_it_was(user, server):
    user.run("apply", tool_recipe(user, server, "1"))
    before = snapshot(user.home / "stacks")
    files = [served(server, "a.tar", tar({"x/y": ""})), served(server, "b.tar", tar({"x": ""}))]

    reply = user.json("apply", user.recipe(files=files), code=5)

    assert "both a folder and a file" in finding(reply, "files-collide")["cause"]
    assert snapshot(user.home / "stacks") == before
    assert tool_says(user) == "1"


@pytest.mark.parametrize(
    "archives",
    [
        [{"../escaped": ""}],
        [{"out": Link("../../../../.."), "out/escaped": ""}],
        [{".gpusetup/generation.json": "{}"}],
        [{"a/b": Link("..")}, {"a/b/out": Link("../..")}],
    ],
    ids=["climbs", "writes-through-link", "own-folder", "links-combine"],
)
def test_an_unsafe_archive_installs_nothing(user, server, archives):
    files = [served(server, f"{n}.tar", tar(members)) for n, members in enumerate(archives)]

    reply = user.json("apply", user.recipe(files=files), code=4)

    assert codes(reply) == ["unsafe-archive"]
    assert list(user.folder.rglob("escaped")) == []
    assert user.json("list")["stacks"] == []


def test_a_file_that_is_no_archive_is_refused(user, server):
    recipe = user.recipe(files=served(server, "notes.txt", b"plain text\n" * 100))

    assert codes(user.json("apply", recipe, code=4)) == ["bad-archive"]


@pytest.mark.parametrize("damage", ["edit", "hidden-edit", "delete"])
def test_verify_finds_damage_and_apply_repairs_it(user, server, damage):
    recipe = tool_recipe(user, server, "1")
    tool = pathlib.Path(user.json("apply", recipe)["path"], "tool/bin/tool")
    date = tool.stat().st_mtime_ns
    tool.chmod(0o755)
    if damage == "delete":
        tool.unlink()
    else:
        tool.write_text("#!/bin/sh\necho 9\n")
    if damage == "hidden-edit":
        os.utime(tool, ns=(date, date))

    broken = user.json("verify", "demo", code=6)
    assert "tool/bin/tool" in detail(broken, "files")
    assert user.json("list")["stacks"][0]["status"] == "failed"

    repaired = user.json("apply", recipe, "--offline")
    assert (repaired["status"], repaired["changed"]) == ("verified", True)
    assert tool_says(user) == "1"


def test_rollback_returns_to_the_previous_generation_and_back_again(user, server):
    user.run("apply", tool_recipe(user, server, "1"))
    assert codes(user.json("rollback", "demo", code=2)) == ["no-previous-generation"]
    user.run("apply", tool_recipe(user, server, "2"))

    user.run("rollback", "demo")
    assert tool_says(user) == "1"
    user.run("rollback", "demo")
    assert tool_says(user) == "2"


def test_gc_keeps_current_and_previous_and_what_the_user_put_there(user, server):
    for version in "123":
        user.run("apply", tool_recipe(user, server, version))
    (user.home / "downloads/fetched-by-hand.tgz").write_text("mine")

    assert user.json("gc")["freed"] > 0

    downloads = sorted(path.name for path in user.home.glob("downloads/**/*.tgz"))
    assert downloads == ["fetched-by-hand.tgz", "tool-2.tgz", "tool-3.tgz"]
    assert len(list((user.home / "store").iterdir())) == 2
    assert not (user.home / "stacks/demo/1").exists()
    user.run("rollback", "demo")
    assert tool_says(user) == "2"


def test_remove_deletes_one_stack_and_no_other(user, server):
    for name in ("one", "two"):
        user.run("apply", tool_recipe(user, server, "1", name))

    user.run("remove", "one")

    assert [stack["name"] for stack in user.json("list")["stacks"]] == ["two"]
    assert not (user.home / "stacks/one").exists()
    assert user.json("verify", "two")["status"] == "verified"


def test_no_verify_leaves_the_stack_unverified_until_it_is_checked(user, server):
    reply = user.json("apply", tool_recipe(user, server, "1"), "--no-verify")
    assert (reply["status"], reply["checks"]) == ("unverified", [])

    user.run("verify", "demo")
    assert user.json("list")["stacks"][0]["status"] == "verified"


def test_applies_that_share_a_home_download_a_file_once(user, server):
    recipes = [tool_recipe(user, server, "1", name) for name in ("one", "two", "three")]

    for process in [user.start("apply", recipe) for recipe in recipes]:
        process.communicate()
        assert process.returncode == 0

    assert server.paths() == ["/tool-1.tgz"]


def test_a_killed_apply_keeps_the_old_stack_and_the_same_command_finishes(user, server):
    user.run("apply", tool_recipe(user, server, "1"))
    archive = tar({"bin/tool": Program("#!/bin/sh\necho 2\n"), "big": noise(3_000_000)})
    recipe = user.recipe(files=[served(server, "big.tar", archive, into="tool")])
    asked, killed = threading.Event(), threading.Event()
    server.behaviours["/big.tar"] = lambda handler: (asked.set(), killed.wait(60))

    process = user.start("apply", recipe)
    assert asked.wait(60)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    killed.set()
    assert tool_says(user) == "1"

    del server.behaviours["/big.tar"]
    user.run("apply", recipe)
    assert tool_says(user) == "2"


def test_a_home_of_a_newer_format_is_left_alone(user, server):
    recipe = tool_recipe(user, server, "1")
    user.run("apply", recipe)
    (user.home / "home.json").write_text('{"format": 2}')
    before = snapshot(user.home)

    assert codes(user.json("apply", recipe, code=2)) == ["newer-format"]
    assert codes(user.json("gc", code=2)) == ["newer-format"]
    assert snapshot(user.home) == before


def test_a_folder_with_someone_elses_tools_is_not_taken_as_a_home(user):
    (user.folder / "project/tools").mkdir(parents=True)
    (user.folder / "project/tools/mine.sh").write_text("")

    assert codes(user.json("gc", "--home", "project", code=2)) == ["foreign-home"]
    assert (user.folder / "project/tools/mine.sh").exists()


def test_a_damaged_stack_hides_no_other_and_can_be_removed(user, server):
    for name in ("one", "two"):
        user.run("apply", tool_recipe(user, server, "1", name))
    (user.home / "stacks/one/stack.json").write_text("{")

    listed = user.json("list")

    assert [stack["name"] for stack in listed["stacks"]] == ["two"]
    assert codes(listed) == ["damaged-home"]
    user.run("remove", "one")
    assert user.json("list")["findings"] == []


def test_a_user_without_root_can_install_and_use_a_home_that_they_can_only_read(user, server):
    recipe = user.recipe(files=[served(server, "a.tar", tar({"bin/a": Program("")}))])
    # With no capabilities, permissions bind root as they do anyone.
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    for arguments in (["apply", recipe], ["verify", "demo"], ["remove", "demo"], ["gc"]):
        user.command([*unprivileged, BINARY, *arguments])

    user.run("apply", recipe)
    user.command(["chmod", "-R", "a-w", user.home])
    for arguments in (["list"], ["env", "demo"], ["verify", "demo"], ["run", "demo", "--", "true"]):
        user.command([*unprivileged, BINARY, *arguments])
    user.command([*unprivileged, BINARY, "apply", recipe], code=8)
    user.command(["chmod", "-R", "u+w", user.home])
