"""Every check can fail, and what follows when one does. The GPU here is a stand-in."""

import pathlib

import pytest
from support.archives import tar
from support.user import codes, detail, finding, results, snapshot
from support.vendors import samples

SAMPLES = samples() | {
    "Samples/waived/waived.cu": "//run: echo needs two GPUs; exit 2\n",
    "Samples/wrong/wrong.cu": "//run: echo Result = FAIL\n",
    "Samples/broken/broken.cu": "#error does not compile\n",
}


@pytest.fixture
def recipe(user, nvidia):
    nvidia.add_cuda12()
    user.add_driver_library()
    (user.folder / "samples.tar").write_bytes(tar(SAMPLES))
    folder = user.folder / "my $(samples)"
    folder.mkdir()
    user.command(["tar", "-xf", "samples.tar", "-C", folder])
    return lambda *names: user.recipe(
        cuda="12.9.1", components="nvcc", samples=names, samples_path=folder.name
    )


def test_without_a_gpu_the_rest_is_checked_and_the_cards_are_named(user, recipe):
    reply = user.json("apply", recipe("deviceQuery"))

    assert reply["status"] == "partly-verified"
    assert {(check["stage"], check["result"]) for check in reply["checks"]} == {
        ("installed", "passed"),
        ("built", "passed"),
        ("ran-on-the-gpu", "skipped"),
    }
    advice = finding(reply, "gpu-not-tested")["remedy"]
    assert "Maxwell to Blackwell" in advice
    assert "driver 525.60.13" in advice


def test_strict_turns_a_skipped_check_into_exit_6(user, recipe):
    assert "check-skipped" in codes(user.json("apply", recipe(), "--strict", code=6))
    user.run("verify", "demo", "--strict", code=6)
    user.run("verify", "demo")


def test_with_a_working_gpu_everything_runs_and_is_built_for_that_card(user, recipe):
    user.add_gpu(capability="8.6")

    reply = user.json("apply", recipe("deviceQuery", "vectorAdd"), "--strict", FAKE_GPU="working")

    assert reply["status"] == "verified"
    assert reply["stack"]["driver"] == "580.95.05"
    assert detail(reply, "sample.vectorAdd.run") == "Test PASSED"
    assert "code=[sm_86," in pathlib.Path(reply["path"], "samples/bin/vectorAdd").read_text()


def test_a_first_install_that_fails_on_the_gpu_is_runnable_but_not_activated(user, recipe):
    user.add_gpu()

    reply = user.json("apply", recipe(), "--activate", "user", code=6)

    assert reply["status"] == user.json("list")["stacks"][0]["status"] == "failed"
    assert "CUDA error 35" in detail(reply, "runtime")
    assert results(reply)["kernel.run"] == "failed"
    user.run("run", "demo", "--", "true")
    assert codes(user.json("activate", "demo", code=6)) == ["stack-failed"]
    assert not (user.folder / ".bashrc").exists()

    mended = user.json("apply", "demo.yaml", "--activate", "user", FAKE_GPU="working")
    assert (mended["status"], mended["path"]) == ("verified", reply["path"])
    assert (user.folder / ".bashrc").exists()


def test_an_update_that_fails_its_checks_leaves_the_previous_generation_current(user, recipe):
    first = user.json("apply", recipe("deviceQuery"))
    before = snapshot(user.home / "stacks")

    reply = user.json("apply", recipe("broken"), code=6)

    assert "does not compile" in detail(reply, "sample.broken.build")
    assert (reply["changed"], reply["path"]) == (False, first["path"])
    assert snapshot(user.home / "stacks") == before


def test_samples_are_judged_by_their_own_verdict(user, recipe):
    user.add_gpu()

    reply = user.json("apply", recipe("waived", "wrong", "vectorAd"), code=6, FAKE_GPU="working")

    assert results(reply)["sample.waived.run"] == "skipped"
    assert results(reply)["sample.wrong.run"] == "failed"
    assert "did you mean `vectorAdd`?" in detail(reply, "sample.vectorAd.build")


def test_a_card_with_too_old_a_driver_is_refused_before_any_download(user, recipe, nvidia):
    user.add_gpu(driver="470.82.01")

    reply = user.json("apply", recipe(), code=3)

    assert "470.82.01" in finding(reply, "driver-too-old")["cause"]
    assert nvidia.server.requests == []
    allowed = user.json("apply", "demo.yaml", "--allow", "driver-too-old", FAKE_GPU="working")
    assert finding(allowed, "driver-too-old")["severity"] == "warning"


def test_an_image_build_resolves_for_another_machine_and_checks_this_one(user, nvidia):
    nvidia.add_cuda12("12.2.2", runtime_version=12020)
    machine = user.folder / "target.yaml"
    machine.write_text("os: linux\ndriver: 535.183.01\ngpus: [{name: GeForce RTX 3080}]\n")

    reply = user.json("apply", user.recipe(cuda="12", components="cudart"), "--machine", machine)

    assert reply["stack"]["cuda"] == "12.2.2"
    assert results(reply)["runtime"] == "skipped"
