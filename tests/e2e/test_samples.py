"""Samples built by the real make, from build files of NVIDIA's form. nvcc is a stand-in."""

import pathlib

import pytest
from support.archives import under
from support.user import detail, results
from support.vendors import library

MAKEFILE = """CUDA_PATH ?= /usr/local/cuda
SMS ?= {cards}
{name}: {name}.cu ../../../Common/helper_cuda.h
\t$(CUDA_PATH)/bin/nvcc $(foreach sm,$(SMS),-gencode arch=compute_$(sm)) -o $@ $<
\tmkdir -p ../../../bin && cp $@ ../../../bin
"""
WAIVING = "$(info >>> WARNING - libfoo.so not found, waiving sample <<<)\nall:\n\t@echo [@] nvcc\n"
BANDWIDTH = "".join(
    rf"//run: printf ' {way} Bandwidth, 1 Device(s)\n PINNED Memory Transfers\n"
    rf"   Transfer Size (Bytes)\tBandwidth(GB/s)\n   32000000\t\t\t{speed}\n\n'" + "\n"
    for way, speed in (("Host to Device", 12.1), ("Device to Host", 13.2))
)


@pytest.fixture
def add_sample(user, nvidia):
    nvidia.add_cuda12()
    user.add_driver_library()
    user.environment["FAKE_GPU"] = "working"
    root = user.folder / "my $(samples)"
    (root / "Common").mkdir(parents=True)
    (root / "Common/helper_cuda.h").touch()
    (root / "Common/multithreading.cpp").touch()

    def add(name, source="//run: echo Result = PASS\n", cards="50 52 60", makefile=MAKEFILE):
        folder = root / "Samples/0_Group" / name
        folder.mkdir(parents=True)
        (folder / f"{name}.cu").write_text(source)
        (folder / "Makefile").write_text(makefile.format(name=name, cards=cards))
        return folder

    return add


def apply(user, samples, code=0):
    recipe = user.recipe(
        cuda="12.9.1", components="nvcc", samples=samples, samples_path="my $(samples)"
    )
    return user.json("apply", recipe, code=code)


def test_a_sample_is_built_afresh_for_this_card_alone_and_its_source_is_left_as_it_was(
    user, add_sample
):
    folder = add_sample("first")
    (folder / "first").write_text("left by an earlier build")
    before = sorted(folder.parents[2].rglob("*"))
    user.add_gpu(capability="8.6")

    reply = apply(user, "first")

    assert reply["status"] == "verified"
    program = pathlib.Path(detail(reply, "sample.first.build"))
    assert program == pathlib.Path(reply["path"], "samples/bin/first")
    assert ": -gencode arch=compute_86 -o first" in program.read_text()
    assert sorted(folder.parents[2].rglob("*")) == before


def test_all_builds_every_sample_and_tells_apart_each_way_of_not_passing(
    user, nvidia, channel, add_sample
):
    sonames = {"cufft": "11", "curand": "10", "cusolver": "11", "cusparse": "12"}
    sonames |= dict.fromkeys(["nvjitlink", "npp", "nvjpeg"], "12")
    more = {f"lib{name}": under("lib", library(name, so, "99.0")) for name, so in sonames.items()}
    nvidia.add_cuda12(more=more | {"cuda_nvtx": {"include/nvtx3/nvToolsExt.h": ""}})
    for package in ("freeglut", "libglu", "libgl-devel", "freeimage"):
        channel.add(package, "1.0", {})
    user.add_gpu(name="GeForce GTX 1080", capability="6.1")
    add_sample("bandwidthTest", BANDWIDTH + "//run: echo Result = PASS\n")
    add_sample("needsFoo", makefile=WAIVING)
    add_sample("tensorCores", "#error needs sm_70\n", cards="70 75")
    add_sample("quietWaiver", "//run: echo No such board was found. Waiving sample.\n")
    add_sample("quietFailure", "//run: echo Test failed!\n")
    add_sample("broken", "#error does not compile\n")
    add_sample("makesNothing", makefile="all:\n")
    add_sample("simpleVulkan")
    add_sample("simpleD3D11")
    add_sample("Mandelbrot")
    add_sample("nbody", '//run: echo "PASS with $1"\n')

    reply = apply(user, "All", code=6)

    assert {name[7:] for name, result in results(reply).items() if result == "failed"} == {
        "quietFailure.run",
        "broken.build",
        "makesNothing.build",
    }
    for name, reason in {
        "needsFoo.build": "waived itself: libfoo.so not found",
        "tensorCores.build": "compute capability 7.0 or higher",
        "quietWaiver.run": "No such board",
        "simpleVulkan.build": "the Vulkan SDK",
        "simpleD3D11.build": "windows only",
        "Mandelbrot.run": "opens a window",
    }.items():
        assert results(reply)[f"sample.{name}"] == "skipped"
        assert reason in detail(reply, f"sample.{name}")
    assert detail(reply, "sample.nbody.run") == "PASS with -benchmark"
    assert detail(reply, "sample.bandwidthTest.run") == (
        "Result = PASS: host to device 12.1 GB/s, device to host 13.2 GB/s"
    )
    assert not any("Common" in name for name in results(reply))


def test_a_named_sample_brings_the_libraries_that_it_links(user, add_sample):
    add_sample("simpleCUBLAS")

    assert "libcublas.so.12" in detail(apply(user, "simpleCUBLAS"), "libraries")


def test_cmake_is_told_the_cards_and_a_new_card_needs_no_new_generation(user, add_sample):
    add_sample("first")
    first = apply(user, "first")
    assert user.json("env", "demo")["environment"]["CUDAARCHS"] == "50"

    user.add_gpu(capability="8.6")
    again = apply(user, "first")

    assert (again["path"], again["changed"]) == (first["path"], True)
    assert user.json("env", "demo")["environment"]["CUDAARCHS"] == "86"
    assert not apply(user, "first")["changed"]
    cards = user.machine("os: linux\ngpus: [{name: RTX 4090}, {name: GTX 1080}]\n")
    assert user.json("plan", "demo.yaml", "--machine", cards)["environment"]["CUDAARCHS"] == "61;89"
