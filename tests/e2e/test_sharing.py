"""Stacks share one copy of Python and of each wheel, and cannot harm each other unnoticed."""

import os
import pathlib

import pytest
from support.archives import noise, record_hash
from support.python_stacks import apply, pip, python_says, site_of
from support.user import codes, detail

pytestmark = pytest.mark.real


@pytest.fixture
def user(index_user):
    return index_user


@pytest.fixture
def sites(user, index):
    """Of two stacks with the same package."""
    index.publish("alpha", "1.0", "2.0", files={"alpha_data/large": noise(100_000)})
    return [site_of(apply(user, "alpha==1.0", stem=name)) for name in ("demo", "other")]


def inode(file):
    return file.stat().st_ino


def edit_keeping_its_date(file):
    before = file.stat()
    with file.open("r+b") as content:
        content.write(b"#" if content.read(1) != b"#" else b" ")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_stacks_and_generations_link_to_the_same_files_and_need_no_micromamba(user, index, sites):
    index.publish("beta", "1.0")
    third = apply(user, "alpha==1.0", "beta")

    for path in ("alpha_data/large", "../os.py", "pip/__init__.py"):
        assert len({inode(site / path) for site in [*sites, site_of(third)]}) == 1
    assert "micromamba create" not in max(user.home.glob("logs/apply-*")).read_text()


def test_a_linked_python_names_no_other_generation(user, sites):
    reply = apply(user, env={"A": "1"})
    prefix = pathlib.Path(reply["path"], "python")

    own = [path for path in prefix.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    for path in (path for path in own if path.name != "gpusetup-files"):
        content = path.read_bytes()
        assert content.count(b"/gpusetup/stacks/") == content.count(bytes(prefix)), path
    in_library = "import ssl; print(ssl.get_default_verify_paths().openssl_cafile)"
    assert python_says(user, in_library) == f"{prefix}/ssl/cert.pem"
    assert str(prefix) in pip(user, "--version")


def test_pip_changes_only_the_stack_that_it_runs_in(user, index, sites):
    index.publish("wheel", "99.0")

    pip(user, "install", "alpha==2.0", "wheel==99.0")
    pip(user, "uninstall", "--yes", "setuptools")

    assert python_says(user, "import alpha; print(alpha.VERSION)") == "2.0"
    assert python_says(user, "import alpha, setuptools; print(alpha.VERSION)", "other") == "1.0"
    assert user.json("verify", "other")["status"] == "verified"


@pytest.mark.parametrize("edit", [lambda file: file.write_text("#"), edit_keeping_its_date])
def test_an_edit_of_a_wheels_file_is_found_in_every_stack_and_repaired_in_all(user, sites, edit):
    intact = inode(sites[0] / "alpha_data/large")
    edit(sites[0] / "alpha.py")
    edited = (sites[0] / "alpha.py").read_text()
    for name in ("demo", "other"):
        assert "alpha.py has changed" in detail(user.json("verify", name, code=6), "packages")

    assert "files-kept" in codes(apply(user, "alpha==1.0", options=["--offline"]))

    for name in ("demo", "other"):
        assert user.json("verify", name)["status"] == "verified"
    assert inode(sites[0] / "alpha.py") == inode(sites[1] / "alpha.py")
    assert {file.read_text() for file in user.home.glob("kept/**/alpha.py")} == {edited}
    assert inode(site_of(apply(user, "alpha==1.0", env={"A": "1"})) / "alpha_data/large") == intact


def test_an_edit_does_not_reach_a_stack_that_is_made_afterwards(user, sites):
    user.run("remove", "other")
    original = (sites[0] / "../this.py").read_text()
    for path in ("alpha.py", "../this.py"):
        (sites[0] / path).write_text("#")

    site = site_of(apply(user, "alpha==1.0", stem="other"))

    assert python_says(user, "import alpha; print(alpha.VERSION)", "other") == "1.0"
    assert (site / "../this.py").read_text() == original


def test_an_edit_of_python_itself_is_found_in_every_stack_and_repaired(user, sites):
    edit_keeping_its_date(sites[0] / "../this.py")
    edited = (sites[0] / "../this.py").read_text()

    for name in ("demo", "other"):
        assert "this.py has changed" in detail(user.json("verify", name, code=6), "packages")
        assert "stack-rebuilt" in codes(apply(user, "alpha==1.0", stem=name))
        assert user.json("verify", name)["status"] == "verified"
    assert {file.read_text() for file in user.home.glob("kept/**/this.py")} == {edited}


def test_without_its_downloads_a_home_still_builds_and_repairs(user, server, sites, tmp_path):
    user.run("bundle", "demo.yaml", tmp_path / "mirror")
    home = tmp_path / "home"
    user.environment["GPUSETUP_HOME"] = str(home)
    del user.environment["GPUSETUP_MIRROR"]
    from_mirror = ["--offline", "--mirror", tmp_path / "mirror"]
    site = site_of(apply(user, "alpha==1.0", options=from_mirror))
    user.run("gc")
    assert list(home.glob("downloads/*/alpha*"))

    assert user.json("gc", "--downloads")["freed"] >= 100_000

    assert not list(home.glob("downloads/*/alpha*"))
    server.requests.clear()
    (site / "alpha.py").unlink()
    os.utime(site / "alpha_data/large")
    assert apply(user, "alpha==1.0", options=["--offline"])["status"] == "verified"
    (user.folder / "demo.lock").unlink()
    site = site_of(apply(user, "alpha==1.0", env={"A": "1"}, options=["--offline"]))
    (site / "../this.py").write_text("#")
    site = site_of(apply(user, "alpha==1.0", env={"A": "1"}, options=["--offline"]))
    assert server.requests == []

    (site / "alpha.py").write_text("#")
    assert apply(user, "alpha==1.0", env={"A": "1"})["status"] == "verified"
    assert python_says(user, "import alpha; print(alpha.VERSION)") == "1.0"
    (site / "alpha.py").write_text("#")
    user.run("gc", "--downloads")
    assert list(home.glob("downloads/*/alpha*")), "the only intact copy was deleted"

    user.run("remove", "demo")
    user.run("gc")
    assert not [*home.glob("store/*"), *home.glob("current/*")]


@pytest.mark.parametrize("listed", ["right", "wrong", "missing"])
def test_a_large_file_is_checked_whatever_its_wheel_says_of_it(user, index, listed):
    content = noise(7_000_001)
    said = record_hash(content if listed == "right" else b"")
    record = "" if listed == "missing" else f"alpha_large,{said},{len(content)}\n"
    index.publish(
        "alpha", "1.0", files={"alpha_large": content, "alpha-1.0.dist-info/RECORD": record}
    )
    site = site_of(apply(user, "alpha==1.0"))

    assert (site / "alpha_large").read_bytes() == content
    expected = said if listed == "wrong" else record_hash(content)
    assert f"alpha_large,{expected}," in (site / "alpha-1.0.dist-info/RECORD").read_text()
    assert user.json("verify", "demo")["status"] == "verified"

    edit_keeping_its_date(site / "alpha_large")
    assert "alpha_large has changed" in detail(user.json("verify", "demo", code=6), "packages")
    assert apply(user, "alpha==1.0", options=["--offline"])["status"] == "verified"
    assert (site / "alpha_large").read_bytes() == content
