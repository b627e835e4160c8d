"""The programs of `framework.compile` and `package.NAME.gpu`, on the CPU, with real packages."""

import csv
import re
import subprocess

import pytest
from support.user import REPOSITORY

PROGRAMS = REPOSITORY / "src/verify/programs"
# Packages for pip, and then the arguments of each run that they serve.
FROM_PYPI = {
    "pytorch": (
        ["torch==2.8.0", "torchvision", "torchaudio", "bitsandbytes", "deepspeed", "triton"],
        ["pytorch", "torchvision", "torchaudio", "bitsandbytes", "deepspeed", "triton"],
    ),
    "old-pytorch": (["torch==1.12.1"], ["pytorch"]),
    "tensorflow": (
        ["tensorflow-cpu==2.20.0", "tf-keras", "tensorflow-probability"],
        ["tensorflow", "keras", "tf_keras", "tensorflow_probability"],
    ),
    "addons": (["tensorflow==2.15.1", "tensorflow-addons"], ["tensorflow_addons"]),
    "others": (
        ["jax", "onnxruntime", "numba", "faiss-cpu", "ctranslate2", "paddlepaddle==2.6.2"],
        ["jax", "onnxruntime", "numba.cuda", "faiss", "ctranslate2", "paddle"],
    ),
}
# PyPI has only the sources of these, which take long to build.
FROM_CONDA = {
    "torch_scatter": "pytorch_scatter=*=cpu*",
    "torch_sparse": "pytorch_sparse pytorch=*=cpu*",
    "torch_cluster": "pytorch_cluster pytorch=*=cpu*",
    "torch_spline_conv": "pytorch_spline_conv=*=cpu*",
    "mmcv.ops": "mmcv opencv pytorch=*=cpu*",
    "detectron2": "detectron2=*=cpu*",
    "pytorch3d": "pytorch3d",
    "llama_cpp": "llama-cpp-python llama.cpp=*=cpu*",
}


def arguments(subject, device):
    is_framework = subject in ("pytorch", "tensorflow", "jax")
    return [
        "-B",
        PROGRAMS / ("check_compile.py" if is_framework else "check_kernel.py"),
        subject,
        device,
    ]


def check_both_forms(subject, run):
    """`run` takes Python's arguments, and gives the finished process."""
    on_cpu = run(arguments(subject, "cpu"))
    assert on_cpu.returncode == 0, on_cpu.stdout + on_cpu.stderr
    assert re.search("ran on .*cpu", on_cpu.stdout.splitlines()[-1], re.IGNORECASE)
    # With no card, only a fall-back to the CPU could pass.
    on_gpu = run(arguments(subject, "gpu"))
    assert on_gpu.returncode not in (0, 77), on_gpu.stdout + on_gpu.stderr


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.parametrize("group", FROM_PYPI)
def test_a_program_is_right_with_the_package_from_pypi(builder, group, tmp_path):
    packages, subjects = FROM_PYPI[group]
    builder.run("apply", builder.recipe("forms", packages=packages), "--no-verify")
    python = builder.home / "current/forms/bin/python"

    def run(words):
        environment = builder.environment
        return subprocess.run(
            [python, *words], env=environment, cwd=tmp_path, capture_output=True, text=True
        )

    for subject in subjects:
        check_both_forms(subject, run)
    builder.run("remove", "forms")


@pytest.mark.real
@pytest.mark.slow
@pytest.mark.parametrize("module", FROM_CONDA)
def test_a_program_is_right_with_the_package_from_conda(conda_environment, module, tmp_path):
    python = conda_environment(tmp_path / "environment", *FROM_CONDA[module].split()) / "bin/python"

    def run(words):
        return subprocess.run([python, *words], cwd=tmp_path, capture_output=True, text=True)

    check_both_forms(module, run)


def test_the_catalog_the_program_and_the_gpu_kit_know_the_same_kernels():
    lines = (REPOSITORY / "catalog/packages.tsv").read_text().splitlines()
    rows = csv.DictReader((line for line in lines if line[0] != "#"), delimiter="\t")
    modules = {row["name"]: row["module"] for row in rows if row["kernel"] == "yes"}
    recipes = " ".join(file.read_text() for file in REPOSITORY.glob("tests/gpu/stacks/*.yaml"))

    programs = set(re.findall(r'@kernel_of\("(.*)"\)', (PROGRAMS / "check_kernel.py").read_text()))

    assert set(modules.values()) == programs
    assert {modules.get(word) for word in re.findall(r"[\w-]+", recipes)} >= programs
