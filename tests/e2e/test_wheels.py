"""gpusetup's installer of wheels, with the real pip as its judge."""

import io
import os
import pathlib
import zipfile

import pytest
from support.archives import Program, wheel, zipped
from support.python_stacks import apply, pip, python_says, site_of
from support.user import codes, results

pytestmark = pytest.mark.real


@pytest.fixture
def user(index_user):
    return index_user


EVERYTHING = {
    "alpha.py": "class Tool:\n    def main():\n        print('from the entry point')\n",
    'alpha_data/a, "b".txt': "text",
    "alpha_data/bin/program": Program("#!/bin/sh\necho program\n"),
    "alpha_data/bin/template": "#!/bin/sh\n",
    "alpha-1.0.data/purelib/pure.py": "",
    "alpha-1.0.data/platlib/native/__init__.py": "",
    "alpha-1.0.data/headers/alpha.h": "",
    "alpha-1.0.data/data/share/alpha/notes.txt": "notes",
    "alpha-1.0.data/scripts/in-python": Program("#!python\nprint('from the script')\n"),
    "alpha-1.0.data/scripts/in-sh": Program("#!/bin/sh\necho from sh\n"),
    "alpha-1.0.dist-info/entry_points.txt": (
        "[console_scripts]\r\n# a comment\r\nalpha-tool = alpha:Tool.main [extra]\r\n"
        "[gui_scripts]\r\nalpha-window=alpha:Tool.main\r\n[other]\r\nplugin = alpha\r\n"
    ),
}


def files_of(prefix):
    """Whether each can be run."""
    return {
        str(path.relative_to(prefix)): os.access(path, os.X_OK)
        for path in prefix.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }


def test_every_file_goes_where_pip_puts_it_and_pip_can_take_them_all_away(user, index):
    index.publish("alpha", "1.0", files=EVERYTHING)
    by_pip = pathlib.Path(apply(user, stem="other")["path"], "python")
    bare = files_of(by_pip)
    pip(user, "install", "alpha", stack="other")

    ours = pathlib.Path(apply(user, "alpha")["path"], "python")

    differences = files_of(ours).items() ^ files_of(by_pip).items()
    assert {pathlib.Path(path).name for path, _ in differences} == {
        "REQUESTED",
        "gpusetup-programs",
    }
    for command, said in [
        ("alpha-tool", "from the entry point"),
        ("alpha-window", "from the entry point"),
        ("in-python", "from the script"),
        ("in-sh", "from sh"),
    ]:
        assert user.command([ours / "bin" / command]).stdout.strip() == said
    assert "alpha==1.0" in pip(user, "freeze").split()
    pip(user, "uninstall", "--yes", "alpha")
    assert files_of(ours) == bare


def test_commands_start_from_a_home_with_a_long_and_odd_path(user, index, tmp_path):
    index.publish("alpha", "1.0", files=EVERYTHING)
    apply(user, "alpha")
    user.run("bundle", "demo.yaml", tmp_path / "mirror")
    home = tmp_path / ("Zoë (Doe) & co " + "long" * 20)
    options = ["--home", home, "--mirror", tmp_path / "mirror", "--offline", "--locked"]

    for _ in ("made by micromamba", "linked"):
        reply = apply(user, "alpha", options=options)
        programs = pathlib.Path(reply["path"], "python/bin")
        assert user.command([programs / "alpha-tool"]).stdout == "from the entry point\n"
        assert str(programs.parent) in user.command([programs / "pip", "--version"]).stdout
        user.run("--home", home, "remove", "demo")

    assert not (home / "tools/uv").exists()


class Unseekable(io.BytesIO):
    """A zip file that is written to a pipe has each member's sizes after it."""

    def seek(self, *_):
        raise OSError


def rewritten(content, buffer, method, zip64=False):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for member in old.infolist():
            copy = zipfile.ZipInfo(member.filename)
            copy.compress_type, copy.external_attr = method, member.external_attr
            with new.open(copy, "w", force_zip64=zip64) as file:
                file.write(old.read(member))
    return buffer.getvalue()


def test_every_way_to_write_a_zip_file_gives_the_same_files(user, index):
    def hiding(content):
        """Its first member is in no index, so no other tool would install it."""
        buffer = io.BytesIO(zipped({"hidden.py": ""}).split(b"PK\1\2")[0])
        buffer.seek(0, os.SEEK_END)
        return rewritten(content, buffer, zipfile.ZIP_DEFLATED)

    forms = {
        "deflated": lambda z: rewritten(z, io.BytesIO(), zipfile.ZIP_DEFLATED),
        "piped": lambda z: rewritten(z, Unseekable(), zipfile.ZIP_DEFLATED),
        "pipedwide": lambda z: rewritten(z, Unseekable(), zipfile.ZIP_DEFLATED, zip64=True),
        "wide": lambda z: rewritten(z, io.BytesIO(), zipfile.ZIP_STORED, zip64=True),
        "hiding": hiding,
    }

    for name, form in forms.items():
        files = {f"{name}_files/é": "text" * 99, f"{name}_files/run": Program("")}
        file, content = wheel(name, "1.0", files=files)
        index.add(name, (file, form(content)))

    site = site_of(apply(user, *forms))

    for name in forms:
        assert files_of(site / f"{name}_files") == {"é": False, "run": True}, name
        assert (site / f"{name}_files/é").read_text() == "text" * 99
    assert not (site / "hidden.py").exists()


def test_a_malformed_wheel_is_refused_and_writes_nothing_elsewhere(user, index):
    first = apply(user)
    for files, code, finding in [
        ({"../outside.py": ""}, 4, "unsafe-archive"),
        ({"bad-1.0.data/elsewhere/a": ""}, 5, "install-failed"),
        (
            {"bad-1.0.dist-info/entry_points.txt": "[console_scripts]\n../a=b:c"},
            5,
            "install-failed",
        ),
        ({"bad-1.0.dist-info/entry_points.txt": "[console_scripts]\na=b:c()"}, 5, "install-failed"),
    ]:
        index.publish("bad", "1.0", files=files)

        assert codes(apply(user, "bad", code=code)) == [finding]

    assert user.json("env", "demo")["path"] == first["path"]
    assert not list(user.folder.rglob("outside.py"))


def test_the_later_of_two_wheels_wins_a_path_and_neither_is_changed_in_the_store(user, index):
    for name in ("alpha", "beta"):
        index.publish(name, "1.0", files={"common/who.txt": name})

    both = apply(user, "beta", "alpha")
    alone = apply(user, "alpha", stem="other")

    assert (site_of(both) / "common/who.txt").read_text() == "beta"
    assert (site_of(alone) / "common/who.txt").read_text() == "alpha"
    assert results(user.json("verify", "demo"))["packages"] == "passed"


def test_a_wheel_takes_the_place_of_condas_package_in_that_stack_alone(user, index):
    index.publish("setuptools", "1.0")
    apply(user, stem="other")

    reply = apply(user, "setuptools")

    code = "import setuptools; print(getattr(setuptools, 'VERSION', 'conda'))"
    assert (python_says(user, code), python_says(user, code, "other")) == ("1.0", "conda")
    assert not list(site_of(reply).glob("distutils-precedence.pth"))
    assert {user.json("verify", name)["status"] for name in ("demo", "other")} == {"verified"}
