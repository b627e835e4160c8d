"""No command pulls files from under a running job."""

import contextlib
import subprocess

import pytest
from support.faults import operations
from support.user import (
    AS_NOBODY,
    BINARY,
    NOBODY,
    apply_tool,
    codes,
    finding,
    needs_root,
    tool_says,
)

WAIT_THEN = 'echo started; read line; eval "$0"'


@contextlib.contextmanager
def job(user, launcher, last_step="tool", **options):
    """Yields a function that lets the job take its last step, and returns what that printed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [*launcher, "sh", "-c", WAIT_THEN, last_step]
    with subprocess.Popen(command, env=user.environment, **pipes, **options) as process:
        assert process.stdout.readline() == "started\n"
        yield lambda: process.communicate("go\n")[0].strip()


LAUNCHERS = {
    "run": [BINARY, "run", "demo", "--"],
    "activated-shell": ["sh", "-c", 'eval "$("$0" env demo)"; exec "$@"', BINARY],
    "no-variables": [BINARY, "run", "demo", "--", "sh", "-c", 'exec env -i PATH=$PATH "$@"', "sh"],
}


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_gc_spares_the_generation_of_a_job_and_takes_it_afterwards(user, launcher):
    first = apply_tool(user, "one")
    with job(user, LAUNCHERS[launcher]) as finish:
        apply_tool(user, "two")
        apply_tool(user, "three")

        assert str(first) in finding(user.json("gc"), "in-use")["summary"]

        assert finish() == "one"
    assert codes(user.json("gc")) == []
    assert not first.exists()


def test_a_process_that_only_works_in_a_generations_folder_counts(user):
    first = apply_tool(user, "one")
    with job(user, [], "./tool", cwd=first / "bin") as finish:
        assert "sh (process" in finding(user.json("remove", "demo"), "in-use")["cause"]

        assert finish() == "one"


def test_remove_spares_a_job_and_the_name_can_be_used_again_meanwhile(user):
    first = apply_tool(user, "one")
    with job(user, LAUNCHERS["run"]) as finish:
        assert codes(user.json("remove", "demo")) == ["in-use"]
        assert user.json("list") == {"format": 1, "stacks": [], "findings": []}
        apply_tool(user, "two")
        assert codes(user.json("gc")) == ["in-use"]

        assert (finish(), tool_says(user)) == ("one", "two")
    user.run("gc")
    assert not first.exists()


def test_the_copy_at_cuda_path_stays_until_the_job_has_ended(user, nvidia):
    nvidia.add_cuda12()
    user.run("apply", user.recipe(cuda="12.9.1", components="cudart", cuda_path="sdk"))
    with job(user, LAUNCHERS["run"], 'cat "$CUDA_HOME/licenses/cuda_cudart"') as finish:
        assert codes(user.json("remove", "demo")) == ["in-use"]

        assert finish() == "licence of cuda_cudart"
    user.run("gc")
    assert not (user.folder / "sdk").exists()


@needs_root
def test_another_users_job_is_spared_though_its_process_cannot_be_seen_into(open_user):
    user = open_user
    apply_tool(user, "one")
    user.command(["chown", "-R", str(NOBODY), user.folder])
    stranger = ["setpriv", "--reuid=12345", "--regid=12345", "--clear-groups", "gpusetup"]
    with job(user, [*stranger, "run", "demo", "--"]) as finish:
        removal = user.command([*AS_NOBODY, "gpusetup", "remove", "demo"])

        assert "a job that `gpusetup run` started" in removal.stderr
        assert finish() == "one"


def test_a_generations_path_is_never_used_for_other_contents(user):
    paths = [apply_tool(user, "one"), apply_tool(user, "two")]
    for word in ("three", "four"):
        user.run("remove", "demo")
        user.run("gc")
        paths.append(apply_tool(user, word))

    assert [path.name for path in paths] == ["1", "2", "3", "4"]


def test_a_repair_touches_only_the_damaged_file(user):
    root = apply_tool(user, "one")
    (root / "bin/tool").unlink()

    done = operations(user, ["apply", "demo.yaml"], "KILL")

    touched = {line.split("demo/1/")[1] for line in done if "demo/1/" in line}
    assert {path for path in touched if not path.startswith(".gpusetup")} == {"bin/tool"}
    assert tool_says(user) == "one"
