"""Which profilers a stack gets, and how they are judged. They and the GPU are stand-ins."""

import os
import pathlib

import pytest
from support.archives import Program, real_makeself, under
from support.user import codes, detail, finding, results
from support.vendors import FAKE_NVCC, library

ALL = ["nsys", "ncu", "nvprof", "nvvp"]


def profiler(title):
    """Like the real ones it runs the program, and names a kernel only if it could watch it."""
    return Program(
        f"""#!/bin/sh
[ "$1" = --version ] && echo "{title} version 1.0" && exit
for program; do :; done
"$program" || exit
case $FAKE_PROFILE in
  restricted) echo "==ERROR== ERR_NVGPUCTRPERM - The user does not have permission"; exit 1 ;;
  empty) echo "==WARNING== No kernels were profiled." ;;
  *) echo "square_indices(int *)" >&2 ;;
esac
"""
    )


# Eclipse's launcher takes the first Java that it is given, and exits with 13 on a newer one.
NVVP = Program('#!/bin/sh\n[ "$1" = -vm ] && [ "$("$2")" = 8 ] || exit 13\n')


@pytest.fixture
def recipe(user, nvidia, channel):
    compute = {
        "ncu": profiler("Nsight Compute"),
        "target/linux-desktop-t210-a64/ncu": Program("for another machine"),
        "host/target-linux-x64/nsys": profiler("the lesser nsys"),
    }
    systems = {"target-linux-x64/nsys": profiler("Nsight Systems")}
    nvidia.add_cuda12(
        more={
            "nsight_compute": under("nsight-compute/2025.2.1", compute),
            "nsight_systems": under("nsight-systems/2025.1.3", systems)
            | {"bin/nsys": Program("#!/bin/sh\nexit 1\n")},
            "cuda_cupti": {"include/cupti.h": ""},
            "cuda_nvprof": {"bin/nvprof": profiler("nvprof")},
            "cuda_nvvp": {"libnvvp/nvvp": NVVP, "bin/nvvp": Program("#!/bin/sh\nexit 1\n")},
        }
    )
    for version in ("8.0.472", "17.0.18"):
        java = Program(f"#!/bin/sh\necho {version.split('.')[0]}\n")
        channel.add("openjdk", version, {"bin/java": java})
    user.add_program("java", "echo 17\n")
    user.add_driver_library()
    user.environment["FAKE_GPU"] = "working"
    return user.recipe(cuda="12.9.1", components="nvcc", profilers=ALL)


def installed(reply):
    return [name for name in ALL if results(reply).get(f"profiler.{name}") == "passed"]


def test_each_profiler_finds_the_kernel_and_nvvp_has_a_java_of_its_own(user, recipe):
    user.add_gpu(name="Tesla V100", capability="7.0")

    reply = user.json("apply", recipe, "--strict")

    assert installed(reply) == ALL
    assert reply["stack"]["java"] == "8.0.472"
    assert "`square_indices` is in its profile" in detail(reply, "profiler.ncu.run")
    assert user.run("run", "demo", "--", "java").stdout == "17\n"
    assert user.run("run", "demo", "--", "nsys", "--version").stdout.startswith("Nsight Systems")

    pathlib.Path(reply["path"], "profilers/nvvp").unlink()
    assert user.json("apply", recipe, "--strict")["changed"]


def test_a_profile_without_the_kernel_fails(user, recipe):
    user.add_gpu(name="Tesla V100", capability="7.0")

    reply = user.json("apply", recipe, code=6, FAKE_PROFILE="empty")

    for name in ("nsys", "ncu", "nvprof"):
        assert "not in its profile" in detail(reply, f"profiler.{name}.run")


def test_a_driver_that_keeps_its_counters_for_administrators_is_explained(user, recipe):
    user.add_gpu(name="Tesla V100", capability="7.0")

    reply = user.json("apply", recipe, FAKE_PROFILE="restricted")

    assert (reply["status"], results(reply)["profiler.ncu.run"]) == ("partly-verified", "skipped")
    assert (
        "NVreg_RestrictProfilingToAdminUsers=0" in finding(reply, "profiling-restricted")["remedy"]
    )


@pytest.mark.parametrize(
    ("capability", "kept", "advice"),
    [("8.6", ["nsys", "ncu"], "nsys or ncu"), ("5.0", ["nvprof", "nvvp"], "nvprof or nvvp")],
)
def test_those_that_the_card_cannot_use_are_left_out_and_the_right_ones_named(
    user, recipe, capability, kept, advice
):
    user.add_gpu(name="A card", capability=capability)

    reply = user.json("apply", recipe, "--strict")

    assert installed(reply) == kept
    assert finding(reply, "profiler")["remedy"] == f"use {advice} here"
    assert installed(user.json("apply", recipe, "--allow", "profiler")) == ALL


def test_a_cuda_that_has_the_profiler_is_preferred_to_a_newer_one(user):
    card = user.machine("os: linux\ndriver: 580.95.05\ngpus: [{name: Tesla T4}]\n")

    def plan(**keys):
        return user.json("plan", user.recipe(**keys), "--machine", card)

    assert plan(profilers="nsys")["stack"]["cuda"].startswith("13.")
    assert plan(profilers="nvprof")["stack"]["cuda"].startswith("12.9")
    assert (
        "no nvprof for CUDA 13" in finding(plan(cuda=13, profilers="nvprof"), "profiler")["summary"]
    )
    assert (
        "comes with no nsys" in finding(plan(cuda="10.0", profilers="nsys"), "profiler")["summary"]
    )


def test_an_old_installer_gives_its_profilers_only_when_they_are_asked_for(user, nvidia, tmp_path):
    toolkit = {"bin/nvcc": FAKE_NVCC} | under("lib64", library("cudart", "11.0", "11.2.152", 11020))
    members = under("builds/cuda_nvcc", toolkit) | {"builds/nsight_compute/ncu": profiler("ncu")}
    nvidia.add_download("cuda", "11.2.2", "cuda_11.2.2_linux.run", real_makeself(members, tmp_path))

    plain = user.json("apply", user.recipe(cuda="11.2.2", components="nvcc"))
    assert not any("nsight" in folder for folder, _, _ in os.walk(user.home))
    reply = user.json(
        "apply", user.recipe(cuda="11.2.2", components="nvcc", profilers=["ncu", "nsys"])
    )

    assert (installed(plain), installed(reply)) == ([], ["ncu"])
    assert "has no nsys" in detail(reply, "profiler.nsys")
    assert "check-failed" not in codes(reply)
