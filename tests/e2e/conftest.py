import json
import os
import pathlib
import shutil
import subprocess

import pytest
from support.servers import FileServer, dead_port
from support.user import User
from support.vendors import Channel, NvidiaSite

# What lets a machine reach the package registries.
NETWORK_VARIABLES = ("proxy", "cert", "_ca_", "pip_", "condarc", "channel")


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Real downloads are kept here from run to run."""
    folder = pathlib.Path(os.environ.get("GPUSETUP_TEST_CACHE") or tmp_path_factory.mktemp("cache"))
    (folder / "mirror").mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def micromamba():
    return pathlib.Path(shutil.which("micromamba") or pytest.fail("put micromamba on PATH"))


@pytest.fixture(scope="session")
def online_user(tmp_path_factory, cache, micromamba):
    """Reaches conda-forge and PyPI, and has no micromamba, compiler or CUDA of their own."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if any(part in name.lower() for part in NETWORK_VARIABLES)
    }
    variables |= {"GPUSETUP_SOURCE": "conda-forge", "GPUSETUP_MIRROR": str(cache / "mirror")}
    # Given the channel's address, gpusetup fetches its own micromamba from there.
    settings = subprocess.check_output([micromamba, "config", "list", "--json", "channel_alias"])
    variables["CONDA_CHANNEL_ALIAS"] = json.loads(settings)["channel_alias"]
    user = User(tmp_path_factory.mktemp("online") / "Zoë Doe", variables)
    yield user
    for file in user.home.glob("downloads/*/*"):
        kept = cache / "mirror" / file.parent.name / file.name
        if file.suffix != ".part" and not kept.exists():
            kept.parent.mkdir(exist_ok=True)
            shutil.move(file, kept)
    shutil.rmtree(user.folder)


@pytest.fixture
def user(tmp_path):
    """Reaches only loopback: every other address goes to a proxy that refuses connections."""
    with dead_port(listening=False) as proxy:
        variables = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"}
        yield User(tmp_path / "user", variables)


@pytest.fixture
def server():
    with FileServer() as running:
        yield running


@pytest.fixture
def channel(user, micromamba):
    with FileServer() as running:
        (user.programs / "micromamba").symlink_to(micromamba)
        (user.folder / ".condarc").write_text(f"channel_alias: {running.url}\n")
        yield Channel(running)


@pytest.fixture
def nvidia(user, server, channel):
    user.environment["GPUSETUP_CATALOG"] = str(user.folder / "catalog")
    return NvidiaSite(server, user.folder / "catalog")
