"""Three of the projects of `./dev bench projects`, from conda-forge and PyPI."""

import shutil

import pytest
from support.projects import makers_at
from support.python_stacks import python_says
from support.servers import dead_port
from support.user import REPOSITORY, results


@pytest.mark.real
@pytest.mark.parametrize(
    ("name", "year"), [("keras-yolo", "2018"), ("flax-model", "2024"), ("keras-jax", "2025")]
)
def test_a_project_of_its_year_runs_unchanged(python_user, tmp_path, name, year):
    folder = shutil.copytree(REPOSITORY / "tests/projects" / name, tmp_path / name)
    with dead_port(listening=False) as closed:
        catalog = makers_at(closed, tmp_path / "catalog")
        reply = python_user.json("apply", folder, GPUSETUP_CATALOG=catalog)

    assert reply["as_of"].startswith(year)
    assert results(reply)["framework.import"] == "passed"
    python_user.run("run", name, "--", "python", folder / "compute.py")
    python_user.run("remove", name)


@pytest.mark.real
@pytest.mark.slow
def test_packages_with_no_framework_get_cuda_and_load_the_stacks_own(python_user, tmp_path):
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/requirements.txt").write_text("cupy-cuda12x\nnumba-cuda\nctranslate2\n")

    checks = results(python_user.json("apply", tmp_path / "kernels"))

    for name in ("cupy-cuda12x", "numba-cuda", "ctranslate2"):
        assert checks[f"package.{name}.import"] == "passed"
    where = "from cuda.pathfinder import *; print(load_nvidia_dynamic_lib('cublas').found_via)"
    assert python_says(python_user, where, "kernels") == "site-packages"
    python_user.run("remove", "kernels")
