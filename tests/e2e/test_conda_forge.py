"""The conda-forge source, and falling back to it. The real micromamba solves on loopback."""

import contextlib
import pathlib

import pytest
from support.archives import Program, sha256, tar
from support.servers import FileServer, dead_port
from support.user import codes, detail, finding, results, snapshot

CUDA10 = {"cuda": "10.0", "cudnn": "7.6", "samples": ["deviceQuery"]}


@contextlib.contextmanager
def nvidia_out_of_reach(how, user, nvidia):
    nvidia.add_download("cuda", "10.0.130", "cuda_10.0.130_410.48_linux", b"")
    with contextlib.ExitStack() as stack:
        if how == "no-such-name":
            # A label over 63 bytes cannot be put in a DNS query, so none is sent.
            nvidia.point_at(f"http://{'x' * 64}.invalid")
            user.environment["no_proxy"] = "*"
        elif how == "blocked-by-proxy":
            nvidia.point_at(nvidia.server.url.replace("http:", "https:"))
            proxy = stack.enter_context(FileServer())
            user.environment |= {"https_proxy": proxy.url, "http_proxy": "", "no_proxy": ""}
        elif how == "filtered":
            for path in nvidia.server.files:
                nvidia.server.behaviours[path] = lambda handler: handler.reply(403)
        else:
            nvidia.point_at(stack.enter_context(dead_port(listening=how == "silent")))
        yield


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("no-such-name", "resolve host"),
        ("refused", "connect"),
        ("blocked-by-proxy", "403"),
        ("filtered", "403"),
        ("silent", "slow"),
    ],
)
def test_when_nvidia_is_out_of_reach_conda_forge_is_used_and_named(
    user, nvidia, channel, how, cause
):
    channel.add_cuda10()
    with nvidia_out_of_reach(how, user, nvidia):
        reply = user.json("apply", user.recipe(**CUDA10))

    assert cause in finding(reply, "source-fallback")["cause"]
    assert "no nvcc for CUDA 10.0" in finding(reply, "source-lacks")["summary"]
    assert reply["stack"] == {"cuda": "10.0.130", "cudnn": "7.6.5.32"}
    assert results(reply)["libraries"] == "passed"
    assert results(reply)["sample.deviceQuery.build"] == "skipped"
    assert "no nvcc" in detail(reply, "sample.deviceQuery.build")


def test_after_a_fall_back_a_second_apply_asks_neither_source(user, nvidia, channel):
    channel.add_cuda10()
    with nvidia_out_of_reach("filtered", user, nvidia):
        user.run("apply", user.recipe(**CUDA10))
    before = snapshot(user.folder)
    nvidia.server.requests.clear()
    channel.server.requests.clear()

    assert not user.json("apply", "demo.yaml")["changed"]

    assert nvidia.server.requests == channel.server.requests == []
    assert snapshot(user.folder) == before


def test_a_source_that_was_asked_for_is_not_swapped(user, nvidia, channel):
    with nvidia_out_of_reach("refused", user, nvidia):
        reply = user.json("apply", user.recipe(**CUDA10), "--source", "nvidia", code=4)

    assert codes(reply) == ["source-unreachable"]
    assert channel.server.requests == []


def test_source_conda_forge_keeps_off_nvidia_and_its_samples(user, nvidia, channel):
    channel.add_cuda12()
    nvidia.add_download("samples", "12.8", "v12.8.tar.gz", tar({"x/y": ""}))

    reply = user.json("apply", "cuda12-dev", GPUSETUP_SOURCE="conda-forge")

    assert nvidia.server.requests == []
    assert "does not contact" in finding(reply, "samples-unavailable")["cause"]
    assert results(reply)["kernel.build"] == "passed"


def test_the_newest_line_that_the_channel_has_gets_nvidias_layout(user, channel):
    channel.add_cuda12()

    reply = user.json("apply", "cuda12-dev", "--source", "conda-forge")

    cuda = pathlib.Path(reply["path"], "cuda")
    assert reply["stack"] == {"cuda": "12.8.1", "gcc": "14.4.0"}
    assert (cuda / "targets/x86_64-linux/nvvm/bin/cicc").exists()
    assert sorted(path.name for path in (cuda / "lib64").iterdir()) == [
        *("libcudart.so", "libcudart.so.12", "libcudart.so.12.8.90")
    ]
    assert sorted(path.name for path in user.folder.iterdir()) == [".condarc", ".local", "bin"]


def test_of_the_cudnn_lines_that_would_do_the_channels_newest_is_taken(user, channel):
    channel.add_cuda10()

    reply = user.json("apply", user.recipe(cuda="10.0", cudnn="latest"), "--source", "conda-forge")

    assert reply["stack"]["cudnn"] == "7.6.5.32"


def test_a_version_that_the_channel_lacks_is_named(user, channel):
    channel.add_cuda12()

    reply = user.json("apply", user.recipe(cuda="12.4"), "--source", "conda-forge", code=4)

    assert "CUDA 12.4" in finding(reply, "not-available")["summary"]


def test_with_neither_source_in_reach_both_are_named(user, nvidia):
    with dead_port(listening=False) as nowhere:
        nvidia.point_at(nowhere)
        (user.folder / ".condarc").write_text(f"channel_alias: {nowhere}\nremote_max_retries: 0\n")

        reply = user.json("apply", "cuda12-dev", code=4)

    assert codes(reply) == ["index-unreachable", "source-fallback"]


def test_the_homes_path_stays_one_path_for_micromamba(user, channel):
    channel.add_cuda12()
    home = user.folder / "homes/a, [b]?"

    user.run("apply", "cuda12-dev", "--source", "conda-forge", "--home", home)

    assert list(home.parent.iterdir()) == [home]
    assert list(home.glob("stacks/**/sysroot/2.28"))


def test_a_channel_given_by_its_whole_address_is_used(user, channel):
    channel.add_cuda10()
    (user.folder / ".condarc").write_text(f"channels: [{channel.server.url}/conda-forge]\n")

    reply = user.json("apply", user.recipe(**CUDA10), "--source", "conda-forge")

    assert results(reply)["libraries"] == "passed"


def test_micromamba_comes_verified_from_a_sites_own_channel(user, nvidia, channel, micromamba):
    channel.add_cuda10()
    (user.programs / "micromamba").unlink()
    recipe = user.recipe(**CUDA10)
    channel.add_file("micromamba-2.9.0-0.tar.bz2", tar({"bin/micromamba": "impostor"}))
    assert codes(user.json("apply", recipe, "--source", "conda-forge", code=4)) == ["hash-mismatch"]

    package = tar({"bin/micromamba": Program(micromamba.read_bytes())})
    channel.add_file("micromamba-9.tar", package)
    row = ["micromamba-package", "9", "-", "linux", "x86_64", "linux-64/micromamba-9.tar"]
    nvidia.downloads.append("\t".join([*row, sha256(package)]))
    nvidia.point_at(nvidia.server.url)

    assert user.json("apply", recipe, "--source", "conda-forge")["stack"]["cuda"] == "10.0.130"


def test_otherwise_micromamba_comes_from_the_catalogs_address(user, nvidia, channel, micromamba):
    channel.add_cuda10()
    (user.programs / "micromamba").unlink()
    # Only micromamba itself reads settings there.
    (user.folder / ".mamba").mkdir()
    (user.folder / ".condarc").rename(user.folder / ".mamba/mambarc")
    nvidia.add_download("micromamba", "9", "micromamba-linux-64", micromamba.read_bytes())

    user.run("apply", user.recipe(**CUDA10), "--source", "conda-forge")

    assert nvidia.server.paths() == ["/files/micromamba-linux-64"]


def test_the_driver_of_the_machine_that_solves_does_not_sway_the_choice(user, channel):
    channel.add_cuda10()
    channel.add("cudnn", "7.6.9", {"lib/wrong": ""}, ["cudatoolkit 10.0.*", "__cuda"])
    user.add_gpu()
    (user.programs / "nvidia-smi").rename(user.programs / "smi")
    answer = '[ "$3" = -x ] && echo "<cuda_version>13.0</cuda_version>" || exec smi "$@"'
    user.add_program("nvidia-smi", answer)

    reply = user.json("apply", user.recipe(**CUDA10), "--source", "conda-forge", "--no-verify")

    assert reply["stack"]["cudnn"] == "7.6.5.32"


@pytest.mark.real
@pytest.mark.parametrize("version", ["1.5.12", "2.0.5", "2.1.0"])
def test_a_micromamba_on_path_is_used_only_if_it_is_new_enough(
    user, nvidia, channel, micromamba, cache, conda_environment, version
):
    folder = conda_environment(
        cache / f"micromamba-{version}", "--no-deps", f"micromamba={version}=0"
    )
    (user.programs / "micromamba").unlink()
    (user.programs / "micromamba").symlink_to(folder / "bin/micromamba")
    package = tar({"bin/micromamba": Program(micromamba.read_bytes())})
    channel.add_file("micromamba-9.tar", package)
    row = ["micromamba-package", "9", "-", "linux", "x86_64", "linux-64/micromamba-9.tar"]
    nvidia.downloads.append("\t".join([*row, sha256(package)]))
    nvidia.point_at(nvidia.server.url)
    channel.add_cuda12()
    user.environment["GPUSETUP_SOURCE"] = "conda-forge"

    assert results(user.json("apply", "cuda12-dev"))["kernel.build"] == "passed"

    assert any("micromamba-9" in path for path in channel.server.paths()) == (version < "2.1")
    lacking = finding(user.json("apply", user.recipe(cuda="12.4"), code=4), "not-available")
    assert "Could not solve" in lacking["cause"]


@pytest.mark.parametrize(("subdir", "status"), [("linux-64", 503), ("noarch", 401)])
def test_a_channel_that_fails_is_not_said_to_lack_the_package(user, channel, subdir, status):
    channel.add_cuda10()
    path = f"/conda-forge/{subdir}/repodata.json"
    channel.server.behaviours[path] = lambda handler: handler.reply(status)
    options = ["--source", "conda-forge"]

    reply = user.json(
        "apply", user.recipe(cuda="10.0"), *options, code=4, MAMBA_REMOTE_BACKOFF_FACTOR="0"
    )

    assert codes(reply) == ["index-unreachable"]


@pytest.mark.parametrize(
    ("step", "script", "code", "cause"),
    [
        ("--dry-run", "kill -SEGV $$", "helper-failed", "signal 11"),
        ("--dry-run", "echo 'bad conversion' >&2; exit 1", "helper-failed", "bad conversion"),
        ("--no-rc", "echo 'Permission denied' >&2; exit 1", "install-failed", "Permission denied"),
    ],
)
def test_a_failure_of_micromamba_is_blamed_on_neither_the_network_nor_the_disk(
    user, channel, micromamba, step, script, code, cause
):
    channel.add_cuda12()
    (user.programs / "micromamba").unlink()
    user.add_program(
        "micromamba", f'case "$*" in *{step}*) {script} ;; esac; exec {micromamba} "$@"'
    )

    failure = finding(user.json("apply", "cuda12-dev", "--source", "conda-forge", code=5), code)

    assert cause in failure["cause"]
    assert not any(word in failure["remedy"] for word in ("network", "disk", "room"))
