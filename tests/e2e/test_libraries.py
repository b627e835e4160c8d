"""Libraries that are only rows of the catalog: NCCL, and the one that the manual adds."""

import json
import pathlib
import re
import subprocess
import sys

import pytest
from support.archives import under, zipped
from support.user import REPOSITORY, codes, detail, finding, results
from support.vendors import compiled, library

AMPERE = ["os=linux", "gpu=RTX 3080", "driver=580.95.05"]
USES_NCCL = """#include <cstdio>
#include <nccl.h>
int main() { int number = 0; ncclGetVersion(&number); std::printf("%d", number); }
"""


def manuals_tables():
    """By file name, which is the comment that each block starts with."""
    page = (REPOSITORY / "docs/contributing.md").read_text()
    return dict(re.findall(r"^```tsv\n# (\S+)\n(.*?)^```", page, re.M | re.S))


def add_manuals_library(catalog):
    catalog.mkdir(exist_ok=True)
    for name, text in manuals_tables().items():
        (catalog / name).write_text(text)
    return str(catalog)


def nccl_wheel(number):
    """With the folders of NVIDIA's own."""
    source = f"int ncclGetVersion(int* number) {{ *number = {number}; return 0; }}"
    members = {"lib/libnccl.so.2": compiled(source), "include/nccl.h": "", "lib/__init__.py": ""}
    return zipped(under("nvidia/nccl", members) | {"nccl.dist-info/licenses/License.txt": "BSD"})


def test_check_judges_nccl_against_cuda_and_a_framework(user):
    assert user.json("check", *AMPERE, "cuda=12.4", "nccl=2.21.5")["verdict"] == "works"

    assert user.json("check", *AMPERE, "nccl=22703")["stack"]["nccl"] == "2.27.3"

    with_cuda = user.json("check", *AMPERE, "cuda=13.0", "nccl=2.21", code=3)
    with_torch = user.json("check", *AMPERE, "pytorch=2.8", "nccl=2.21", code=3)

    assert "cuda-nccl" in codes(with_cuda)
    assert "2.27.3" in finding(with_torch, "nccl-framework")["cause"]
    assert with_cuda["nearest"]["nccl"] == with_torch["nearest"]["nccl"] == "2.27"


def test_nvidias_wheel_of_nccl_joins_the_toolkit_and_is_locked_in_format_2(user, nvidia):
    nvidia.add_cuda12()
    nvidia.add_download("nccl", "2.27.7", "nvidia_nccl_cu12-2.27.7.whl", nccl_wheel(22707), "12")
    recipe = user.recipe(cuda="12.9.1", nccl="2.27", components="cudart")
    user.run("lock", recipe)

    reply = user.json("apply", recipe, "--locked")

    cuda = pathlib.Path(reply["path"], "cuda")
    assert reply["stack"] == {"cuda": "12.9.1", "nccl": "2.27.7"}
    assert "libnccl.so.2 (2.27.7)" in detail(reply, "libraries")
    assert (cuda / "lib64/libnccl.so").samefile(cuda / "lib64/libnccl.so.2")
    assert (cuda / "include/nccl.h").exists()
    assert (cuda / "licenses/nccl/License.txt").read_text() == "BSD"
    assert not list(cuda.rglob("__init__.py"))
    assert json.loads(recipe.with_suffix(".lock").read_text())["format"] == 2


def test_an_nccl_of_another_version_than_its_name_fails_its_check(user, nvidia):
    nvidia.add_cuda12()
    nvidia.add_download("nccl", "2.27.7", "nvidia_nccl_cu12-2.27.7.whl", nccl_wheel(2804), "12")

    reply = user.json("apply", user.recipe(cuda="12.9.1", nccl="2.27", components="cudart"), code=6)

    assert "is version 2.8.4, not 2.27.7" in detail(reply, "libraries")


def test_the_manuals_library_is_judged_and_installed_from_nvidias_manifest(user, nvidia):
    nvidia.add_cuda12()
    add_manuals_library(nvidia.catalog)
    address = re.sub(
        r"https://\S+", f"{nvidia.server.url}/cudss", manuals_tables()["addresses.tsv"]
    )
    (nvidia.catalog / "addresses.tsv").write_text(
        f"{address}cuda-archives\t{nvidia.server.url}/cuda"
    )
    members = under("lib", library("cudss", "0", "0.7.1"))
    archive = nvidia.add_archive("cudss", "libcudss", "0.7.1.4", members, "_cuda12")
    manifest = {"libcudss": {"version": "0.7.1.4", "linux-x86_64": {"cuda12": archive}}}
    nvidia.server.add("/cudss/redistrib_0.7.1.json", json.dumps(manifest).encode())

    assert "cuda-cudss" in codes(user.json("check", "cuda=11.8", "cudss=0.7", code=3))
    assert user.json("versions", "cudss")["rows"][0]["version"] == "0.7"
    reply = user.json("apply", user.recipe(cuda="12.9.1", cudss="0.7", components="cudart"))

    assert reply["stack"] == {"cuda": "12.9.1", "cudss": "0.7.1.4"}
    assert "libcublas.so.12" in detail(reply, "libraries")
    assert "libcudss.so.0" in detail(reply, "libraries")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cublas\t-", "the name of something else"),
        ("python\t-", "the name of something else"),
        ("glibc\t-", "the name of something else"),
        ("../up\t-", "only letters"),
        ("cudss\tcublass", "no toolkit component"),
        ("cuDSS\tcuBLAS", "has no release"),
    ],
)
def test_a_library_that_could_not_work_is_refused_with_the_reason(user, row, cause):
    (user.folder / "catalog").mkdir()
    (user.folder / "catalog/libraries.tsv").write_text(f"name\tneeds\n{row}\n")

    reply = user.json("--catalog", "catalog", "check", "cuda=12", code=2)

    assert cause in finding(reply, "bad-catalog")["cause"]


@pytest.mark.real
def test_conda_forges_nccl_loads_and_a_program_links_to_it(online_user):
    recipe = online_user.recipe("nccl", cuda="12.9", nccl="2.26", components="nvcc")

    reply = online_user.json("apply", recipe)

    assert re.search(r"libnccl.so.2 \(2.26.\d\)", detail(reply, "libraries"))
    (online_user.folder / "nccl.cu").write_text(USES_NCCL)
    online_user.run("run", "nccl", "--", "nvcc", "nccl.cu", "-lnccl", "-o", "uses-nccl")
    assert online_user.run("run", "nccl", "--", "./uses-nccl").stdout.startswith("226")
    online_user.run("remove", "nccl")


@pytest.mark.real
@pytest.mark.slow
def test_nvidias_real_wheel_of_nccl_has_the_catalogs_hash_and_loads(user, nvidia, online, cache):
    """PyPI has the very file that NVIDIA's server has, so that file serves as the mirror."""
    nvidia.add_cuda12()
    download = [sys.executable, "-m", "pip", "download", "--quiet", "nvidia-nccl-cu12==2.21.5"]
    subprocess.run([*download, "--dest", cache / "nccl"], env=online, check=True)
    recipe = user.recipe(cuda="12.9.1", nccl="2.21", components="cudart")

    reply = user.json("--mirror", cache / "nccl", "apply", recipe)

    assert "libnccl.so.2 (2.21.5)" in detail(reply, "libraries")


@pytest.mark.real
@pytest.mark.slow
def test_the_manuals_library_installs_from_conda_forge(online_user):
    catalog = add_manuals_library(online_user.folder / "cudss")
    recipe = online_user.recipe("cudss", cuda="12.9", cudss="0.7", components="cudart")

    reply = online_user.json("--catalog", catalog, "apply", recipe)

    assert "libcudss.so.0" in detail(reply, "libraries")
    assert results(online_user.json("verify", "cudss"))["libraries"] == "passed"
    online_user.run("remove", "cudss")
