"""The checks that need no compiler: each passes, and each can fail. The GPUs are stand-ins."""

import pathlib
import re

import pytest
from support.archives import under
from support.user import codes, detail, results, snapshot
from support.vendors import library, shared_object

COMPUTING = ("ptx", "cublas", "cudnn")


@pytest.fixture
def stack(user, nvidia):
    nvidia.add_cuda12()
    nvidia.add_cudnn_release("9.27.0.42", under("lib", library("cudnn", "9", "9.27.0", 92700)))
    user.add_gpu(count=2)
    user.add_driver_library()
    user.environment["FAKE_GPU"] = "working,working"
    recipe = user.recipe(cuda="12.9.1", cudnn="9.27", components="cudart")
    return user.json("apply", recipe, "--strict")


def failures(reply):
    return {name for name, result in results(reply).items() if result == "failed"}


def test_a_kernel_cublas_and_cudnn_are_proven_on_every_gpu(stack):
    assert stack["status"] == "verified"
    for name in COMPUTING:
        assert detail(stack, name).endswith("right on 2 GPUs")
    assert detail(stack, "gpus") == "CUDA sees Stand-in 0, Stand-in 1"
    assert len(re.findall(r"\d GB/s there and [\d.]+ back", detail(stack, "runtime"))) == 2


def test_one_wrong_number_on_the_second_gpu_fails_each_check_that_computes(user, stack):
    reply = user.json("verify", "demo", code=6, FAKE_GPU="working,miscounting")

    assert failures(reply) == set(COMPUTING)
    for name in COMPUTING:
        assert "GPU 1: wrong answer" in detail(reply, name)
        assert "GPU 0" not in detail(reply, name)


def test_a_copy_that_changes_a_bit_fails(user, stack):
    reply = user.json("verify", "demo", code=6, FAKE_GPU="faulty,working")

    assert "GPU 0: it gave back other bytes" in detail(reply, "runtime")


def test_a_hang_fails_its_check_and_the_others_still_run(user, stack):
    reply = user.json("verify", "demo", "--time-limit", "5", code=6, FAKE_GPU="working,hanging")

    assert failures(reply) == {"cublas"}
    assert "time limit" in detail(reply, "cublas")
    assert results(reply)["cudnn"] == "passed"


def test_a_crash_fails_its_check_and_the_others_still_run(user, stack):
    reply = user.json("verify", "demo", code=6, FAKE_GPU="crashing,working")

    assert failures(reply) == {"gpus", "runtime", *COMPUTING}
    assert "signal 6" in detail(reply, "ptx")
    assert results(reply)["libraries"] == "passed"


def test_a_gpu_that_cuda_does_not_see_keeps_the_stack_from_being_verified(user, stack):
    lost = user.json("verify", "demo", code=6, FAKE_GPU="working")
    hidden = user.json("verify", "demo", FAKE_GPU="working", CUDA_VISIBLE_DEVICES="0")

    assert failures(lost) == {"gpus"}
    assert hidden["status"] == "partly-verified"
    assert "1 of 2 GPUs: CUDA_VISIBLE_DEVICES" in detail(hidden, "gpus")


def test_a_missing_driver_library_is_named(user, stack):
    reply = user.json("verify", "demo", code=6, LD_LIBRARY_PATH="")

    assert "libcuda.so.1" in detail(reply, "ptx")
    assert "driver-library-missing" in codes(reply)


@pytest.mark.parametrize(
    ("file", "version", "seen"),
    [
        ("libcudart.so.12.9.79", 12040, "libcudart.so.12 is version 12.4, not 12.9"),
        ("libcublas.so.12.9.1.4", 12040, "libcublas.so.12 is version 12.4, not 12.9"),
        ("libcudnn.so.9.27.0", 90100, "libcudnn.so.9 is version 9.1.0, not 9.27.0"),
    ],
)
def test_a_library_of_another_version_fails(user, stack, file, version, seen):
    path = pathlib.Path(stack["path"], "cuda/lib64", file)
    path.unlink()
    path.write_bytes(shared_object(version))

    assert seen in detail(user.json("verify", "demo", code=6), "libraries")


@pytest.mark.parametrize(
    ("check", "file"),
    [("runtime", "libcudart.so.12"), ("cublas", "libcublas.so.12"), ("cudnn", "libcudnn.so.9")],
)
def test_a_library_from_outside_the_stack_is_named(user, stack, check, file):
    intruder = user.folder / "driver" / file
    intruder.write_bytes(pathlib.Path(stack["path"], "cuda/lib64", file).read_bytes())
    user.run("verify", "demo")

    pathlib.Path(stack["path"], "cuda/lib64", file).unlink()

    reply = user.json("verify", "demo", code=6)
    for name in ("libraries", check):
        assert f"from outside the stack: {intruder}" in detail(reply, name)


def test_a_library_that_nothing_asked_for_by_name_is_an_intruder_too(user, stack):
    part = user.folder / "libcudnn_ops.so.8"
    part.write_bytes(shared_object(8907))

    reply = user.json("verify", "demo", code=6, LD_PRELOAD=str(part))

    assert f"from outside the stack: {part}" in detail(reply, "cudnn")


def test_with_no_name_the_environment_is_checked_and_nothing_is_written(user, stack):
    before = snapshot(user.folder)
    found = {"LD_LIBRARY_PATH": f"{user.folder}/driver:{stack['path']}/cuda/lib64"}

    reply = user.json("verify", "--strict", **found)

    assert (reply["name"], reply["path"], reply["status"]) == (None, None, "verified")
    assert reply["stack"] == {"driver": "580.95.05", "cuda": "12.9", "cudnn": "9.27.0"}
    assert set(results(reply)) >= {"libraries", "gpus", "runtime", *COMPUTING}
    wrong = user.json("verify", code=6, FAKE_GPU="miscounting,working", **found)
    assert failures(wrong) == set(COMPUTING)
    assert snapshot(user.folder) == before


def test_with_no_name_libraries_are_found_in_cuda_home_and_in_wheels(user, stack, tmp_path):
    (tmp_path / "root").mkdir()
    wheel = tmp_path / "packages/nvidia/cudnn/lib"
    wheel.mkdir(parents=True)
    (wheel / "libcudnn.so.8").write_bytes(shared_object(8907))
    bare = {"GPUSETUP_SYSROOT": str(tmp_path / "root"), "PYTHONPATH": str(tmp_path / "packages")}

    with_wheel = user.json("verify", **bare)
    with_toolkit = user.json("verify", CUDA_HOME=f"{stack['path']}/cuda", **bare)

    assert with_wheel["stack"]["cudnn"] == "8.9.7"
    assert detail(with_wheel, "cublas") == "this environment has no cudart"
    assert with_toolkit["stack"]["cudnn"] == "9.27.0"
