"""The real packages, fetched once into a folder that is also a conda channel and a mirror."""

import dataclasses
import hashlib
import json
import pathlib
import subprocess
import urllib.request

CUDA_10 = [
    "linux-64/cudatoolkit-10.0.130-h9ed11e1_13.conda",
    "linux-64/cudnn-7.6.5.32-ha8d7eb6_1.tar.bz2",
]
CUDNN_9 = [
    "linux-64/cuda-nvcc-tools-12.9.86-he02047a_2.conda",
    "linux-64/cuda-nvvm-tools-12.9.86-h4bc722e_2.conda",
    "linux-64/cuda-crt-tools-12.9.86-ha770c72_2.conda",
    "linux-64/cuda-profiler-api-12.9.79-h7938cbb_1.conda",
    "noarch/cuda-crt-dev_linux-64-12.9.86-ha770c72_2.conda",
    "noarch/cuda-nvcc-dev_linux-64-12.9.86-he91c749_2.conda",
    "noarch/cuda-nvvm-dev_linux-64-12.9.86-ha770c72_2.conda",
    "noarch/cuda-cudart_linux-64-12.9.79-h3f2d84a_0.conda",
    "noarch/cuda-cudart-dev_linux-64-12.9.79-h3f2d84a_0.conda",
    "noarch/cuda-cudart-static_linux-64-12.9.79-h3f2d84a_0.conda",
    "noarch/cuda-cccl_linux-64-12.9.27-ha770c72_0.conda",
    "linux-64/libcublas-13.2.1.1-h676940d_0.conda",
    "linux-64/libcudnn-9.20.0.48-ha4b6413_0.conda",
]


@dataclasses.dataclass(frozen=True)
class Package:
    path: str  # Under the served folder.
    sha256: str
    size: int

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]

    def record(self) -> dict[str, object]:
        """For a channel's index. It depends on nothing, so that no tool installs anything else."""
        stem = self.file_name.removesuffix(".conda").removesuffix(".tar.bz2")
        name, version, build = stem.rsplit("-", 2)
        return {
            **{"name": name, "version": version, "build": build, "build_number": 0, "depends": []},
            **{"sha256": self.sha256, "size": self.size, "subdir": self.path.split("/")[0]},
        }


def described(folder: pathlib.Path, path: str) -> Package:
    with (folder / path).open("rb") as content:
        return Package(path, hashlib.file_digest(content, "sha256").hexdigest(), content.tell())


def from_conda_forge(folder: pathlib.Path, paths: list[str]) -> list[Package]:
    settings = ["micromamba", "config", "list", "--json", "--all", "channel_alias"]
    alias = json.loads(subprocess.check_output(settings))["channel_alias"].rstrip("/")
    for path in (path for path in paths if not (folder / path).exists()):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        urllib.request.urlretrieve(f"{alias}/conda-forge/{path}", folder / "part")
        (folder / "part").rename(folder / path)
    return [described(folder, path) for path in paths]


def write_index(folder: pathlib.Path, packages: list[Package]) -> None:
    for subdir in ("linux-64", "noarch"):
        index: dict[str, dict[str, object]] = {"packages": {}, "packages.conda": {}}
        for package in (package for package in packages if package.path.startswith(subdir)):
            kind = "packages.conda" if package.path.endswith(".conda") else "packages"
            index[kind][package.file_name] = package.record()
        (folder / subdir / "repodata.json").write_text(json.dumps(index))


def bundled(gpusetup: str, folder: pathlib.Path, recipe: pathlib.Path) -> list[Package]:
    """What a recipe's lock names. The folder then holds the recipe and its lock too."""
    if not (folder / recipe.name).exists():
        (folder / "drafts").mkdir(parents=True, exist_ok=True)
        copy = folder / "drafts" / recipe.name
        copy.write_text(recipe.read_text())
        options = ["--source", "conda-forge", "--home", str(folder / "drafts/home")]
        subprocess.run([gpusetup, *options, "bundle", copy, folder], check=True)
    lock = json.loads((folder / recipe.name).with_suffix(".lock").read_text())
    return [
        described(folder, f"{file['digest'].partition(':')[2]}/{file['file']}")
        for part in lock["stacks"][0]["parts"].values()
        for file in part["artifacts"]
    ]
