"""What is chosen for a project on a card. `plan` asks no index, so these need no network."""

import pytest
from support.projects import RTX_3080, RTX_5090, commit, write_files
from support.user import codes, finding

WHEELS = "https://download.pytorch.org/whl"


def conda(*packages, pip=()):
    lines = [f"  - {each}" for each in packages] + ["  - pip:"] + [f"    - {each}" for each in pip]
    return {"environment.yml": "channels: [pytorch, defaults]\ndependencies:\n" + "\n".join(lines)}


def pip(*lines):
    return {"requirements.txt": "\n".join(lines)}


def plan(user, files, *options, machine=RTX_3080, code=0):
    folder = write_files(user.folder / "app", files)
    return user.json("plan", folder, "--machine", user.machine(machine), *options, code=code)


def picked(stack, expected):
    """CUDA is compared by its line."""
    versions = {name: stack.get(name) for name in expected}
    if versions.get("cuda"):
        versions["cuda"] = ".".join(versions["cuda"].split(".")[:2])
    return versions


DIFFUSION = conda(
    "python=3.8.5", "cudatoolkit=11.3", "pytorch=1.11.0", "torchvision=0.12.0", "numpy=1.19.2"
)
GRAPHS = conda("python=3.9.13", pip=["torch==1.11.0", "torch-scatter==2.0.9", "appnope==0.1.3"])
FEATURES = pip(f"--extra-index-url {WHEELS}/cu117", "torch==2.0.0", "xformers==0.0.18", "cuml-cu11")
SPEECH = pip("torch==2.3.1", "torchaudio==2.3.1", "onnxruntime-gpu==1.18.0", "deepspeed==0.15.1")
JAX = pip("jax[cuda12-pip]==0.4.25 -f https://links.test/jax_cuda_releases.html", "numpy==1.26.4")
CELLS = conda("rapids=24.12", "python=3.12", "cuda-version=12.5")
OPEN = pip("torch", "triton>=2; sys_platform=='linux'", "numba")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (DIFFUSION, {"python": "3.8.5", "pytorch": "1.11.0", "cuda": "11.3"}),
        (GRAPHS, {"pytorch": "1.11.0", "cuda": "11.3", "torch-scatter": "2.0.9"}),
        (FEATURES, {"python": "3.10", "cuda": "11.7", "xformers": "0.0.18"}),
        (SPEECH, {"pytorch": "2.3.1", "cuda": "11.8", "onnxruntime-gpu": "1.18.0"}),
        (JAX, {"jax": "0.4.25", "python": "3.11", "cudnn": "8.9"}),
        (CELLS, {"cudf-cu12": "24.12", "cuda": "12.5", "python": "3.12"}),
        (OPEN, {"pytorch": "2.14", "cuda": "12.6", "triton": "3.8"}),
        (conda("pytorch=1.9", "torchvision", "cudatoolkit=11.1"), {"torchvision": "0.10"}),
        (pip("torchvision==0.20.1"), {"pytorch": "2.5", "cuda": "12.4"}),
        (pip("vllm==0.8.5"), {"pytorch": "2.6"}),
        (pip("tensorflow", "tensorflow-addons"), {"tensorflow": "2.15"}),
    ],
)
def test_a_project_gets_the_stack_that_drives_the_card(user, files, expected):
    reply = plan(user, files)

    assert picked(reply["stack"], expected) == expected
    assert reply["name"] == "app"
    assert not user.home.exists()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (DIFFUSION, {"python": "3.9", "pytorch": "2.7", "torchvision": "0.22", "numpy": "1.19.5"}),
        (GRAPHS, {"python": "3.9.13", "cuda": "12.8", "torch-scatter": "2.1.2"}),
        (FEATURES, {"pytorch": "2.7", "xformers": "0.0.31", "cuml-cu12": "26.12"}),
        (SPEECH, {"pytorch": "2.9", "torchaudio": "2.9", "onnxruntime-gpu": "1.28"}),
        (JAX, {"jax": "0.6.2"}),
        (CELLS, {"cuda": "12.8", "cudf-cu12": "25.8"}),
    ],
)
def test_a_card_newer_than_the_project_is_refused_with_the_whole_port(user, files, expected):
    refusal = plan(user, files, machine=RTX_5090, code=3)
    port = plan(user, files, "--port", machine=RTX_5090)

    assert "gpu-too-new" in codes(refusal)
    assert picked(refusal["nearest"], expected) == expected
    assert "--port" in finding(refusal, "nearest-stack")["remedy"]
    assert port["stack"].items() <= refusal["nearest"].items() | {("driver", "580.95.05")}
    assert "code may need changes" in finding(port, "ported")["summary"]
    for move in port["moved"]:
        assert move["place"].startswith(next(iter(files)))
        assert move["to"] in finding(port, "ported")["cause"]


def test_a_port_moves_nothing_where_the_pins_work(user):
    assert plan(user, DIFFUSION, "--port")["moved"] == []


@pytest.mark.parametrize(
    "files",
    [
        pip("torch==2.1.2+cu118"),
        pip(f"--index-url {WHEELS}/cu118", "torch==2.1.2"),
        pip("torch==2.1.2", "torchvision==0.16.2+cu118"),
        pip("torch==2.1.2", "cupy-cuda11x"),
        pip("torch", "-c limits.txt") | {"limits.txt": "torch==2.1.2+cu118"},
        pip("torch==2.0.0; sys_platform=='darwin'", "Torch == 2.1.2+cu118 ; os_name=='posix'"),
        conda("pytorch=2.1.2", "pytorch-cuda=11.8"),
        conda("pytorch::pytorch=2.1.2=py3.10_cuda11.8_cudnn8_0"),
        conda("cudatoolkit=11.8", pip=["torch==2.1.2"]),
        {"gpusetup.yaml": "packages: [torch==2.1.2+cu118]"},
        {"gpusetup.yaml": "conda: [pytorch=2.1.2, pytorch-cuda=11.8]"},
        {"gpusetup.yaml": "project: .\ncuda: 11.8"} | pip("torch==2.1.2"),
    ],
)
def test_every_spelling_means_the_same(user, files):
    expected = {"pytorch": "2.1.2", "cuda": "11.8"}
    assert picked(plan(user, files)["stack"], expected) == expected


def test_an_extra_index_for_a_cuda_that_the_release_lacks_is_named_and_passed_over(user):
    reply = plan(user, pip(f"--extra-index-url {WHEELS}/cu113", "torch==2.5.1"))

    assert reply["stack"]["cuda"] == "12.4"
    assert "requirements.txt:1: CUDA 11.3" in finding(reply, "not-honoured")["summary"]


@pytest.mark.parametrize(
    ("recipe", "code"),
    [
        ("packages: [torch==1.4.0]", "gpu-too-new"),
        ("pytorch: 2.8\npackages: [cupy-cuda13x]", "package-cuda"),
        ("pytorch: 2.8\npackages: [torchvision==0.20.1]", "package-framework"),
        ("pytorch: 2.8\npackages: [torch==2.7.0]", "package-conflict"),
        ("pytorch: 2.5+cu124\npackages: [ctranslate2==4.4.0]", "package-cudnn"),
        ("packages: [cupy-cuda11x, cupy-cuda12x]", "package-conflict"),
    ],
)
def test_packages_skip_no_rule(user, recipe, code):
    assert code in codes(plan(user, {"gpusetup.yaml": recipe}, code=3))


def test_the_advice_for_a_package_names_the_one_that_fits(user):
    reply = plan(user, {"gpusetup.yaml": "pytorch: 2.8\npackages: [cupy-cuda13x]"}, code=3)

    assert "require cupy-cuda12x" in finding(reply, "nearest-stack")["remedy"]
    assert "cupy-cuda12x" in reply["nearest"]


@pytest.mark.parametrize(
    ("lines", "has_toolkit"), [(["cupy-cuda12x"], True), (["cupy-cuda12x", "torch==2.5.1"], False)]
)
def test_a_package_gets_cuda_unless_a_framework_brings_it(user, lines, has_toolkit):
    reply = plan(user, pip(*lines))

    assert reply["stack"]["cuda"].startswith("12.")
    assert ("CUDA_HOME" in reply["environment"]) == has_toolkit
    assert "gcc" not in reply["stack"]


@pytest.mark.parametrize(("line", "has_cuda"), [("tensorflow", False), ("tensorflow-gpu", True)])
def test_without_a_card_cuda_comes_only_if_a_line_asks_for_it(user, line, has_cuda):
    reply = plan(user, pip(f"{line}==2.4.1"), machine="os: linux\ngpus: []")

    assert ("cuda" in reply["stack"]) == has_cuda


def test_an_export_from_another_system_names_all_that_it_leaves_out(user):
    files = conda("python=3.9.18=h1aa4202_0", "vc=14.2=h21ff451_1", "ca-certificates=2023=h_0")
    files["environment.yml"] += "\n  - pywin32=305=py39_0\n  - six=1.16.0=pyhd3eb1b0_1\n"
    causes = " ".join(found["cause"] for found in plan(user, files)["findings"])

    for name, line in [("vc", 4), ("ca-certificates", 5), ("pywin32", 7), ("six", 8)]:
        assert f"{name} (environment.yml:{line})" in causes


def test_plan_runs_none_of_the_projects_code(user):
    script = f"open({str(user.folder / 'ran')!r}, 'w')\nsetup(install_requires=['torch==2.5.1'])"
    reply = plan(user, {"setup.py": script})

    assert reply["stack"]["pytorch"] == "2.5.1"
    assert "(editable)" in reply["steps"][2]["summary"]
    assert not (user.folder / "ran").exists()


def test_an_unpinned_project_gets_the_framework_of_its_last_commit_if_that_drives_the_card(user):
    commit(write_files(user.folder / "app", pip("torch")), "2021-04-01")
    reply = plan(user, {})

    assert (reply["as_of"], reply["stack"]["pytorch"]) == ("2021-04-01", "1.8")
    assert "--as-of now" in finding(reply, "as-of")["remedy"]
    assert plan(user, {}, machine=RTX_5090)["stack"]["pytorch"] == "2.7"
    assert plan(user, {}, "--as-of", "now")["stack"]["pytorch"] == "2.14"
    assert (
        plan(user, {"gpusetup.yaml": "project: .\nas_of: 2023-04-01"})["stack"]["pytorch"] == "2.0"
    )


def test_a_folder_says_which_file_it_took_and_refuses_to_guess(user):
    folder = write_files(user.folder / "app", {"requirements-a.txt": "", "requirements-b.txt": ""})
    assert "requirements-a.txt and requirements-b.txt" in user.run("plan", folder, code=2).stderr
    for name, text in [("requirements.txt", "six"), ("gpusetup.yaml", "python: 3.12")]:
        (folder / name).write_text(text)
        assert f"using `{folder / name}`" in user.run("plan", folder).stderr


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        (["torchvision=0.20", "pytorch=2.5"], "works"),
        (["torchvision=0.20", "pytorch=2.8"], "fails"),
        (["flash-attn=2.8.3", "gpu=Tesla T4"], "fails"),
        (["onnxruntime-gpu=1.27", "cuda=12.8"], "fails"),
        (["tensorflow_addons==0.23.0", "tensorflow=2.15"], "works"),
        (["torchvision=9.0"], "risky"),
    ],
)
def test_check_judges_gpu_packages(user, arguments, verdict):
    reply = user.json("check", "os=linux", *arguments, code=3 if verdict == "fails" else 0)

    assert reply["verdict"] == verdict
