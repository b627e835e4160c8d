"""gpusetup beside micromamba and pixi, on the same real packages from one loopback server."""

import os
import pathlib

from race.packages import CUDA_10, CUDNN_9, Package, bundled, from_conda_forge, write_index
from race.server import Server
from race.timing import Runs, disk_use, in_turns, run, run_races, say_lead
from race.tools import Gpusetup, Micromamba, Pixi, Tool

CAPPED_RATE = 50e6
QUICK_ROUNDS = 21
RECIPE = pathlib.Path(__file__).parents[1] / "recipes/tf2-cuda10.yaml"


def megabytes(packages: list[Package]) -> str:
    return f"{sum(package.size for package in packages) / 1e6:.0f} MB"


class Race:
    def __init__(self, binary: str, folder: pathlib.Path, rounds: int) -> None:
        self.served = pathlib.Path(os.environ["GPUSETUP_BENCH_CACHE"], "bench")
        self.cuda_10 = from_conda_forge(self.served, CUDA_10)
        self.cudnn_9 = from_conda_forge(self.served, CUDNN_9)
        write_index(self.served, self.cuda_10 + self.cudnn_9)
        self.server = Server(self.served)
        self.rounds = rounds
        self.ours = Gpusetup(folder / "gpusetup", self.server.url, binary)
        self.micromamba = Micromamba(folder / "micromamba", self.server.url, "micromamba")
        self.pixi = Pixi(folder / "pixi", self.server.url, "pixi")
        self.tools: list[Tool] = [self.ours, self.micromamba, self.pixi]

    def cold(self, title: str, packages: list[Package]) -> list[Runs]:
        def once(tool: Tool, _: int, runs: Runs) -> None:
            tool.empty()
            run(tool, tool.prepare_install("first", packages), runs)
            tool.empty()

        return in_turns(f"{title}, {megabytes(packages)}", self.tools, self.rounds, once)

    def bzip2(self) -> None:
        say_lead(self.cold("Cold, CUDA 10.0 and cuDNN 7.6", self.cuda_10), "1.7")

    def conda(self) -> None:
        say_lead(self.cold("Cold, nvcc, cuBLAS and cuDNN 9", self.cudnn_9), "1.2")

    def capped(self) -> None:
        self.server.rate = CAPPED_RATE
        ours = self.cold("The same at 50 MB/s", self.cudnn_9)[0]
        self.server.rate = None
        transfer = sum(package.size for package in self.cudnn_9) / CAPPED_RATE
        print(f"  {ours.median / transfer:.2f} times the transfer's {transfer:.1f} s; at most 1.15")

    def warm(self) -> None:
        for title, packages in (("CUDA 10.0", self.cuda_10), ("nvcc", self.cudnn_9)):
            self.warm_with(title, packages)

    def warm_with(self, title: str, packages: list[Package]) -> None:
        first = {}
        for tool in self.tools:
            tool.empty()
            first[tool.program] = tool.prepare_install("first", packages)
            run(tool, first[tool.program])

        def again(tool: Tool, _: int, runs: Runs) -> None:
            run(tool, first[tool.program], runs, sync=False)

        def start(tool: Tool, _: int, runs: Runs) -> None:
            stack = ["first"] if tool is self.ours else ["--frozen", "-m", "first/pixi.toml"]
            run(tool, [[tool.program, "run", *stack, "--", "/bin/true"]], runs, sync=False)

        def second(tool: Tool, number: int, runs: Runs) -> None:
            run(tool, tool.prepare_install(f"next{number}", packages), runs)

        pair: list[Tool] = [self.ours, self.pixi]
        say_lead(in_turns(f"Nothing to do, {title}", pair, QUICK_ROUNDS, again), "2")
        say_lead(in_turns(f"Run a command, {title}", pair, QUICK_ROUNDS, start), "2")
        before = disk_use(self.ours.folder / "home")
        say_lead(in_turns(f"A second stack, {title}", self.tools, QUICK_ROUNDS, second), "1")
        growth = (disk_use(self.ours.folder / "home") - before) / QUICK_ROUNDS
        print(f"  each takes {growth / 1e6:.1f} MB, {growth / before:.3%} of the first; at most 1%")

    def whole(self) -> None:
        packages = bundled(self.ours.program, self.served, RECIPE)

        def once(tool: Tool, _: int, runs: Runs) -> None:
            tool.empty()
            if tool is self.ours:
                run(tool, self.ours.prepare_locked(self.served / RECIPE.name), runs)
            else:
                run(tool, tool.prepare_install("first", packages), runs)
            tool.empty()

        title = f"Whole tf2-cuda10, {megabytes(packages)}; micromamba with pip"
        say_lead(in_turns(title, [self.ours, self.micromamba], self.rounds, once), "1.5")

        commands = self.ours.prepare_locked(self.served / RECIPE.name)
        run(self.ours, commands)

        def again(tool: Tool, _: int, runs: Runs) -> None:
            run(tool, commands, runs, sync=False)

        in_turns("Nothing to do, tf2-cuda10", [self.ours], QUICK_ROUNDS, again)


run_races(__doc__, Race, ["bzip2", "conda", "capped", "warm", "whole"])
