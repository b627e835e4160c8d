"""PyTorch and TensorFlow from a loopback server: gpusetup, micromamba with uv, and pixi."""

import os
import pathlib
import subprocess

from race.frameworks import Framework, Pixi, Uv
from race.packages import bundled
from race.server import Server
from race.timing import Runs, disk_use, in_turns, run, run_races, say_lead
from race.tools import Commands, Gpusetup, Tool

RECIPES = pathlib.Path(__file__).parents[1] / "recipes"
WARM_ROUNDS = 7


class Race:
    def __init__(self, binary: str, folder: pathlib.Path, rounds: int) -> None:
        self.served = pathlib.Path(os.environ["GPUSETUP_BENCH_CACHE"], "bench")
        self.served.mkdir(exist_ok=True)
        self.server = Server(self.served)
        self.rounds = rounds
        self.ours = Gpusetup(folder / "gpusetup", self.server.url, binary)
        self.uv = Uv(folder / "uv", self.server.url, "micromamba")
        self.pixi = Pixi(folder / "pixi", self.server.url, "pixi")
        self.tools: list[Tool] = [self.ours, self.uv, self.pixi]
        (folder / "small.yaml").write_text("python: 3.12\npackages: [einops]\n")
        self.small = bundled(binary, self.served, folder / "small.yaml")
        self.small = [each for each in self.small if each.path.endswith(".whl")]

    def framework(self, name: str) -> Framework:
        packages = bundled(self.ours.program, self.served, RECIPES / f"{name}.yaml")
        framework = Framework(name, self.served, packages)
        framework.publish(self.small)
        return framework

    def first_install(self, tool: Tool, framework: Framework) -> Commands:
        tool.empty()
        if isinstance(tool, Uv | Pixi):
            return tool.prepare_framework(framework)
        return self.ours.prepare_locked(framework.recipe)

    def cold(self, name: str) -> None:
        framework = self.framework(name)
        disk = {}

        def once(tool: Tool, number: int, runs: Runs) -> None:
            run(tool, self.first_install(tool, framework), runs)
            if number == 0:
                if tool is self.ours:
                    run(tool, [[tool.program, "gc", "--downloads"]])
                if tool is self.uv:
                    run(tool, [[tool.program, "clean", "-qy", "--tarballs"]])
                disk[tool.program] = disk_use(tool.folder)
            tool.empty()

        size = sum(package.size for package in framework.packages) / 1e9
        say_lead(in_turns(f"Cold {name}, {size:.1f} GB", self.tools, self.rounds, once), "1.2")
        ours, uv, pixi = (disk[tool.program] / 1e6 for tool in self.tools)
        print(f"  disk without downloads: {ours:.0f} MB, uv {uv:.0f} MB, pixi {pixi:.0f} MB")
        print(f"  {ours / uv:.3f} times uv's; at most 1.05", flush=True)

    def pytorch(self) -> None:
        self.cold("pytorch")

    def tensorflow(self) -> None:
        self.cold("tensorflow")

    def warm(self) -> None:
        """gpusetup solves here, as it does for a user, and so does uv."""
        framework = self.framework("pytorch")
        for tool in self.tools:
            run(tool, self.first_install(tool, framework))
        run(self.uv, self.uv.afresh("warming", framework, self.small))
        recipe = framework.recipe.read_text()
        (self.ours.folder / "gpusetup.yaml").write_text(recipe)

        def ours(*arguments: str) -> Commands:
            index = f"PIP_INDEX_URL={self.server.url}/pytorch/simple"
            return [["env", index, self.ours.program, *arguments]]

        # The first change fetches uv from conda-forge, with the caller's settings for that.
        subprocess.run(
            ours("--home", "home/.local/share/gpusetup", "add", "einops")[0],
            cwd=self.ours.folder,
            check=True,
            capture_output=True,
        )
        first = disk_use(self.ours.folder / "home/.local/share/gpusetup/stacks/pytorch/1")

        def measure(tool: Tool, commands: Commands, runs: Runs) -> None:
            before = disk_use(tool.folder)
            run(tool, commands, runs)
            runs.disk = max(runs.disk, disk_use(tool.folder) - before)

        def add(tool: Tool, number: int, runs: Runs) -> None:
            if tool is self.uv:
                return measure(tool, self.uv.afresh(f"added{number}", framework, self.small), runs)
            run(tool, ours("drop", "einops"))
            return measure(tool, ours("add", "einops"), runs)

        def second(tool: Tool, number: int, runs: Runs) -> None:
            name = f"next{number}"
            if tool is self.uv:
                return measure(tool, self.uv.afresh(name, framework, []), runs)
            if tool is self.pixi:
                return measure(tool, self.pixi.prepare_framework(framework, name), runs)
            (tool.folder / f"{name}.yaml").write_text("pytorch: latest\n")
            return measure(tool, ours("apply", f"{name}.yaml", "--no-verify"), runs)

        for title, tools, once in (
            ("Adding einops, with checks; uv afresh", self.tools[:2], add),
            ("A second stack", self.tools, second),
        ):
            results = in_turns(title, tools, WARM_ROUNDS, once)
            print(f"  {results[0].median - results[1].median:+.2f} s beside uv; at most +1")
            growth = results[0].disk
            print(f"  {growth / 1e6:.0f} MB, {growth / first:.2%} of the stack; under 2%")


run_races(__doc__, Race, ["pytorch", "tensorflow", "warm"])
