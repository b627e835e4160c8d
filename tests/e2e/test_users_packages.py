"""What the user installs by hand goes with the stack from one generation to the next."""

import shlex

import pytest
from support.archives import wheel
from support.python_stacks import apply, delete_generation, pip, python_says, site_of
from support.user import codes, finding

pytestmark = pytest.mark.real


@pytest.fixture
def user(index_user):
    return index_user


@pytest.fixture
def project(tmp_path):
    """The index has an unrelated package of its name."""
    folder = tmp_path / "my project"
    folder.mkdir()
    points = {"console_scripts": ["lab = lab:main"]}
    (folder / "setup.py").write_text(
        "from setuptools import setup\n"
        f"setup(name='lab', version='1.0', py_modules=['lab'], entry_points={points})"
    )
    (folder / "lab.py").write_text("import sys\ndef main(): print(sys.prefix)\n")
    return folder


def compiled_wheel(name, tag, requires=()):
    files = {f"{name}-1.0.dist-info/WHEEL": f"Wheel-Version: 1.0\nTag: {tag}\n"}
    file, content = wheel(name, "1.0", requires, files)
    return file.replace("py3-none-any", tag), content


def test_packages_projects_and_loose_files_outlive_their_generation(user, index, project):
    for name in ("alpha", "mine", "lab"):
        index.publish(name, "1.0")
    first = apply(user, "alpha")
    pip(user, "install", "--no-build-isolation", "mine", "-e", project)
    (site_of(first) / "loose").mkdir()
    (site_of(first) / "loose/__init__.py").write_text("")
    python_says(user, "import alpha")

    for number in "12":
        reply = apply(user, env={"A": number})
        assert codes(reply) == []
    delete_generation(first)

    assert python_says(user, "import lab, loose, mine; print(lab.__file__)") == f"{project}/lab.py"
    assert user.run("run", "demo", "--", "lab").stdout.strip() == f"{reply['path']}/python"
    assert not list(site_of(reply).glob("alpha*"))
    assert user.json("verify", "demo")["status"] == "verified"
    pip(user, "uninstall", "--yes", "lab", "mine")
    site = site_of(apply(user))
    assert not [*site.glob("*mine*"), *site.glob("*lab*"), *site.glob("../../../bin/lab")]


def test_an_old_editable_install_is_carried_too(user, project):
    apply(user, python="3.7")
    pip(user, "install", "-e", project)
    assert list(site_of(user.json("env", "demo")).glob("lab.egg-link"))

    reply = apply(user, python="3.7", env={"A": "1"})

    assert codes(reply) == []
    assert user.run("run", "demo", "--", "lab").stdout.strip() == f"{reply['path']}/python"


def test_the_users_version_stands_until_the_recipe_changes_its_own(user, index):
    index.publish("alpha", "1.0", "2.0", "3.0")
    apply(user, "alpha==1.0")
    pip(user, "install", "alpha==2.0")
    version = "import alpha; print(alpha.VERSION)"

    kept = apply(user, "alpha==1.0", env={"A": "1"})
    assert (python_says(user, version), len(list(site_of(kept).glob("alpha-*")))) == ("2.0", 1)

    left = finding(apply(user, "alpha==3.0"), "packages-left-behind")
    assert python_says(user, version) == "3.0"
    assert "the recipe now brings version 3.0" in left["cause"]
    assert "alpha==2.0" in left["remedy"]


def test_a_project_is_never_taken_for_the_indexs_package_of_its_name(user, index, project):
    index.publish("lab", "1.0")
    apply(user)
    pip(user, "install", "--no-build-isolation", "-e", project)

    remedy = finding(apply(user, "lab"), "packages-left-behind")["remedy"]

    assert "==" not in remedy
    user.run(*shlex.split(remedy.splitlines()[-1])[1:], PIP_NO_BUILD_ISOLATION="0")
    assert python_says(user, "import lab; print(lab.__file__)") == f"{project}/lab.py"
    apply(user, "lab", env={"A": "1"})
    assert python_says(user, "import lab; print(lab.__file__)") == f"{project}/lab.py"


def test_with_another_python_only_what_runs_on_it_is_carried(user, index, project, tmp_path):
    index.add("stable", compiled_wheel("stable", "cp36-abi3-linux_x86_64"))
    index.add("exact", compiled_wheel("exact", "cp312-cp312-linux_x86_64"))
    index.publish("pure", "1.0", requires=["exact"])
    file, content = compiled_wheel("built", "cp312-cp312-linux_x86_64")
    (tmp_path / file).write_bytes(content)
    apply(user)
    pip(user, "install", "--no-build-isolation", "stable", "pure", tmp_path / file, "-e", project)

    reply = apply(user, python="3.11")

    assert finding(reply, "packages-left-behind")["remedy"].splitlines()[2:] == [
        f"  - built @ {(tmp_path / file).as_uri()}",
        "  - exact==1.0",
    ]
    assert "pure 1.0 requires exact" in finding(reply, "packages-conflict")["cause"]
    python_says(user, "import pure, stable")
    assert user.run("run", "demo", "--", "lab").stdout.strip() == f"{reply['path']}/python"


def test_what_is_compiled_for_one_release_of_a_framework_is_not_given_another(user, index, offline):
    index.publish("first", "1.0")
    apply(user, "first")  # Fetches Python and uv.
    user.environment |= offline | {name.upper(): value for name, value in offline.items()}
    index.publish("torch", "2.8.0", "2.9.0")
    index.publish("numpy", "2.0")
    index.publish("pure", "1.0", requires=["torch"])
    index.add("kernels", compiled_wheel("kernels", "cp312-cp312-linux_x86_64", ["torch"]))
    apply(user, pytorch="2.8+cu128", options=["--no-verify"])
    pip(user, "install", "pure", "kernels")

    reply = apply(user, pytorch="2.9+cu128", options=["--no-verify"])

    left = finding(reply, "packages-left-behind")
    assert left["cause"].splitlines()[:-1] == ["kernels: it is compiled for torch 2.8.0"]
    assert not (site_of(reply) / "kernels.py").exists()
    python_says(user, "import pure")


def test_a_rollback_names_what_was_installed_since(user, index):
    for name in ("early", "late"):
        index.publish(name, "1.0")
    apply(user)
    pip(user, "install", "early")
    apply(user, env={"A": "1"})
    pip(user, "install", "late")

    remedy = finding(user.json("rollback", "demo"), "packages-left-behind")["remedy"]

    assert ("late==1.0" in remedy, "early" in remedy) == (True, False)
