"""gpusetup.exe with the real micromamba, Python, uv and wheels for Windows."""

import shutil

import pytest
from support import windows_site
from support.archives import tar, under, wheel
from support.user import REPOSITORY, detail, results, served

pytestmark = [pytest.mark.windows, pytest.mark.real, pytest.mark.slow]


@pytest.fixture
def windows(online_windows):
    return online_windows


def test_tensorflow_2_0_is_installed_by_the_shipped_recipe(windows, windows_nvidia):
    windows_site.add_cuda10(windows_nvidia)
    windows.add_sdk()
    windows.add_studio()

    reply = windows.json("apply", f"Z:{REPOSITORY}/recipes/tf2-cuda10.yaml", "--yes")

    assert reply["stack"]["python"] == "3.7.12"
    assert "TensorFlow 2.0.4 added, multiplied" in detail(reply, "framework.import")
    assert results(reply)["sample.deviceQuery.build"] == "passed"
    new_terminal = ["wine", "cmd", "/c", "python", "-c", "import tensorflow"]
    assert "opened dynamic library cudart64_100.dll" in windows.command(new_terminal).stderr


def test_a_newer_python_finds_the_dlls_of_cudas_archives_with_no_path(windows, windows_nvidia):
    windows_site.add_cuda12(windows_nvidia)
    windows.add_sdk("10.0.22621.0")
    windows.add_studio("17.14.1.1", ["14.44.35207"])
    samples = tar(under("cuda-samples", windows_site.samples(with_projects=False)))
    recipe = windows.recipe(
        cuda="12.9.1",
        cudnn="8.9",
        python="3.12",
        components=["nvcc"],
        samples=["vectorAdd"],
        artifacts={"samples": served(windows_nvidia.server, "samples.tar", samples)},
    )

    reply = windows.json("apply", recipe, "--yes")

    assert "zlibwapi.dll" in detail(reply, "libraries")
    assert results(reply)["sample.vectorAdd.build"] == "passed"
    assert windows.file(rf"{reply['path']}\cuda\lib\x64\cudnn.lib").exists()
    script = "import ctypes; print(ctypes.CDLL('cudnn64_8.dll').cudnnGetVersion())"
    python = ["wine", rf"{reply['path']}\python\python.exe", "-c", script]
    assert windows.command(python).stdout.strip() == "8907"
    windows.file(rf"{reply['path']}\python\Lib\site-packages\gpusetup-dlls.pth").unlink()
    failed = windows.json("verify", "demo", code=6)
    assert results(failed)["python"] == "failed"


def test_python_is_shared_and_its_lasting_path_follows_the_stack(windows, server):
    def package(name):
        files = {
            f"{name}.py": "import sys\ndef main(): print(sys.prefix)",
            f"{name}-1.0.dist-info/entry_points.txt": f"[console_scripts]\n{name} = {name}:main",
        }
        file, content = wheel(name, "1.0", files=files)
        return server.add(f"/{file}", content)

    def apply(word):
        packages = [f"alpha @ {package('alpha')}"]
        return windows.json(
            "apply", windows.recipe(python="3.12", packages=packages, env={"A": word})
        )

    def says(python):
        code = "import alpha, mine, os, sys; print(sys.base_prefix, os.environ['A'])"
        return windows.command(["wine", python, "-c", code]).stdout.strip()

    windows.environment["PYTHONUTF8"] = "1"
    first = apply("one")
    windows.run("run", "demo", "--", "python", "-m", "pip", "install", package("mine"))
    venv = ["-m", "venv", "--system-site-packages", "--without-pip", "venv"]
    windows.command(["wine", first["python"], *venv])
    pythons = [first["python"], r"venv\Scripts\python.exe"]
    assert {says(python) for python in pythons} == {rf"{first['path']}\python one"}

    second = apply("two")

    for path in (r"Lib\os.py", r"Lib\site-packages\alpha.py"):
        files = [windows.file(rf"{reply['path']}\python\{path}") for reply in (first, second)]
        assert files[0].samefile(files[1])
    shutil.rmtree(windows.file(first["path"]))
    assert {says(python) for python in pythons} == {rf"{second['path']}\python two"}
    for command in ("alpha", "mine"):
        assert (
            windows.run("run", "demo", "--", command).stdout.strip() == rf"{second['path']}\python"
        )
    windows.run("run", "demo", "--", "python", "-m", "pip", "uninstall", "--yes", "alpha")
    assert windows.json("verify", "demo", code=6)["status"] == "failed"
    assert apply("two")["status"] == "verified"
