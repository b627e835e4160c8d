"""OpenCL on the real loader and the real PoCL."""

import pathlib
import re

import pytest
from support.user import REPOSITORY, detail, results

pytestmark = pytest.mark.real

PROGRAM = """#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
int main(void) { cl_uint count = 0; clGetPlatformIDs(0, NULL, &count); printf("%u", count); }
"""


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """The platforms of the machine that runs the tests are kept out."""
    return {"GPUSETUP_SYSROOT": str(tmp_path_factory.mktemp("root"))}


@pytest.fixture(scope="module")
def opencl(online_user, machine):
    return online_user.json("apply", REPOSITORY / "recipes/opencl.yaml", **machine)


def test_a_kernel_is_right_from_source_and_from_its_binary(opencl):
    assert results(opencl) == {
        "packages": "passed",
        "opencl": "passed",
        "opencl.cpu.0": "passed",
        "opencl.gpu": "skipped",
    }
    assert re.search(
        r"from source, built in \d+ ms to \d{4,} bytes of PoCL's .*binary, built in \d+ ms",
        detail(opencl, "opencl.cpu.0"),
    )


def test_a_program_builds_with_no_flags_and_no_other_library_is_shadowed(online_user, opencl):
    (online_user.folder / "count.c").write_text(PROGRAM)

    online_user.run("run", "opencl", "--", "gcc", "count.c", "-lOpenCL", "-o", "count")

    assert online_user.run("run", "opencl", "--", "./count").stdout == "1"
    libraries = online_user.json("env", "opencl")["environment"]["LD_LIBRARY_PATH"]
    assert {file.name.split(".")[0] for file in pathlib.Path(libraries).iterdir()} == {"libOpenCL"}


@pytest.mark.parametrize(
    ("variables", "check", "seen"),
    [
        ({"POCL_EXTRA_BUILD_FLAGS": "-Dfloat=int"}, "opencl.cpu.0", "wrong answer"),
        ({"POCL_EXTRA_BUILD_FLAGS": "-Dindex=if"}, "opencl.cpu.0", "clBuildProgram"),
        ({"OCL_ICD_VENDORS": "/nonexistent"}, "opencl", "does not find the stack's PoCL"),
    ],
)
def test_each_way_of_going_wrong_fails(online_user, opencl, variables, check, seen):
    assert seen in detail(online_user.json("verify", "opencl", code=6, **variables), check)


def test_the_machines_own_platforms_are_seen_even_those_installed_later(
    online_user, opencl, machine
):
    user = online_user
    alone = user.json("apply", user.recipe("loader", opencl=True), **machine)
    assert "pocl: true" in detail(alone, "opencl")

    vendors = pathlib.Path(machine["GPUSETUP_SYSROOT"], "etc/OpenCL/vendors")
    vendors.mkdir(parents=True)
    pocl = next(pathlib.Path(opencl["path"]).rglob("pocl.icd"))
    (vendors / "theirs.icd").write_text(pocl.read_text())
    try:
        assert results(user.json("verify", "loader"))["opencl.cpu.0"] == "passed"
    finally:
        (vendors / "theirs.icd").unlink()


def test_an_nvidia_card_that_opencl_cannot_reach_fails(online_user, opencl):
    with online_user.gpu_added():
        reply = online_user.json("verify", "opencl", code=6)

    assert "NVIDIA's platform is missing" in detail(reply, "opencl.gpu")
    assert results(reply)["opencl.cpu.0"] == "passed"
