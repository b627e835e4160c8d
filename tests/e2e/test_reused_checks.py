"""A change runs only the checks whose inputs have changed."""

import pathlib

import pytest
from support.python_stacks import apply
from support.user import detail, results


def ran(reply):
    return {
        check["name"]
        for check in reply["checks"]
        if check["result"] != "skipped" and not check.get("reused")
    }


@pytest.fixture
def toolkit(user, nvidia):
    """Applies a recipe with nvcc and a sample of the user's, and more keys."""
    nvidia.add_cuda12()
    for path in ("Common/helper_cuda.h", "Samples/0_Group/first/first.cu"):
        (user.folder / "samples" / path).parent.mkdir(parents=True)
        (user.folder / "samples" / path).write_text("//run: echo Result = PASS\n")
    keys = {"cuda": "12.9.1", "components": "nvcc", "samples": "first", "samples_path": "samples"}
    return lambda code=0, **more: user.json("apply", user.recipe(**keys, **more), code=code)


def test_a_change_keeps_the_samples_and_no_change_runs_every_check(user, toolkit):
    first = toolkit()
    assert ran(first) >= {"files", "libraries", "kernel.build", "sample.first.build"}

    for number in "12":
        changed = toolkit(env={"A": number})
        assert (ran(changed), results(changed)) == ({"packages"}, results(first))

    user.run("gc")
    sample = pathlib.Path(detail(changed, "sample.first.build"))
    assert (sample.is_file(), sample.is_relative_to(changed["path"])) == (True, True)
    assert changed["status"] == first["status"]
    assert ran(toolkit(env={"A": "2"})) == ran(user.json("verify", "demo")) == ran(first)


def test_each_input_of_a_check_makes_it_run_again(user, toolkit):
    sample = detail(toolkit(), "sample.first.build")

    pathlib.Path(sample).unlink()
    assert ran(toolkit(env={"A": "1"})) == {"packages", "kernel.build", "sample.first.build"}
    (user.folder / "samples/Common/helper_cuda.h").write_text("// changed")
    assert "sample.first.build" in ran(toolkit(env={"A": "2"}))
    assert "sample.first.build" in ran(toolkit(env={"NVCC_APPEND_FLAGS": "-g"}))
    with user.gpu_added():
        assert results(toolkit(code=6, env={"A": "3"}))["gpus"] == "failed"


def test_nothing_is_taken_from_a_generation_that_failed(user, toolkit):
    first = toolkit()
    pathlib.Path(first["path"], "cuda/bin/nvcc").unlink()
    user.run("verify", "demo", code=6)

    assert ran(toolkit(env={"A": "1"})) == ran(first)


@pytest.mark.real
def test_a_framework_is_checked_again_for_what_it_requires_or_tries_to_import(
    index_user, index, online
):
    user = index_user
    user.environment |= {"PIP_INDEX_URL": "", "PIP_EXTRA_INDEX_URL": index.url} | online
    user.environment = {name: value for name, value in user.environment.items() if value}
    # JAX does not require colorama, but uses it if it is there.
    index.publish("colorama", "99.0", files={"colorama.py": "raise SystemExit('broken')"})
    jax = {"jax": "0.4.38", "device": "cpu"}
    assert ran(apply(user, **jax)) == {"packages", "python", "framework.import"}

    assert ran(apply(user, "einops", **jax)) == {"packages"}
    assert ran(apply(user, "opt-einsum==3.3.0", **jax)) == {"packages", "framework.import"}
    broken = apply(user, "opt-einsum==3.3.0", "colorama==99.0", code=6, **jax)
    assert "broken" in detail(broken, "framework.import")
