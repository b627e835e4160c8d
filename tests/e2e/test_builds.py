"""Source packages and folders, built with the real Python, setuptools and the system's GCC."""

import json
import shutil
import signal

import pytest
from support.archives import tar, under, wheel
from support.gpu_code import card, fatbin
from support.processes import is_running, wait_for
from support.projects import commit, makers_at, write_files
from support.python_stacks import apply, python_says, site_of
from support.user import BINARY, REPOSITORY, User, codes, detail, finding, results

MODULE = """#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", TEXT};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""


@pytest.fixture
def builds(tmp_path):
    """Gets a line from each build. Its path makes a test's sources differ from all others."""
    file = tmp_path / "builds"
    file.touch()
    return file


def sources(builds, text="first", code=MODULE):
    setup = f"""
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
class Counted(build_ext):
    def run(self):
        open({str(builds)!r}, "a").write("built\\n")
        super().run()
setup(name="fast", version="1", ext_modules=[Extension("fast", ["fast.c"])],
      cmdclass={{"build_ext": Counted}})
"""
    metadata = "Metadata-Version: 2.2\nName: fast\nVersion: 1\n"
    return {"setup.py": setup, "fast.c": f'#define TEXT "{text}"\n{code}', "PKG-INFO": metadata}


def publish(index, files, name="fast"):
    index.add(name, (f"{name}-1.tar.gz", tar(under(f"{name}-1", files), "gz")))


def count(builds):
    return len(builds.read_text().splitlines())


def text_in(user, stack="demo"):
    return python_says(user, "import fast; print(fast.__doc__)", stack)


def test_a_wheel_is_built_once_for_a_home_until_an_input_changes(index_user, index, builds):
    user = index_user
    publish(index, sources(builds))
    index.publish("alpha", "1")

    apply(user, "fast")
    apply(user, "fast", "alpha", env={"WANDB_MODE": "offline"})
    other = apply(user, "fast", stem="other")

    assert (count(builds), text_in(user), text_in(user, "other")) == (1, "first", "first")
    assert next(site_of(other).glob("fast*.so")).stat().st_nlink > 2
    apply(user, "fast", env={"CFLAGS": "-O0"})
    assert count(builds) == 2


def test_a_damaged_wheel_is_restored_or_else_built_again(index_user, index, builds):
    user = index_user
    publish(index, sources(builds))
    module = next(site_of(apply(user, "fast")).glob("fast*.so"))

    module.write_bytes(b"broken")
    apply(user, "fast")
    assert (count(builds), text_in(user)) == (1, "first")

    module.write_bytes(b"broken")
    for file in user.home.glob("downloads/*/fast-1-*.whl"):
        file.write_bytes(b"broken")
    apply(user, "fast")
    assert (count(builds), text_in(user)) == (2, "first")


def test_a_failed_build_names_the_package_the_error_its_cure_and_the_log(index_user, index, builds):
    publish(index, sources(builds, code="#include <absent/library.h>\n"))

    error = finding(apply(index_user, "fast", code=5), "install-failed")

    assert error["summary"] == "could not build `fast 1`"
    assert error["cause"] == "fast.c:2:10: fatal error: absent/library.h: No such file or directory"
    assert "add the library that has `absent/library.h`" in error["remedy"]
    log = index_user.home / "logs/build-fast.log"
    assert str(log) in error["remedy"]
    assert "running build_ext" in log.read_text()


def test_a_long_build_shows_where_it_is(index_user, index, builds):
    files = sources(builds)
    files["setup.py"] += "print('[3/7] cc -c slow.c'); import time; time.sleep(11)\n"
    publish(index, files)

    said = index_user.run("apply", index_user.recipe(python="3.12", packages="fast")).stderr

    assert "building `fast 1`, 10s so far: [3/7] slow.c" in said


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_the_compilers_of_ninja_end_with_gpusetup(index_user, index, builds, tmp_path, sent):
    pid = tmp_path / "pid"
    files = sources(builds)
    files["build.ninja"] = f"rule slow\n  command = echo $$$$ >new; mv new {pid}; exec sleep 600\n"
    files["build.ninja"] += "build all: slow\n"
    files["setup.py"] += "import os; os.system('ninja')\n"
    publish(index, files)
    process = index_user.start("apply", index_user.recipe(python="3.12", packages="fast"))
    wait_for(pid.exists)

    process.send_signal(sent)
    process.communicate()

    wait_for(lambda: not is_running(int(pid.read_text())))
    assert process.returncode == -sent


def test_an_editable_folder_is_compiled_when_its_sources_change_and_rolls_back(
    index_user, index, builds, tmp_path
):
    user, folder = index_user, write_files(tmp_path / "fast", sources(builds))
    index.publish("alpha", "1")
    editable = f"-e {folder}"

    apply(user, editable)
    (folder / "notes.py").write_text("")
    assert not apply(user, editable)["changed"]
    apply(user, editable, "alpha")
    assert (count(builds), text_in(user)) == (1, "first")

    next(folder.glob("*.so")).unlink()
    assert apply(user, editable, "alpha")["changed"]
    assert (count(builds), text_in(user)) == (1, "first")

    write_files(folder, sources(builds, "second"))
    apply(user, editable, "alpha")
    assert (count(builds), text_in(user)) == (2, "second")
    user.run("rollback", "demo")
    assert text_in(user) == "first"


def test_a_folder_is_not_built_from_objects_that_an_earlier_build_left(
    index_user, builds, tmp_path
):
    files = sources(builds)
    files["fast.c"] = MODULE
    folder = write_files(tmp_path / "fast", files)

    for word in ("left", "right"):
        apply(index_user, str(folder), env={"CFLAGS": f"-DTEXT='\"{word}\"'"})
        assert text_in(index_user) == word
    assert not (folder / "build").exists()


def test_an_editable_repository_moves_to_the_next_generation_unbuilt(
    index_user, index, builds, tmp_path
):
    commit(write_files(tmp_path / "fast", sources(builds)), "2026-01-01")
    index.publish("alpha", "1")
    line = f"-e git+file://{tmp_path}/fast#egg=fast"

    apply(index_user, line)
    second = apply(index_user, line, "alpha")

    assert count(builds) == 1
    assert python_says(index_user, "import fast; print(fast.__file__)").startswith(second["path"])
    assert results(index_user.json("verify", "demo"))["packages"] == "passed"


def test_a_bundle_holds_the_built_wheel_and_its_lock_vouches_for_it(
    index_user, index, builds, tmp_path
):
    user, usb = index_user, tmp_path / "usb"
    publish(index, sources(builds))
    recipe = user.recipe(python="3.12", packages="fast")

    user.run("bundle", recipe, usb)
    assert not user.json("bundle", recipe, usb)["changed"]
    assert not user.json("lock", recipe)["changed"]

    lab = User(tmp_path / "lab", {})
    from_bundle = ["apply", usb / "demo.yaml", "--locked", "--offline", "--mirror", usb]
    built = next(usb.glob("*/fast-1-*.whl"))
    genuine = built.read_bytes()
    built.write_bytes(genuine + b"more")
    assert "hash-mismatch" in codes(lab.json(*from_bundle, code=4))
    built.write_bytes(genuine)
    lab.run(*from_bundle)
    assert (count(builds), text_in(lab)) == (1, "first")

    # `gc` keeps what a stack has, even without the downloads, and forgets the rest.
    lab.run("gc", "--downloads")
    assert list(lab.home.glob("downloads/*/fast-1-*.whl"))
    lab.run("remove", "demo")
    lab.run("gc")
    assert not list(lab.home.glob("*/*/fast-1-*.whl"))


def publish_code(index, name, libraries, version="1"):
    # Large enough for its result to be kept.
    files = {path: content + bytes(1 << 18) for path, content in libraries.items()}
    index.add(name, wheel(name, version, files=files))


def test_a_library_with_no_code_for_the_target_fails_and_an_optional_one_warns(index_user, index):
    user = index_user
    publish_code(index, "kernels", {"k/a.so": fatbin("sm_80"), "k/b.so": fatbin("sm_90a")})
    publish_code(index, "xgboost", {"x/libxgboost.so": fatbin("sm_60")})

    def for_card(capability, *options, code=0):
        machine = ["--machine", user.machine(card(capability))]
        return apply(user, "kernels", "xgboost", options=[*machine, *options], code=code)

    reply = for_card("8.6")
    assert results(reply)["code.kernels"] == "passed"
    assert "not run" in detail(reply, "code.kernels")
    assert results(reply)["code.xgboost"] == "skipped"
    assert finding(reply, "code-missing")["severity"] == "warning"
    assert "ran-on-the-gpu" not in {check["stage"] for check in reply["checks"]}

    lack = "`a.so` has sm_80, and the Card 12.0 needs sm_120"
    assert lack in detail(for_card("12.0", code=6), "code.kernels")
    assert results(for_card("12.0", "--allow", "code-missing"))["code.kernels"] == "skipped"
    assert results(user.json("verify", "demo"))["code.kernels"] == "skipped"


def test_ptx_counts_only_if_the_targets_driver_can_compile_it(index_user, index):
    publish_code(index, "kernels", {"k/a.so": fatbin("sm_70", "compute_70")})
    assert "code.kernels" not in results(apply(index_user, "kernels"))

    def verify(driver, code):
        machine = index_user.machine(card("8.6", driver))
        return detail(
            index_user.json("verify", "demo", "--machine", machine, code=code), "code.kernels"
        )

    assert "only PTX for the Card 8.6" in verify("570.26", 0)
    assert "needs a driver for CUDA 12.8; that of the machine is for 12.4" in verify("550.54", 6)
    assert index_user.json("list")["stacks"][0]["status"] != "failed"


def test_what_a_file_holds_is_kept_by_its_hash(index_user, index):
    user = index_user
    publish_code(index, "kernels", {"k/a.so": fatbin("sm_86", "sm_72")})
    reply = apply(user, "kernels", options=["--machine", user.machine(card("8.6"))])
    cache = user.home / "tools/gpu-code/files.json"

    cache.write_text(cache.read_text().replace("[0,72,0]", "[0,70,0]"))
    assert "sm_70" in detail(user.json("verify", "demo"), "code.kernels")
    cache.write_text("damaged")
    assert "sm_72" in detail(user.json("verify", "demo"), "code.kernels")
    (site_of(reply) / "k/a.so").write_bytes(fatbin("sm_90") + bytes(1 << 18))
    assert "has sm_90" in detail(user.json("verify", "demo", code=6), "code.kernels")


def test_a_stack_of_an_earlier_release_is_only_warned_of(index_user, index):
    publish_code(index, "kernels", {"k/a.so": fatbin("sm_60")})
    reply = apply(index_user, "kernels")
    (site_of(reply).parents[3] / ".gpusetup/target.json").unlink()

    with index_user.gpu_added():
        for _ in range(2):
            assert finding(apply(index_user, "kernels"), "code-missing")["severity"] == "warning"


@pytest.fixture
def flash_attention(index_user, index, tmp_path):
    """A project that needs it, with the page of its makers on the test's own server."""
    catalog = tmp_path / "catalog"
    index_user.environment["GPUSETUP_CATALOG"] = makers_at(index.server.url, catalog)
    index.publish("torch", "2.8.0")
    for name in ("ninja", "packaging", "psutil"):
        index.publish(name, "1")
    metadata = "Metadata-Version: 2.2\nName: flash-attn\nVersion: 2.8.3\n"
    files = under("flash_attn-2.8.3", {"PKG-INFO": metadata, "setup.py": "", "a.cu": ""})
    index.add("flash-attn", ("flash_attn-2.8.3.tar.gz", tar(files, "gz")))
    return index_user.recipe(python="3.12", pytorch="2.8", packages="flash-attn")


@pytest.mark.parametrize(("capability", "is_taken"), [("8.6", True), ("12.0", False)])
def test_a_makers_wheel_is_taken_if_it_has_code_for_the_card(
    index_user, index, flash_attention, capability, is_taken
):
    name = "flash_attn-2.8.3+cu12torch2.8cxx11abiTRUE-cp312-cp312-linux_x86_64.whl"
    content = wheel("flash_attn", "2.8.3", files={"flash.so": fatbin("sm_80", "sm_90")})[1]
    index.server.add(f"/Dao-AILab/flash-attention/releases/download/v2.8.3/{name}", content)
    machine = index_user.machine(card(capability))

    index_user.run("lock", flash_attention, "--machine", machine, GPUSETUP_SOURCE="")

    lock = json.loads(flash_attention.with_suffix(".lock").read_text())
    parts = lock["stacks"][0]["parts"]
    files = {file["file"]: file["url"] for file in parts["wheels"]["artifacts"]}
    assert files.get(name, "").startswith(index.server.url) == is_taken
    assert ("toolkit" not in parts) == is_taken
    assert (lock["format"] < 4) == is_taken


def test_where_there_is_no_nvcc_that_is_said_before_any_download(user, tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/gpu/extension", tmp_path / "old")
    (folder / "requirements.txt").write_text("torch==2.0.1\n")
    options = [folder, "--source", "conda-forge", "--machine", user.machine(card("8.6"))]

    error = finding(user.json("apply", *options, code=3), "no-nvcc")

    assert "there is no nvcc of CUDA 11.7" in error["summary"]
    assert not list(user.home.glob("downloads/*"))
    allowed = user.json("plan", *options, "--allow", "no-nvcc")
    assert finding(allowed, "no-nvcc")["severity"] == "warning"
    assert "gcc" not in allowed["stack"]


def test_a_plan_has_nvcc_for_cuda_sources_and_no_library_that_the_wheels_hold(user, tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/gpu/extension", tmp_path / "new")

    def variables(*cards):
        gpus = ", ".join(f"{{compute_capability: {each}}}" for each in cards)
        machine = user.machine(f"os: linux\ndriver: 580.95.05\ngpus: [{gpus}]")
        plan = user.json("plan", folder, "--machine", machine)
        assert not [
            file for file in plan["downloads"] if file["name"].startswith(("cublas", "cus"))
        ]
        return plan["environment"]

    assert variables("8.6", "12.0")["TORCH_CUDA_ARCH_LIST"] == "8.6;12.0+PTX"
    assert variables()["TORCH_CUDA_ARCH_LIST"] == "7.5+PTX"
    (folder / "setup.py").unlink()
    assert variables("8.9")["FORCE_CUDA"] == "1"
    assert "CUDA_HOME" not in variables()


def test_the_catalog_is_compared_with_the_code_in_a_wheel(user, server):
    name, content = wheel("torch", "2.8.0", files={"libtorch_cuda.so": fatbin("sm_70", "sm_80")})
    listing = {"files": [{"filename": name, "url": server.add(f"/{name}", content)}]}
    server.add("/simple/torch/", json.dumps(listing).encode())
    script = REPOSITORY / "maintain/compare_code.py"

    said = user.command(
        ["/usr/bin/python3", script, BINARY, "--index", server.url + "/simple", "torch==2.8"],
        code=1,
    ).stdout

    assert "libtorch_cuda.so: sm_70, sm_80" in said
    assert (
        "! 9.0, 10.0, 10.3, 12.0, 12.1: the catalog says machine-code, and the wheel has none"
        in said
    )
