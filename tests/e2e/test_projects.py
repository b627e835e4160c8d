"""Projects installed with the real Python, uv, pip, micromamba and git, from loopback servers."""

import json
import pathlib
import shutil

import pytest
from support.archives import sha256, tar, under, wheel
from support.projects import RTX_3080, RTX_5090, commit, makers_at, write_files
from support.python_stacks import python_says, site_of
from support.servers import FileServer, dead_port
from support.user import codes, finding, results
from support.vendors import Channel, Index, compiled

PYTHON = {".python-version": "3.12\n"}
SETUP = "from setuptools import setup\nsetup(name={0!r}, version='1', py_modules=[{0!r}], {1})\n"


@pytest.fixture
def demo(index_user, index, tmp_path):
    """Writes a project whose stack is `demo`. The makers' indexes are on the test's own server."""
    index_user.environment["GPUSETUP_CATALOG"] = makers_at(index.server.url, tmp_path / "catalog")
    return lambda files: write_files(tmp_path / "demo", PYTHON | files)


def versions_in(user, *modules):
    code = f"import {', '.join(modules)}; print({', '.join(f'{m}.VERSION' for m in modules)})"
    return python_says(user, code).split()


def apply(user, folder, *options, code=0, **variables):
    return user.json("apply", folder, "--no-verify", *options, code=code, **variables)


def publish_dated(index, project, dates, requires=()):
    index.add(
        project, *(wheel(project, version, requires) for version in dates), dates=dates.values()
    )


def test_a_cloned_project_is_installed_editable_and_is_a_place_to_work(index_user, index, demo):
    user = index_user
    for name in ("left", "right", "more"):
        index.publish(name, "1", "2")
    folder = demo(
        {
            "requirements.txt": "left\n-c limits.txt\nabsent; sys_platform == 'win32'\n",
            "limits.txt": "left<2\n",
            "setup.py": SETUP.format("app", "install_requires=['right']"),
            "app.py": "VERSION = 'cloned'",
            "notes/empty": "",
        }
    )
    first = user.json("apply", folder)
    (folder / "app.py").write_text("VERSION = 'edited'")

    assert first["status"] == "verified"
    assert versions_in(user, "left", "right", "app") == ["1", "2", "edited"]
    index.server.requests.clear()
    assert not user.json("apply", "demo")["changed"]
    assert index.server.requests == []

    def in_folder(place, command):
        return user.command(
            ["sh", "-c", f'cd "$0" && "$@" {command}', place, *user.command_line([])]
        )

    assert in_folder(folder / "notes", "run -- python -m app").returncode == 0
    assert "kept what you installed" not in in_folder(folder, "add more").stderr
    assert (folder / "gpusetup.yaml").read_text() == "project: .\npackages:\n  - more\n"
    assert versions_in(user, "left", "more", "app") == ["1", "2", "edited"]
    user.run("remove", "demo")
    assert (folder / "app.py").exists()


def test_unpinned_packages_are_those_of_the_projects_time(index_user, index, demo):
    publish_dated(index, "model", {"1": "2025-01-01"}, ["hub", "certifi", "late"])
    publish_dated(index, "hub", {"1": "2024-01-01", "2": "2025-02-01", "3": "2025-09-01"})
    publish_dated(index, "certifi", {"1": "2024-01-01", "2": "2026-01-01"})
    publish_dated(index, "late", {"1": "2025-06-01", "2": "2026-06-01"})
    folder = demo({"requirements.txt": "model==1"})

    reply = apply(index_user, folder)

    assert reply["as_of"] == "2025-03-02"
    assert "model 1" in finding(reply, "as-of")["cause"]
    assert versions_in(index_user, "hub", "certifi", "late") == ["2", "2", "1"]
    assert apply(index_user, folder, "--offline")["as_of"] == "2025-03-02"
    (folder / "gpusetup.yaml").write_text("project: .\nas_of: now")
    assert apply(index_user, folder)["as_of"] is None
    assert versions_in(index_user, "hub", "late") == ["3", "2"]


def test_an_index_without_dates_gives_the_newest_and_says_so(index_user, index, demo):
    index.publish("model", "1", requires=["hub"])
    index.publish("hub", "1", "2")
    folder = demo({"requirements.txt": "model==1"})
    commit(folder, "2025-01-01")

    assert finding(apply(index_user, folder), "as-of")["severity"] == "warning"
    assert versions_in(index_user, "hub") == ["2"]


def test_python_is_one_for_which_the_pins_have_wheels(index_user, index, demo):
    name, content = wheel("old", "1")
    source = tar(under("old-1", {"setup.py": "raise SystemExit(1)"}), "gz")
    index.add("old", (name.replace("py3-none", "cp312-none"), content), ("old-1.tar.gz", source))
    folder = demo({"requirements.txt": "old==1"})
    (folder / ".python-version").unlink()

    assert apply(index_user, folder)["stack"]["python"].startswith("3.12.")
    assert not apply(index_user, folder, "--offline")["changed"]


def test_a_source_package_that_imports_its_dependency_to_build_is_installed(
    index_user, index, demo
):
    index.publish("base", "1")
    index.publish("tool", "1")
    members = {
        "setup.py": "import base, tool\n" + SETUP.format("ext", "setup_requires=['tool']"),
        "ext.py": "VERSION = 'built'",
        "ext.egg-info/requires.txt": "base\n\n[test]\nabsent\n",
    }
    index.add("ext", ("ext-1.tar.gz", tar(under("ext-1", members), "gz")))

    apply(index_user, demo({"requirements.txt": "ext"}))

    assert versions_in(index_user, "ext", "base") == ["built", "1"]


def test_a_wheel_whose_metadata_only_earlier_pips_took_is_installed(index_user, index, demo):
    index.publish("zone", "2010", "2018")
    index.publish("tables", "1", "2", requires=["zone (>=2011k)"])

    apply(index_user, demo({"requirements.txt": "tables"}))

    assert versions_in(index_user, "tables", "zone") == ["2", "2018"]


def test_a_package_that_names_the_default_build_of_pytorch_gets_it(index_user, index, demo):
    index.publish("torch", "2.5.1")
    index.publish("strict", "1", requires=["torch==2.5.1+cu124"])
    folder = demo({"requirements.txt": "torch==2.5.1\nstrict"})

    assert apply(index_user, folder)["stack"]["pytorch"] == "2.5.1"


def test_a_file_that_has_none_of_the_projects_hashes_is_refused(index_user, index, demo):
    index.publish("left", "1")
    folder = demo({"requirements.txt": f"left==1 --hash=sha256:{'0' * 64}"})

    assert (
        "requirements.txt:1"
        in finding(apply(index_user, folder, code=4), "hash-mismatch")["summary"]
    )
    demo({"requirements.txt": f"left==1 --hash=sha256:{sha256(wheel('left', '1')[1])}"})
    assert codes(apply(index_user, folder)) == []


def test_a_conflict_names_the_lines(index_user, index, demo):
    index.publish("left", "1", requires=["right>1"])
    index.publish("right", "1")
    reply = apply(index_user, demo({"requirements.txt": "left\nright==1"}), code=3)

    assert "requirements.txt:2 has `right==1`" in finding(reply, "package-conflict")["cause"]


@pytest.mark.parametrize("editable", ["", "-e "])
def test_a_repository_is_locked_by_commit_and_bundled(index_user, index, demo, tmp_path, editable):
    user = index_user
    index.publish("left", "1")
    files = {"setup.py": SETUP.format("lib", "install_requires=['left']"), "lib.py": "VERSION = 1"}
    repository = write_files(tmp_path / "repository", files)
    first = commit(repository, "2026-12-01")
    folder = demo({"requirements.txt": f"{editable}git+file://{repository}@main#egg=lib"})
    user.run("lock", folder)
    commit(write_files(repository, {"lib.py": "VERSION = 2"}), "2026-12-02")
    for download in user.home.glob(f"downloads/*/{first}.tar"):
        shutil.rmtree(download.parent)

    user.run("bundle", folder, tmp_path / "bundle")
    shutil.rmtree(repository)
    elsewhere = {
        "GPUSETUP_HOME": str(tmp_path / "home"),
        "GPUSETUP_MIRROR": str(tmp_path / "bundle"),
    }
    copy = shutil.copytree(folder, tmp_path / "copy" / "demo")
    reply = user.json("apply", copy, "--locked", "--offline", **elsewhere)

    assert first in (folder / "requirements.gpusetup.lock").read_text()
    assert reply["status"] == "verified"
    assert python_says(user, "import lib, left; print(lib.VERSION)", **elsewhere) == "1"
    assert not user.json("apply", copy, "--locked", "--offline", **elsewhere)["changed"]


def test_a_bundle_of_a_requirements_file_needs_nothing_else(index_user, index, demo, tmp_path):
    index.publish("left", "1")
    index.publish("right", "1")
    address = index.url.replace("://", "://me:secret@")
    files = {"requirements.txt": f"--extra-index-url {address}\n-r sub/more.txt\nleft"}
    folder = demo(files | {"sub/more.txt": "right"})
    index_user.run("bundle", folder, tmp_path / "usb")
    shutil.rmtree(folder)
    elsewhere = {"GPUSETUP_HOME": str(tmp_path / "home"), "GPUSETUP_MIRROR": str(tmp_path / "usb")}

    index_user.run("apply", tmp_path / "usb", "--locked", "--offline", **elsewhere)

    assert python_says(index_user, "import left, right; print(1)", "usb", **elsewhere) == "1"
    for file in (tmp_path / "usb").glob("requirements.*"):
        assert "secret" not in file.read_text()


def test_a_branch_is_taken_as_it_was_in_the_projects_time(index_user, demo, tmp_path):
    files = {"setup.py": SETUP.format("lib", ""), "lib.py": "VERSION = 1"}
    commit(write_files(tmp_path / "repository", files), "2024-12-01")
    commit(write_files(tmp_path / "repository", {"lib.py": "VERSION = 2"}), "2025-12-01")
    folder = demo({"requirements.txt": f"git+file://{tmp_path}/repository"})
    commit(folder, "2025-01-01")

    apply(index_user, folder)

    assert versions_in(index_user, "lib") == ["1"]


def test_a_framework_that_arrives_through_a_package_is_chosen_for_the_card(index_user, index, demo):
    index.publish("torch", "2.10.0", "2.16.0")
    Index(index.server, "whl/cu126").publish("torch", "2.10.0+cu126", "2.14.0+cu126")
    index.publish("trainer", "1", requires=["torch"])
    index.publish("strict", "1", requires=["torch>=2.16"])
    index.publish("older", "1", requires=["torch<2.11"])
    options = ["--machine", index_user.machine(RTX_3080)]
    folder = demo({"requirements.txt": "trainer"})

    assert apply(index_user, folder, *options)["stack"]["pytorch"] == "2.14.0+cu126"
    assert not apply(index_user, folder, *options, "--offline")["changed"]
    demo({"requirements.txt": "torch\nolder"})
    assert apply(index_user, folder, *options)["stack"]["pytorch"].startswith("2.10.0")
    demo({"requirements.txt": "strict"})
    assert "driver-too-old" in codes(apply(index_user, folder, *options, code=3))


def test_a_package_comes_from_its_makers_page_for_the_stacks_build(index_user, index, demo):
    index.publish("torch", "2.5.1")
    name, content = wheel("torch_scatter", "2.1.2+pt25cu124")
    link = index.server.add(f"/pyg/{name}", content)
    index.server.add("/whl/torch-2.5.0+cu124.html", f'<a href="{link}">{name}</a>'.encode())

    reply = apply(index_user, demo({"requirements.txt": "torch==2.5.1\ntorch-scatter"}))

    assert reply["stack"]["torch-scatter"] == "2.1.2+pt25cu124"


def test_a_mirror_of_pytorchs_index_in_the_project_is_used(index_user, index, demo):
    mirror = Index(index.server, "mirror/cu118")
    mirror.publish("torch", "2.5.1+cu118")
    index.publish("numpy", "1")
    folder = demo({"requirements.txt": f"--index-url {mirror.url}\ntorch==2.5.1\nnumpy"})

    assert apply(index_user, folder)["stack"]["pytorch"] == "2.5.1+cu118"
    assert not any(path.startswith("/whl") for path in index.server.paths())


def test_a_build_that_is_out_of_reach_gives_way_to_one_that_works(
    index_user, index, demo, tmp_path
):
    index.publish("torch", "2.5.1")
    folder = demo({"requirements.txt": "torch==2.5.1+cu118"})
    with dead_port(listening=False) as closed:
        makers_at(closed, tmp_path / "catalog")
        reply = apply(index_user, folder, UV_HTTP_RETRIES="0")

    assert (reply["stack"]["pytorch"], reply["stack"]["cuda"]) == ("2.5.1", "12.4")
    assert "out of reach" in finding(reply, "build-fallback")["cause"]
    assert not apply(index_user, folder, "--offline")["changed"]


@pytest.fixture
def old_project(index, demo):
    cuda = Index(index.server, "whl/cu128")
    cuda.publish("torch", "2.7.1+cu128")
    cuda.publish("torchvision", "0.22.1+cu128", requires=["torch==2.7.1"])
    index.publish("kept", "1", "2")
    index.add("trainer", wheel("trainer", "1", ["torch<2.6"]), wheel("trainer", "2", ["torch"]))
    return demo({"requirements.txt": "torch==2.5.1\ntorchvision==0.20.1\nkept==1\ntrainer==1\n"})


def test_a_port_is_solved_then_offered_then_installed_and_kept(index_user, old_project):
    options = ["--machine", index_user.machine(RTX_5090)]
    before = (old_project / "requirements.txt").read_text()

    offer = finding(apply(index_user, old_project, *options, code=3), "nearest-stack")
    reply = apply(index_user, old_project, *options, "--port")

    assert "trainer 1.0.0 -> 2 (requirements.txt:4)" in offer["cause"]
    moved = {move["name"]: move["to"] for move in reply["moved"]}
    assert moved == {"pytorch": "2.7.1+cu128", "torchvision": "0.22.1+cu128", "trainer": "2"}
    assert versions_in(index_user, "kept", "trainer") == ["1", "2"]
    assert (old_project / "requirements.txt").read_text() == before
    again = apply(index_user, old_project, *options, "--offline")
    assert (again["changed"], again["moved"]) == (False, reply["moved"])


def test_a_locked_port_needs_no_flag(index_user, old_project):
    options = ["--machine", index_user.machine(RTX_5090)]
    index_user.run("lock", old_project, *options, "--port")

    assert "ported" in codes(apply(index_user, old_project, *options, "--locked"))
    assert str(old_project) not in (old_project / "requirements.gpusetup.lock").read_text()


def test_a_port_that_does_not_solve_is_not_offered(index_user, index, old_project):
    index.publish("trainer", "1", requires=["torch<2.6"])
    reply = apply(index_user, old_project, "--machine", index_user.machine(RTX_5090), code=3)

    assert reply["nearest"] is None
    assert codes(reply)[-1] == "no-port"


def test_a_stack_from_before_packages_were_judged_only_gets_warnings(index_user, index, tmp_path):
    index.publish("torch", "2.5.1")
    (tmp_path / "spellings.tsv").write_text("name\tin\tmeans\ntorch\tpip,conda\t-\n")
    recipe = index_user.recipe(python="3.12", packages=["torch==2.5.1"])
    options = ["--machine", index_user.machine(RTX_5090)]
    # Without that row, `torch` is an ordinary package, as it was for earlier releases.
    assert "pytorch" not in apply(index_user, recipe, *options, "--catalog", tmp_path)["stack"]

    reply = apply(index_user, recipe, *options, "--offline")

    assert not reply["changed"]
    assert finding(reply, "gpu-too-new")["severity"] == "warning"
    assert "gpu-too-new" in codes(apply(index_user, recipe, *options, "--upgrade", code=3))


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("", "passed"),
        ("import absent", "failed"),
        ("raise ImportError('libcuda.so.1: cannot open shared object file')", "skipped"),
        ("import ctypes; ctypes.CDLL({host!r})", "failed"),
    ],
)
def test_a_gpu_package_is_imported_with_the_stacks_libraries(
    index_user, index, demo, tmp_path, code, result
):
    (tmp_path / "libcudart.so.12").write_bytes(compiled(""))
    files = {"faiss.py": code.format(host=str(tmp_path / "libcudart.so.12"))}
    index.add("faiss-gpu", wheel("faiss_gpu", "1.7.2", files=files))
    folder = demo({"requirements.txt": "faiss-gpu==1.7.2"})

    reply = index_user.json("apply", folder, code=6 if result == "failed" else 0)

    assert results(reply)["package.faiss-gpu.import"] == result


def test_a_library_that_the_machine_lacks_is_supplied_to_python_alone(
    index_user, index, demo, tmp_path
):
    user = index_user
    code = "import ctypes.util; ctypes.CDLL('libsndfile.so.1')\n"
    code += "assert '/python/lib/' in ctypes.util.find_library('sndfile')\n"
    code += (
        "VERSION = [line.split()[-1] for line in open('/proc/self/maps') if 'sndfile' in line][0]"
    )
    index.publish("soundfile", "0.10", files={"soundfile.py": code})
    folder = demo({"requirements.txt": "soundfile"})
    bare = tmp_path / "root"
    (bare / "usr/lib64").mkdir(parents=True)
    machine = ["--machine", user.machine("os: linux\ngpus: []")]

    reply = apply(user, folder, *machine, GPUSETUP_SYSROOT=str(bare))

    assert versions_in(user, "soundfile")[0].startswith(f"{reply['path']}/system-libraries/lib/")
    assert "LD_LIBRARY_PATH" not in user.json("env", "demo")["environment"]
    (bare / "usr/lib64/libsndfile.so.1").touch()
    apply(user, folder, *machine, GPUSETUP_SYSROOT=str(bare))
    assert not (pathlib.Path(reply["path"]) / "python/lib/libsndfile.so.1").is_symlink()


def test_a_library_that_cannot_be_supplied_is_named(index_user, index, demo, tmp_path):
    (tmp_path / "librare.so").write_bytes(compiled("", "-Wl,-soname,librare.so.3"))
    module = compiled("", f"-L{tmp_path}", "-Wl,--no-as-needed", "-lrare")
    index.publish("native", "1", files={"_native.abi3.so": module})

    reply = apply(index_user, demo({"requirements.txt": "native"}))

    assert finding(reply, "library-missing")["summary"] == "`native` needs librare.so.3"


def test_conda_packages_come_from_conda_forge_and_pip_does_not_replace_them(
    index_user, index, demo
):
    index.publish("left", "1", requires=["six"])
    index.publish("six", "1.16.0", "99")
    index.publish("oldie", "3.1")
    lines = ["python=3.12", "six=1.16.0=pyhd3eb1b0_1", "oldie=3.1", {"pip": ["left"]}]
    folder = demo(
        {"environment.yml": json.dumps({"channels": ["defaults"], "dependencies": lines})}
    )

    reply = index_user.json("apply", folder)

    assert (next(site_of(reply).glob("six-1.16.0*")) / "INSTALLER").read_text().strip() == "conda"
    assert versions_in(index_user, "left", "oldie") == ["1", "3.1"]
    assert any("`oldie=3.1`" in found["summary"] for found in reply["findings"])
    assert not index_user.json("apply", folder, "--offline")["changed"]


def test_a_named_channel_serves_what_only_it_has_and_never_under_conda_forge(index_user, demo):
    with FileServer() as server:
        channel = Channel(server, "lab")
        channel.add("lab-tool", "1", {"share/lab-tool": "own"})
        channel.add("six", "99", {"share/six": "never"})
        lines = ["python=3.12", "lab-tool", "six"]
        text = f"channels: [{server.url}/lab]\ndependencies:\n" + "".join(f"- {x}\n" for x in lines)
        folder = demo({"environment.yml": text})

        refusal = finding(apply(index_user, folder, code=3), "package-missing")
        assert "environment.yml:4" in refusal["summary"]
        assert server.requests == []
        del index_user.environment["GPUSETUP_SOURCE"]
        index_user.run("lock", folder)
        shared = pathlib.Path(apply(index_user, folder, "--locked")["path"]) / "python/share"

    assert (shared / "lab-tool").read_text() == "own"
    assert not (shared / "six").exists()


def test_add_conda_changes_the_conda_key(index_user, demo):
    folder = demo({"gpusetup.yaml": "python: 3.12  # mine\n"})
    in_folder = ["sh", "-c", 'cd "$0" && "$@"', folder, *index_user.command_line([])]

    index_user.command([*in_folder, "add", "--conda", "six"])
    assert (folder / "gpusetup.yaml").read_text() == "python: 3.12  # mine\nconda:\n  - six\n"
    assert python_says(index_user, "import six; print(six.PY3)") == "True"
    index_user.command([*in_folder, "add", "--conda", "no-such-package"], code=3)
    index_user.command([*in_folder, "drop", "--conda", "six"])
    assert (folder / "gpusetup.yaml").read_text() == "python: 3.12  # mine\nconda: []\n"
