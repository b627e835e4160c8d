"""Nothing that is broken is called verified, and nothing that failed exits with 0."""

import json
import os
import shutil
import signal
import subprocess

import pytest
from support.archives import sha256, tar
from support.faults import tree
from support.user import (
    BINARY,
    apply_tool,
    codes,
    detail,
    finding,
    results,
    tool_recipe,
    tool_says,
)


def status_of(user, name="demo"):
    return next(each["status"] for each in user.json("list")["stacks"] if each["name"] == name)


def ignoring_children(user, *arguments):
    return subprocess.run(
        user.command_line(arguments),
        env=user.environment,
        cwd=user.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    )


def test_a_check_that_fails_is_seen_even_if_the_parent_ignores_its_children(user, nvidia):
    nvidia.add_cuda12(runtime_version=11080)
    recipe = user.recipe(cuda="12.9.1", components="cudart")

    result = ignoring_children(user, "apply", recipe, "--json")

    assert (result.returncode, results(json.loads(result.stdout))["libraries"]) == (6, "failed")
    ignored = ignoring_children(user, "run", "demo", "--", "grep", "SigIgn", "/proc/self/status")
    assert int(ignored.stdout.split()[1], 16) >> (signal.SIGCHLD - 1) & 1


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("command", ["env demo", "--json verify demo", "list", "--help"])
def test_output_that_is_lost_is_an_error(user, command, redirection):
    apply_tool(user, "one")

    result = user.command(["sh", "-c", f'"$0" {command} {redirection}', BINARY], code=1)

    assert "[output-lost]" in result.stderr


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_with_a_closed_stream_no_file_takes_its_place(user, closed):
    apply_tool(user, "one")
    undisturbed = tree(user.home)
    shutil.rmtree(user.home)

    user.command(["sh", "-c", f'"$0" apply demo.yaml {closed}', BINARY], code=1)

    assert tree(user.home) == undisturbed


def test_a_job_gets_a_closed_stream_as_it_was_given(user):
    apply_tool(user, "one")

    user.command(["sh", "-c", '"$0" run demo -- test -e /proc/self/fd/1 >&-', BINARY], code=1)


def test_a_report_is_written_into_a_pipe_or_onto_the_end_of_standard_output(user):
    (user.folder / "pc.json").write_text(user.run("--json", "apply", tool_recipe(user, "a")).stdout)
    page = user.run("report", "pc.json").stdout
    os.mkfifo(user.folder / "pipe")
    (user.folder / "out").symlink_to("/proc/self/fd/1")
    script = """cat pipe >piped & "$0" report pc.json -o pipe; wait
        echo first >added; "$0" report pc.json -o out >>added"""

    user.command(["timeout", "60", "sh", "-ec", script, BINARY])

    assert (user.folder / "pipe").is_fifo()
    assert (user.folder / "piped").read_text() == page
    assert (user.folder / "added").read_text() == "first\n" + page


def test_a_moved_home_is_refused_until_apply_has_built_in_the_new_place(user):
    apply_tool(user, "one")
    apply_tool(user, "two", activate="user")
    user.home.rename(user.folder / "moved")
    user.environment["GPUSETUP_HOME"] = str(user.folder / "moved")
    (user.folder / "two.tar").unlink()

    assert status_of(user) == "failed"
    for command, code in (("verify", 6), ("env", 2), ("activate", 2)):
        assert (
            str(user.home) in finding(user.json(command, "demo", code=code), "home-moved")["cause"]
        )
    assert codes(user.json("run", "demo", "--", "true", code=125)) == ["home-moved"]
    assert codes(user.json("rollback", "demo", code=6)) == ["stack-failed"]

    assert codes(user.json("apply", "demo.yaml", "--offline")) == ["stack-rebuilt"]
    assert (status_of(user), tool_says(user)) == ("verified", "two")
    assert user.command(["sh", "-c", ". ./.bashrc; tool"]).stdout == "two\n"


def test_deactivating_a_moved_home_gives_the_profile_back(user):
    (user.folder / ".bashrc").write_text("mine\n")
    apply_tool(user, "one", activate="user")
    user.home.rename(user.folder / "moved")

    assert codes(user.json("deactivate", "--home", "moved")) == []

    assert (user.folder / ".bashrc").read_text() == "mine\n"


def test_a_copy_of_a_home_is_not_the_original_but_a_link_to_it_is(user):
    apply_tool(user, "one")
    user.command(["cp", "-a", user.home, "copy"])
    assert codes(user.json("verify", "demo", "--home", "copy", code=6)) == ["home-moved"]

    user.home.rename(user.folder / "big disk")
    user.home.symlink_to(user.folder / "big disk")

    assert (user.json("apply", "demo.yaml")["path"][-2:], tool_says(user)) == ("/1", "one")


@pytest.mark.parametrize("name", ["o'brien", 'a"b', "a\\b", "a\nb", "a\tb"])
def test_a_path_that_python_cannot_live_in_is_refused_before_anything_is_made(user, name):
    recipe = user.recipe(python="3.12")

    for command in ("plan", "apply"):
        assert codes(user.json(command, recipe, "--home", name, code=2)) == ["bad-home"]

    assert not (user.folder / name).exists()


@pytest.mark.parametrize("options", [[], ["--no-verify"]], ids=["hashed", "quick"])
@pytest.mark.parametrize(("path", "mode"), [("bin/tool", 0o444), ("lib/libtool.so.1.0", 0)])
def test_a_lost_mode_is_found_and_restored(user, path, mode, options):
    file = apply_tool(user, "one") / path
    right = file.stat().st_mode
    file.chmod(mode)

    assert path in detail(user.json("verify", "demo", code=6), "files")
    assert user.json("apply", "demo.yaml", *options)["changed"]

    assert (file.stat().st_mode, tool_says(user)) == (right, "one")


def test_a_lost_mode_is_restored_in_the_copy_at_cuda_path_too(user, nvidia):
    nvidia.add_cuda12()
    recipe = user.recipe(cuda="12.9.1", components="nvcc", cuda_path="sdk")
    user.run("apply", recipe)
    (user.folder / "sdk/bin/nvcc").chmod(0o644)

    assert "sdk/bin/nvcc" in detail(user.json("verify", "demo", code=6), "files")
    user.run("apply", recipe)

    assert os.access(user.folder / "sdk/bin/nvcc", os.X_OK)


def test_a_home_that_was_made_private_is_still_sound(user):
    apply_tool(user, "one")

    user.command(["chmod", "-R", "go-rwx", user.home])

    assert user.json("verify", "demo")["status"] == "verified"


def edit_in_place(file):
    file.chmod(0o755)
    with file.open("a") as text:
        text.write("echo edited\n")


def test_rollback_restores_a_generation_that_was_damaged_meanwhile(user):
    first = apply_tool(user, "one")
    apply_tool(user, "two")
    edit_in_place(first / "bin/tool")

    assert codes(user.json("rollback", "demo")) == ["files-kept"]

    assert (status_of(user), tool_says(user)) == ("verified", "one")


def test_rollback_stays_put_if_the_generation_cannot_be_restored(user):
    first = apply_tool(user, "one")
    apply_tool(user, "two")
    edit_in_place(first / "bin/tool")
    for copy in [user.folder / "one.tar", *user.home.glob("downloads/*/one.tar")]:
        copy.unlink()

    assert codes(user.json("rollback", "demo", code=4)) == ["download-failed"]

    assert tool_says(user) == "two"


@pytest.mark.parametrize("name", ["other", "third"], ids=["repair", "new-stack"])
def test_an_edit_that_reached_other_stacks_is_undone_in_all_of_them(user, name):
    apply_tool(user, "one")
    edit_in_place(apply_tool(user, "one", name="other") / "bin/tool")
    assert tool_says(user) == "one\nedited"

    apply_tool(user, "one", name=name)

    assert [tool_says(user, each) for each in ("demo", "other")] == ["one", "one"]
    assert status_of(user) == "verified"


def test_a_missing_file_of_a_conda_package_is_found_and_the_stack_built_anew(user, nvidia):
    nvidia.add_cuda12()
    recipe = user.recipe(cuda="12.9.1", components="nvcc")
    user.run("apply", recipe)
    (user.home / "stacks/demo/1/compiler/sysroot/2.28").unlink()

    assert "compiler/sysroot/2.28" in detail(user.json("verify", "demo", code=6), "packages")
    reply = user.json("apply", recipe, "--offline")

    assert "sysroot/2.28" in finding(reply, "stack-rebuilt")["cause"]
    assert results(reply)["packages"] == "passed"
    assert codes(user.json("rollback", "demo", code=6)) == ["stack-failed"]


@pytest.mark.parametrize("limit", [*(f"-v {mb}000" for mb in range(70, 210, 14)), "-n 12"])
def test_at_a_limit_of_the_system_apply_works_or_says_so(user, limit):
    files = []
    for number in range(12):
        content = tar({f"{number}/file": "x"}, ("gz", "bz2", "xz")[number % 3])
        (user.folder / f"{number}.tar").write_bytes(content)
        files.append({"url": f"{number}.tar", "sha256": sha256(content)})
    command = ["sh", "-c", f'ulimit {limit}; exec "$0" "$@"', BINARY, "--json", "apply"]

    result = subprocess.run(
        [*command, user.recipe(files=files)], env=user.environment, capture_output=True, timeout=300
    )

    reply = json.loads(result.stdout)
    assert result.returncode == 0 or "ulimit" in reply["findings"][0]["remedy"], reply
    assert user.json("apply", "demo.yaml")["status"] == "verified"
