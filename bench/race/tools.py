"""How each tool is asked to do the same thing. Whatever solves or writes a list is not timed."""

import dataclasses
import json
import os
import pathlib
import shutil
import subprocess

from race.packages import Package

Commands = list[list[str]]


@dataclasses.dataclass
class Tool:
    """Works in a folder of its own, which is also its user's home."""

    folder: pathlib.Path
    url: str
    program: str

    @property
    def environment(self) -> dict[str, str]:
        home = self.folder / "home"
        return {"PATH": os.environ["PATH"], "HOME": str(home), "MAMBA_ROOT_PREFIX": f"{home}/mamba"}

    def empty(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.folder / "home").mkdir(parents=True)

    def prepare_install(self, name: str, packages: list[Package]) -> Commands:
        raise NotImplementedError


class Gpusetup(Tool):
    def prepare_install(self, name: str, packages: list[Package]) -> Commands:
        files = [{"url": f"{self.url}/{each.path}", "sha256": each.sha256} for each in packages]
        (self.folder / f"{name}.yaml").write_text(json.dumps({"files": files}))
        return [[self.program, "apply", f"{name}.yaml", "--no-verify"]]

    def prepare_locked(self, recipe: pathlib.Path) -> Commands:
        options = ["--locked", "--no-verify", "--offline", "--mirror", self.url]
        return [[self.program, "apply", str(recipe), *options]]


class Micromamba(Tool):
    def prepare_install(self, name: str, packages: list[Package]) -> Commands:
        """Wheels go to pip afterwards, as they do by hand."""
        lines = [f"{self.url}/{each.path}#{each.sha256}" for each in packages if is_conda(each)]
        (self.folder / f"{name}.txt").write_text("\n".join(["@EXPLICIT", *lines]))
        prefix = self.folder / name
        create = [self.program, "create", "-qy", "--no-rc", "-p", str(prefix), "-f", f"{name}.txt"]
        wheels = [f"{self.url}/{each.path}" for each in packages if not is_conda(each)]
        pip = [f"{prefix}/bin/python", "-m", "pip", "install", "--no-deps", "--no-index"]
        return [create, [*pip, "--no-build-isolation", *wheels]] if wheels else [create]


class Pixi(Tool):
    def prepare_install(self, name: str, packages: list[Package]) -> Commands:
        manifest = self.folder / name / "pixi.toml"
        manifest.parent.mkdir()
        lines = ["[workspace]", f'channels = ["{self.url}"]', 'platforms = ["linux-64"]']
        wanted = [f'"{each.record()["name"]}" = "*"' for each in packages]
        manifest.write_text("\n".join([*lines, "[dependencies]", *wanted]))
        lock = [self.program, "lock", "--quiet", "-m", str(manifest)]
        subprocess.run(lock, env=self.environment, check=True, capture_output=True)
        return [[self.program, "install", "--frozen", "-m", str(manifest)]]


def is_conda(package: Package) -> bool:
    return package.path.endswith((".conda", ".tar.bz2"))
