"""Three of the projects of `./dev bench projects`, from conda-forge and PyPI."""

import shutil

import pytest
from support.projects import makers_at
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
