"""The `python` that follows a stack's current generation, and Jupyter's kernel."""

import json
import pathlib
import subprocess

import pytest
from support.python_stacks import apply, delete_generation
from support.user import codes, finding, tool_recipe

pytestmark = pytest.mark.real


@pytest.fixture
def user(index_user):
    return index_user


WHERE = "import os, sys; print(sys.base_prefix, os.environ['WORD'])"
# Says where it runs, waits for a line, and has a child say the same.
JOB = f"""import subprocess, sys
{WHERE}; sys.stdout.flush(); input()
subprocess.run([sys.executable, "-c", {WHERE!r}])"""


def where(reply, word):
    return f"{reply['path']}/python {word}\n"


def test_it_follows_every_change_and_needs_no_variables(user, tmp_path):
    first = apply(user, env={"WORD": "one"})
    python = first["python"]
    script = tmp_path / "script"
    script.write_text(f"#!{python}\n{WHERE}\n")
    script.chmod(0o755)

    def as_cron():
        return subprocess.check_output([script], env={}, cwd="/", text=True)

    assert as_cron() == where(first, "one")
    second = apply(user, env={"WORD": "two"})
    assert as_cron() == where(second, "two")
    user.run("rollback", "demo")
    assert as_cron() == where(first, "one")
    listed = next(each for each in user.json("list")["stacks"] if each["name"] == "demo")
    assert second["python"] == listed["python"] == user.json("env", "demo")["python"] == python
    user.run("remove", "demo")
    assert not pathlib.Path(python).parents[1].exists()


def test_it_behaves_as_run_does(user):
    python = apply(user, env={"WORD": "one"})["python"]
    apply(user, stem="other", env={"OF_OTHER": "1"})
    code = "import os, sys; print(sorted(os.environ.items()), sys.orig_argv); sys.exit(7)"
    inside_other = ["run", "other", "--"]

    ours = user.run(*inside_other, python, "-c", code, "--json", "a b", code=7)

    run = user.command_line(["run", "demo", "--", "python", "-c", code, "--json", "a b"])
    assert ours.stdout == user.run(*inside_other, *run, code=7).stdout
    assert user.command([python, "--version"]).stdout.startswith("Python 3.12")


def test_a_stack_with_no_python_has_none(user):
    python = pathlib.Path(apply(user)["python"])

    reply = user.json("apply", tool_recipe(user, "word"))

    assert (reply["python"], reply["toolkit"], python.exists()) == (None, None, False)


def test_a_broken_one_is_made_again(user):
    python = pathlib.Path(apply(user)["python"])
    python.unlink()
    python.write_text("")

    apply(user)

    assert user.command([python, "-c", "print(1)"]).stdout == "1\n"


@pytest.mark.parametrize("kind", ["stack", "--symlinks", "--copies"])
def test_a_job_keeps_its_generation_and_a_venv_moves_on(user, index, tmp_path, kind):
    index.publish("alpha", "1.0", "2.0")
    first = apply(user, "alpha==1.0", env={"WORD": "one"})
    python = first["python"]
    if kind != "stack":
        venv = ["-m", "venv", "--system-site-packages", "--without-pip", kind, tmp_path / "venv"]
        user.command([python, *venv])
        python = tmp_path / "venv/bin/python"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen([python, "-c", JOB], env=user.environment, **pipes) as job:
        assert job.stdout.readline() == where(first, "one")
        second = apply(user, "alpha==2.0", env={"WORD": "two"})
        assert user.command([python, "-c", WHERE]).stdout == where(second, "two")
        assert job.communicate("\n")[0] == where(first, "one")

    delete_generation(first)
    said = user.command([python, "-c", "import alpha, sys; print(alpha.VERSION, sys.prefix)"])
    prefix = f"{second['path']}/python" if kind == "stack" else tmp_path / "venv"
    assert (said.stdout, said.stderr) == (f"2.0 {prefix}\n", "")


def test_a_running_job_is_spared_by_remove(user):
    reply = apply(user, env={"WORD": "one"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    with subprocess.Popen([reply["python"], "-c", JOB], **pipes) as job:
        job.stdout.readline()
        assert "in-use" in codes(user.json("remove", "demo"))
        assert job.communicate("\n")[0] == where(reply, "one")


def test_a_venv_keeps_its_own_packages_and_says_when_python_has_moved_on(user, index, tmp_path):
    index.publish("mine", "1.0")
    first = apply(user)
    user.run("run", "demo", "--", "python", "-m", "venv", tmp_path / "venv")
    user.command([tmp_path / "venv/bin/pip", "install", "mine"])
    apply(user, env={"A": "1"})
    delete_generation(first)

    activated = f". {tmp_path}/venv/bin/activate; python -c 'import mine; print(mine.__file__)'"
    assert user.command(["sh", "-c", activated]).stdout.startswith(str(tmp_path))

    apply(user, python="3.11")
    assert "[venv-outdated]" in user.command(["sh", "-c", activated], code=125).stderr


def test_the_real_jupyter_runs_a_notebook_in_the_current_generation(
    user, cache, conda_environment, online, tmp_path
):
    jupyter = conda_environment(cache / "jupyter", "nbclient", "python=3.12") / "bin/jupyter"
    user.environment.pop("PIP_INDEX_URL")
    user.environment |= online
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}}
    file = tmp_path / "notebook.ipynb"
    file.write_text(json.dumps(notebook | {"cells": [cell | {"source": WHERE}]}))

    def execute():
        user.command([jupyter, "execute", "--inplace", "--kernel_name=demo", file])
        return "".join(json.loads(file.read_text())["cells"][0]["outputs"][0]["text"])

    first = apply(user, env={"WORD": "one"})
    assert codes(user.json("kernel", "demo", "--offline", code=4)) == ["no-kernel"]
    assert user.json("kernel", "demo")["kernel"] == "demo"
    assert execute() == where(first, "one")

    second = apply(user, env={"WORD": "two"})
    delete_generation(first)
    assert execute() == where(second, "two")
    assert not user.json("kernel", "demo")["changed"]

    user.run("remove", "demo")
    assert "demo" not in user.command([jupyter, "kernelspec", "list"]).stdout


def test_a_kernel_takes_no_others_place_and_its_loss_of_ipykernel_is_told(user, index, tmp_path):
    index.publish("ipykernel", "1.0")
    theirs = tmp_path / "kernels/demo/kernel.json"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("{}")
    apply(user, "ipykernel")

    made = user.json("kernel", "demo", JUPYTER_DATA_DIR=str(tmp_path))

    assert made["path"] == str(tmp_path / "kernels/gpusetup-demo")
    assert "gpusetup kernel demo" in finding(apply(user), "kernel-broken")["remedy"]
    user.run("remove", "demo")
    assert list(tmp_path.glob("kernels/*/*")) == [theirs]
