"""Every file operation of a command fails in turn, in every way, or is where it is killed."""

import concurrent.futures
import json
import os
import re
import signal
import subprocess

import pytest
from support.archives import Link, Program, sha256, tar
from support.faults import Checkpoint, faulty, operations, tree
from support.user import User, codes

pytestmark = pytest.mark.faults

FAULTS = {
    "killed": {"kind": "KILL"},
    "full-once": {"kind": "ENOSPC"},
    "full-for-good": {"kind": "ENOSPC", "stays": 1},
    "denied-once": {"kind": "EACCES"},
    "denied-for-good": {"kind": "EACCES", "stays": 1},
    "broken-once": {"kind": "EIO"},
    "broken-for-good": {"kind": "EIO", "stays": 1},
}
UNREPEATABLE = ("rollback", "remove")
PROFILE = "alias mine=true"
# Each part of a stack says its version, so a mixture of two shows.
SHOW = """[ -n "$VERSION" ] || exit 0
echo $VERSION && tool && cat /dev/null ${CUDA_HOME:+$CUDA_HOME/a $CUDA_HOME/b}"""


def write_recipe(user, version, with_toolkit):
    def supplied(name, members):
        content = tar(members, "gz")
        (user.folder / f"{name}-{version}.tgz").write_bytes(content)
        return {"url": f"{name}-{version}.tgz", "sha256": sha256(content)}

    tool = {"bin/real": Program(f"#!/bin/sh\necho {version}\n"), "bin/tool": Link("real")}
    keys = {"files": [supplied("tool", tool)], "env": {"VERSION": version}, "activate": "user"}
    if with_toolkit:
        cudart = supplied("cudart", {"top/a": f"{version}\n", "top/b": f"{version}\n"})
        keys |= {"cuda": "12.9.1", "components": "cudart", "artifacts": {"cudart": cudart}}
        keys |= {"cuda_path": "sdk"}
    return user.recipe(f"v{version}", name="demo", **keys).name


class Scenario:
    """`states` are the versions that may be current after a fault; None is no stack."""

    def __init__(self, installed, command, states, with_toolkit=True):
        self.installed, self.command, self.states = installed, command, states
        self.with_toolkit = with_toolkit

    def prepare(self, folder, offline):
        user = User(folder / "user", offline)
        (user.folder / ".bashrc").write_text(PROFILE)
        (user.folder / "sdk").mkdir()
        (user.folder / "sdk/a").write_text("the user's own")
        for version in "123":
            recipe = write_recipe(user, version, self.with_toolkit)
            if version in self.installed:
                user.run("apply", recipe, "--no-verify", **faulty(user))
        return user


SCENARIOS = {
    "install": Scenario("", ["apply", "v1.yaml"], {None, "1"}, with_toolkit=False),
    "update": Scenario("1", ["apply", "v2.yaml", "--no-verify"], {"1", "2"}),
    "rollback": Scenario("12", ["rollback", "demo"], {"1", "2"}),
    "remove": Scenario("1", ["remove", "demo"], {"1", None}),
    "gc": Scenario("123", ["gc"], {"3"}, with_toolkit=False),
}


def whole_version(user, command):
    words = set(user.command(command).stdout.split())
    assert len(words) <= 1, words
    return words.pop() if words else None


def current_version(user):
    """Checks that `list`, `run` and a new shell each find one whole stack, or none."""
    whole_version(user, ["bash", "-c", f". ./.bashrc; {SHOW}"])
    assert (user.folder / ".bashrc").read_text().startswith(PROFILE)
    listing = user.json("list")
    assert listing["findings"] == []
    if not listing["stacks"]:
        return None
    version = whole_version(user, user.command_line(["run", "demo", "--", "sh", "-c", SHOW]))
    assert listing["stacks"][0]["path"].endswith(f"/demo/{version}")
    return version


def finish(user, scenario, state, final):
    """The same command; but a rollback that was made would be undone, and a removal refused."""
    if scenario.command[0] not in UNREPEATABLE or state != final:
        user.run(*scenario.command, **faulty(user))
    if scenario.command[0] in UNREPEATABLE:
        user.run("gc", **faulty(user))


def lasting(user):
    """A lock notes a file's size only if that could be asked for."""
    files = {name: kept for name, kept in tree(user.folder).items() if "/scratch/" not in name}
    for name in (name for name in files if name.endswith("/lock.json")):
        files[name] = re.sub(rb'"size": \w+', b"", files[name][1])
    return files


def aftermath(user):
    """All that a later command could tell apart. Most faults leave the same as some other."""
    entries = sorted(path for path in user.folder.rglob("*") if "logs" not in path.parts)
    facts = [(path, path.lstat().st_nlink, path.lstat().st_mtime < 1e9) for path in entries]
    return re.sub(r"gpusetup-\d+", "", repr((facts, sorted(tree(user.folder).items()))))


def recover(user, scenario, final, undisturbed):
    state = current_version(user)
    finish(user, scenario, state, final)
    assert lasting(user) == undisturbed
    return state


def try_share(folder, offline, scenario, fault, share, shares):
    user = scenario.prepare(folder, offline)
    start = Checkpoint(user)
    struck = operations(user, scenario.command, fault["kind"])
    final = current_version(user)
    finish(user, scenario, final, final)
    undisturbed = lasting(user)
    seen = {}
    for number in range(1 + share, len(struck) + 1, shares):
        start.restore()
        result = subprocess.run(
            user.command_line([*scenario.command, "--json"]),
            env=user.environment | faulty(user, at=number, **fault),
            cwd=user.folder,
            capture_output=True,
            text=True,
        )
        try:
            if fault["kind"] == "KILL":
                assert result.returncode == -signal.SIGKILL
            else:
                assert "unexpected" not in codes(json.loads(result.stdout))
            left = aftermath(user)
            if left not in seen:
                seen[left] = recover(user, scenario, final, undisturbed)
            assert seen[left] in ({final} if result.returncode == 0 else scenario.states)
        except AssertionError as error:
            error.add_note(f"operation {number}, {struck[number - 1]}:\n{result.stdout}")
            raise
    return len(struck), set(seen.values())


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize(("start", "fault"), list(enumerate(["killed", "broken-once"])))
def test_a_sample_of_the_faults_leaves_a_whole_stack(tmp_path, offline, name, start, fault):
    _, states = try_share(tmp_path, offline, SCENARIOS[name], FAULTS[fault], start, shares=7)

    assert states
    assert states <= SCENARIOS[name].states


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", SCENARIOS)
def test_the_stack_is_the_old_or_the_new_and_the_job_can_be_finished(
    tmp_path, offline, record_property, name, fault
):
    shares = os.cpu_count()
    with concurrent.futures.ThreadPoolExecutor(shares) as pool:
        jobs = [
            pool.submit(
                try_share,
                tmp_path / str(share),
                offline,
                SCENARIOS[name],
                FAULTS[fault],
                share,
                shares,
            )
            for share in range(shares)
        ]
        outcomes = [job.result() for job in jobs]

    record_property("faults", outcomes[0][0])
    assert set().union(*(seen for _, seen in outcomes)) == SCENARIOS[name].states


def test_data_is_on_the_disk_before_anything_points_at_it(tmp_path, offline):
    user = SCENARIOS["update"].prepare(tmp_path, offline)

    done = operations(user, SCENARIOS["update"].command, "KILL")

    def last_before(index, *words):
        return max(at for at in range(index) if all(word in done[at] for word in words))

    switch = last_before(len(done), "rename", "demo/stack.json")
    flush = last_before(switch, "syncfs", "demo/2")
    assert not any("demo/2" in line for line in done[flush + 1 : switch])
    assert [line.split()[0] for line in done[switch - 1 : switch + 2]] == [
        "fsync",
        "rename",
        "fsync",
    ]
    published = last_before(switch, "rename", "/store/")
    assert last_before(published, "syncfs", "/scratch/") < published
