"""The NVIDIA source: component archives, old installers, cuDNN and the samples."""

import pathlib

import pytest
from support.archives import Link, old_makeself, real_makeself, tar, under
from support.user import codes, detail, finding, results, served, snapshot
from support.vendors import FAKE_NVCC, compiled, cuda10_libraries, library, samples

BOTH_SAMPLES = ["deviceQuery", "vectorAdd"]
OLD_SAMPLES = samples("common/inc", ("1_Utilities", "0_Simple"))


def cuda10_installer():
    toolkit = under("lib64", cuda10_libraries()) | {
        "bin/nvcc": FAKE_NVCC,
        "include/cuda_runtime.h": "",
        "extras/CUPTI/lib64/libcupti.so.10.0": "",
        "install-linux.pl": "",
        "jre/bin/java": "",
        "doc/html/index.html": "",
    }
    return old_makeself(
        {
            "cuda-installer.pl": "",
            "run_files/NVIDIA-Linux-x86_64-410.48.run": "the driver",
            "run_files/cuda-linux.10.0.130-24817639.run": old_makeself(toolkit),
            "run_files/cuda-samples.10.0.130-24817639-linux.run": old_makeself(
                under("cuda-samples", OLD_SAMPLES)
            ),
        }
    )


def test_component_archives_are_chosen_by_the_manifest_and_merged_with_cudnn(user, nvidia):
    nvidia.add_cuda12()
    cudnn = under("lib", library("cudnn", "9", "9.27.0", 92700)) | {"include/cudnn.h": ""}
    nvidia.add_cudnn_release("9.27.0.42", cudnn)

    reply = user.json("apply", user.recipe(cuda="12.9.1", cudnn="9.27", components="cublas"))

    cuda = pathlib.Path(reply["path"], "cuda")
    assert reply["stack"] == {"cuda": "12.9.1", "cudnn": "9.27.0.42"}
    assert {"cudnn.h", "cuda_runtime.h"} <= {path.name for path in (cuda / "include").iterdir()}
    assert (cuda / "licenses/cudnn").read_text() == "licence of cudnn"
    assert "libcudart.so.12 (12.9), libcudnn.so.9 (9.27.0)" in detail(reply, "libraries")
    assert not any(part in path for path in nvidia.server.paths() for part in ("nvcc", "driver"))


def test_a_release_with_no_manifest_gives_way_to_the_one_before(user, nvidia):
    nvidia.add_cuda12("12.9.1")

    reply = user.json("apply", user.recipe(cuda="12", components="cudart"))

    assert reply["stack"]["cuda"] == "12.9.1"
    assert "/cuda/redistrib_12.9.2.json" in nvidia.server.paths()


def test_samples_come_from_the_tag_of_the_toolkit_and_are_built_by_its_nvcc(user, nvidia):
    nvidia.add_cuda12()
    for tag in ("12.8", "12.9", "13.0"):
        archive = tar(under(f"cuda-samples-{tag}", samples() | {tag: ""}), "gz")
        nvidia.add_download("samples", tag, f"v{tag}.tar.gz", archive)
    user.add_program("nvcc", "exit 1")

    reply = user.json("apply", "cuda12-dev")

    root = pathlib.Path(reply["path"])
    assert (reply["stack"]["samples"], reply["stack"]["gcc"]) == ("12.9", "14.4.0")
    assert (root / "samples/src/12.9").exists()
    built_by = f"built by {root}/cuda/bin/nvcc with {root}/compiler/names/gcc"
    assert built_by in (root / "samples/bin/vectorAdd").read_text()
    assert results(reply)["sample.vectorAdd.build"] == "passed"
    assert results(reply)["sample.vectorAdd.run"] == "skipped"


def test_without_the_samples_the_compiler_is_still_tested(user, nvidia):
    nvidia.add_cuda12()

    reply = user.json("apply", "cuda12-dev")

    assert "could not download" in finding(reply, "samples-unavailable")["summary"]
    assert results(reply)["kernel.build"] == "passed"
    assert results(reply)["sample.deviceQuery.build"] == "skipped"


def test_an_old_installer_is_unpacked_and_never_run(user, nvidia):
    nvidia.add_download("cuda", "10.0.130", "cuda_10.0.130_410.48_linux", cuda10_installer())
    nvidia.add_cudnn7()

    reply = user.json("apply", user.recipe(cuda="10.0", cudnn="7.6", samples=BOTH_SAMPLES))

    cuda = pathlib.Path(reply["path"], "cuda")
    assert not (user.folder / "installer-was-run").exists()
    assert sorted(path.name for path in cuda.iterdir()) == [
        *("bin", "extras", "include", "lib", "lib64", "targets")
    ]
    assert reply["stack"] == {"cuda": "10.0.130", "cudnn": "7.6.5.32", "gcc": "7.5.0"}
    assert "libcudnn.so.7 (7.6.5)" in detail(reply, "libraries")
    assert results(reply)["sample.vectorAdd.build"] == "passed"
    path = user.json("env", "demo")["environment"]["LD_LIBRARY_PATH"]
    assert f"{cuda}/extras/CUPTI/lib64" in path.split(":")


def package_in_installer(libraries, headers=()):
    return (
        under("targets/x86_64-linux/lib", libraries)
        | {f"targets/x86_64-linux/include/{header}": "" for header in headers}
        | {
            "lib64": Link("targets/x86_64-linux/lib"),
            "include": Link("targets/x86_64-linux/include/"),
        }
    )


@pytest.mark.parametrize("version", ["10.1.243", "11.2.2"])
def test_the_packages_of_a_later_installer_are_merged(user, nvidia, tmp_path, version):
    if version == "10.1.243":
        runtime = package_in_installer(library("cudart", "10.1", version, 10010))
        builds = under("cuda-toolkit", runtime | {"bin/nvcc": FAKE_NVCC})
        builds |= under("cublas/lib64", library("cublas", "10", "10.2.1"))
        builds |= {"cublas/include/cublas.h": ""} | under("cuda-samples", OLD_SAMPLES)
    else:
        builds = under(
            "cuda_cudart", package_in_installer(library("cudart", "11.0", version, 11020))
        )
        builds |= under(
            "libcublas", package_in_installer(library("cublas", "11", "11.4"), ["cublas.h"])
        )
        builds |= {"cuda_nvcc/bin/nvcc": FAKE_NVCC} | under("cuda_samples", OLD_SAMPLES)
    builds |= {"nsight_compute/ncu": "", "integration/x": "", "NVIDIA-Linux-x86_64.run": ""}
    installer = real_makeself(under("builds", builds), tmp_path / "makeself")
    nvidia.add_download("cuda", version, f"cuda_{version}_linux.run", installer)

    reply = user.json("apply", user.recipe(cuda=version, components="cublas", samples="vectorAdd"))

    cuda = pathlib.Path(reply["path"], "cuda")
    assert {path.name for path in cuda.iterdir()} == {"bin", "include", "lib", "lib64", "targets"}
    assert (cuda / "include/cublas.h").exists()
    assert results(reply)["libraries"] == results(reply)["sample.vectorAdd.build"] == "passed"


@pytest.mark.parametrize(
    "answer",
    [(403, b"", {}), (200, b"<form>Sign in</form>", {"Content-Type": "text/html"})],
    ids=["forbidden", "login-page"],
)
def test_a_file_behind_an_account_is_named_with_the_folder_to_put_it_in(user, nvidia, answer):
    nvidia.add_download("cuda", "10.0.130", "cuda_10.0.130_410.48_linux", cuda10_installer())
    nvidia.add_cudnn7()
    name = "cudnn-10.0-linux-x64-v7.6.5.32.tgz"
    nvidia.server.behaviours[f"/files/{name}"] = lambda handler: handler.reply(*answer)
    recipe = user.recipe(cuda="10.0", cudnn="7.6", components="cublas")

    remedy = finding(user.json("apply", recipe, code=4), "account-needed")["remedy"]
    assert f"`{name}`" in remedy
    folder = pathlib.Path(remedy.split("the folder `")[1].split("`")[0])

    (folder / name).write_bytes(nvidia.server.files[f"/files/{name}"])
    assert user.json("apply", recipe)["stack"]["cudnn"] == "7.6.5.32"


def test_a_file_that_the_catalog_lacks_can_be_supplied(user, nvidia, server):
    nvidia.add_download("cuda", "10.0.130", "cuda_10.0.130_410.48_linux", cuda10_installer())
    keys = {"cuda": "10.0", "cudnn": "7.3", "components": "cublas"}
    assert "artifacts" in finding(user.json("plan", user.recipe(**keys)), "no-download")["summary"]
    assert codes(user.json("apply", "demo.yaml", code=4)) == ["not-available"]

    archive = tar(under("cuda/lib64", library("cudnn", "7", "7.3.1", 7301)), "gz")
    recipe = user.recipe(**keys, artifacts={"cudnn": served(server, "mine.tgz", archive)})

    assert "libcudnn.so.7 (7.3.1)" in detail(user.json("apply", recipe), "libraries")


def test_an_installed_version_stays_until_upgrade(user, nvidia):
    nvidia.add_cuda12("12.9.1")
    recipe = user.recipe(cuda="12", components="cudart")
    user.run("apply", recipe)
    nvidia.add_cuda12("12.9.2")
    before = snapshot(user.folder)
    nvidia.server.requests.clear()

    assert user.json("apply", recipe)["stack"]["cuda"] == "12.9.1"
    assert user.json("plan", recipe)["pinned"]
    assert (nvidia.server.requests, snapshot(user.folder)) == ([], before)
    assert user.json("apply", recipe, "--upgrade")["stack"]["cuda"] == "12.9.2"


def test_a_mirror_stands_in_for_nvidia_manifest_and_all(user, nvidia):
    nvidia.add_cuda12()
    (user.folder / "mirror").mkdir()
    for path, content in nvidia.server.files.items():
        (user.folder / "mirror" / pathlib.Path(path).name).write_bytes(content)
    recipe = user.recipe(cuda="12.9.1", components="cublas")

    reply = user.json("apply", recipe, "--mirror", "mirror", "--offline")

    assert results(reply)["libraries"] == "passed"
    assert nvidia.server.requests == []


def test_apply_says_what_it_will_do_before_it_downloads(user, nvidia):
    nvidia.add_cuda12()

    log = user.run("apply", user.recipe(cuda="12.9.1", components="nvcc")).stderr

    before_downloads = log[: log.index("downloaded")]
    for expected in (
        "12.9.1",
        "the recipe asks",
        "nvcc accepts",
        "Download: 5 files",
        "Disk: about",
    ):
        assert expected in before_downloads
    assert "https://docs.nvidia.com/cuda/eula/" in before_downloads


def test_before_11_8_the_profilers_header_comes_from_the_archive_of_nvprof(user, nvidia):
    nvidia.add_cuda12(
        "11.7.1",
        more={
            "cuda_profiler_api": {"wrong": ""},
            "cuda_nvprof": {"include/cuda_profiler_api.h": ""},
        },
    )
    recipe = user.recipe(cuda="11.7.1", components=["cudart", "profiler_api"])

    root = pathlib.Path(user.json("apply", recipe, "--no-verify")["path"])

    assert (root / "cuda/include/cuda_profiler_api.h").exists()
    assert not (root / "cuda/wrong").exists()


@pytest.mark.parametrize(
    ("function", "result"), [("GOMP_critical_end", "passed"), ("absent", "failed")]
)
def test_a_library_may_leave_openmp_to_the_program_but_nothing_else(
    user, channel, function, result
):
    source = f"void {function}(void); void solve(void) {{ {function}(); }}"
    libraries = cuda10_libraries() | {"libcusolver.so.10.0.130": compiled(source, "-Wl,-z,now")}
    channel.add("cudatoolkit", "10.0.130", under("lib", libraries))

    code = 0 if result == "passed" else 6
    reply = user.json("apply", user.recipe(cuda="10.0"), "--source", "conda-forge", code=code)

    assert results(reply)["libraries"] == result
