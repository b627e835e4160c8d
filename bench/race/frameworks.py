"""A framework's real files as a conda channel and a Python index, and how each tool installs it."""

import dataclasses
import json
import os
import pathlib
import re
import shutil
import subprocess
import zipfile

from race.packages import Package, write_index
from race.tools import Commands, Tool, is_conda


def name_of(wheel: Package) -> str:
    return re.sub(r"[-_.]+", "-", wheel.file_name.split("-")[0]).lower()


def version_of(wheel: Package) -> str:
    return wheel.file_name.split("-")[1]


@dataclasses.dataclass
class Framework:
    name: str
    served: pathlib.Path
    packages: list[Package]

    @property
    def recipe(self) -> pathlib.Path:
        return self.served / f"{self.name}.yaml"

    @property
    def conda(self) -> list[Package]:
        return [each for each in self.packages if is_conda(each)]

    @property
    def wheels(self) -> list[Package]:
        return [each for each in self.packages if not is_conda(each)]

    def publish(self, more_wheels: list[Package]) -> None:
        """Writes NAME/channel and NAME/simple, which offer these files and no others."""
        folder = self.served / self.name
        shutil.rmtree(folder, ignore_errors=True)
        for subdir in ("linux-64", "noarch"):
            (folder / "channel" / subdir).mkdir(parents=True)
        listed = [dataclasses.replace(e, path=f"linux-64/{e.file_name}") for e in self.conda]
        for package, place in zip(self.conda, listed, strict=True):
            os.link(self.served / package.path, folder / "channel" / place.path)
        write_index(folder / "channel", listed)

        for wheel in self.wheels + more_wheels:
            page = folder / "simple" / name_of(wheel)
            page.mkdir(parents=True)
            os.link(self.served / wheel.path, page / wheel.file_name)
            with zipfile.ZipFile(page / wheel.file_name) as files:
                own = (n for n in files.namelist() if re.fullmatch(r"[^/]+-info/METADATA", n))
                (page / f"{wheel.file_name}.metadata").write_bytes(files.read(next(own)))
            link = f'href="{wheel.file_name}#sha256={wheel.sha256}" data-core-metadata="true"'
            (page / "index.html").write_text(f"<a {link}>{wheel.file_name}</a>")


class Uv(Tool):
    """micromamba makes Python, and uv installs the wheels."""

    def prepare_framework(self, framework: Framework) -> Commands:
        lines = [f"{self.url}/{each.path}#{each.sha256}" for each in framework.conda]
        (self.folder / "conda.txt").write_text("\n".join(["@EXPLICIT", *lines]))
        create = [self.program, "create", "-qy", "--no-rc", "--no-pyc", "-f", "conda.txt"]
        return [
            [*create, "-p", str(self.folder / "first")],
            [*self.install("first", framework, framework.wheels), "--no-deps"],
        ]

    def install(self, prefix: str, framework: Framework, wheels: list[Package]) -> list[str]:
        index = f"--default-index={self.url}/{framework.name}/simple"
        pins = [f"{name_of(each)}=={version_of(each)}" for each in wheels]
        return ["uv", "pip", "install", f"--python={prefix}/bin/python", index, *pins]

    def afresh(self, name: str, framework: Framework, more: list[Package]) -> Commands:
        return [
            ["uv", "venv", "--python=first/bin/python", name],
            self.install(name, framework, framework.wheels + more),
        ]


class Pixi(Tool):
    def prepare_framework(self, framework: Framework, name: str = "first") -> Commands:
        """Locking installs Python, so it is done once, in a home that is thrown away."""
        locked = self.folder.with_name(f"pixi-{framework.name}")
        if not locked.exists():
            self.lock(framework, locked)
        shutil.copytree(locked, self.folder / name)
        return [[self.program, "install", "--frozen", "-m", f"{name}/pixi.toml"]]

    def lock(self, framework: Framework, folder: pathlib.Path) -> None:
        site = f"{self.url}/{framework.name}"
        folder.mkdir()
        # Without a map of its own, pixi would fetch conda-forge's.
        (folder / "map.json").write_text(json.dumps({}))
        lines = [
            *("[workspace]", f'channels = ["{site}/channel"]', 'platforms = ["linux-64"]'),
            f'conda-pypi-map = {{ "{site}/channel" = "map.json" }}',
            *("[pypi-options]", f'index-url = "{site}/simple"', "[dependencies]"),
            *(f'"{each.record()["name"]}" = "*"' for each in framework.conda),
            "[pypi-dependencies]",
            *(f'"{name_of(each)}" = "=={version_of(each)}"' for each in framework.wheels),
        ]
        (folder / "pixi.toml").write_text("\n".join(lines))
        environment = self.environment | {"HOME": str(folder / "home")}
        lock = [self.program, "lock", "--quiet"]
        subprocess.run(lock, cwd=folder, env=environment, check=True, capture_output=True)
        for made in ("home", ".pixi"):
            shutil.rmtree(folder / made, ignore_errors=True)
