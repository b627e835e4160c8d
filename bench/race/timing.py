"""Times commands, in turns, and sums the runs up."""

import argparse
import dataclasses
import os
import pathlib
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from race.tools import Commands, Tool


@dataclasses.dataclass
class Runs:
    seconds: list[float] = dataclasses.field(default_factory=list)
    processor: list[float] = dataclasses.field(default_factory=list)
    megabytes: float = 0
    disk: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        scale, unit = (1, "s") if self.median >= 1 else (1000, "ms")
        low, middle, high, busy = (
            f"{scale * seconds:.1f}"
            for seconds in (
                min(self.seconds),
                self.median,
                max(self.seconds),
                statistics.median(self.processor),
            )
        )
        return f"{middle} {unit} ({low} to {high}), CPU {busy} {unit}, {self.megabytes:.0f} MB"


def run(tool: Tool, commands: Commands, runs: Runs | None = None, *, sync: bool = True) -> None:
    """GNU time starts each, because a child of Python would count Python's memory as its own."""
    peak, log = tool.folder / "peak", tool.folder / "log"
    os.sync()
    before, start = children_seconds(), time.perf_counter()
    for command in commands:
        timed = ["/usr/bin/time", "--format=%M", "--append", f"--output={peak}", *command]
        with log.open("w") as output:
            ended = subprocess.run(
                timed, cwd=tool.folder, env=tool.environment, stdout=output, stderr=output
            )
        if ended.returncode != 0:
            sys.exit(f"{command} failed:\n{log.read_text()}")
    if sync:
        os.sync()
    if runs is not None:
        runs.seconds.append(time.perf_counter() - start)
        runs.processor.append(children_seconds() - before)
        runs.megabytes = max(runs.megabytes, *(int(k) * 1.024e-3 for k in peak.read_text().split()))
    peak.unlink()


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def in_turns(
    title: str, tools: list[Tool], rounds: int, once: Callable[[Tool, int, Runs], None]
) -> list[Runs]:
    """Each round begins with the next tool. Prints the results, and returns them in order."""
    results = [Runs() for _ in tools]
    for number in range(rounds):
        for turn in range(len(tools)):
            index = (number + turn) % len(tools)
            once(tools[index], number, results[index])
    print(f"\n{title}; {rounds} runs each")
    for tool, runs in zip(tools, results, strict=True):
        print(f"  {type(tool).__name__.lower():12}{runs}", flush=True)
    return results


def disk_use(folder: pathlib.Path) -> int:
    return int(subprocess.check_output(["du", "-sB1", folder]).split()[0])


def say_lead(results: list[Runs], target: str) -> None:
    lead = min(runs.median for runs in results[1:]) / results[0].median
    print(f"  {lead:.2f} times as fast as the faster peer; the target is {target}", flush=True)


def run_races(
    description: str, make: Callable[[str, pathlib.Path, int], object], races: list[str]
) -> None:
    """Reads the command line. A race is a method of what `make` returns."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("binary")
    parser.add_argument("--only", nargs="+", choices=races, default=races)
    parser.add_argument("--rounds", type=int, default=3, help="of the cold installs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        race = make(options.binary, pathlib.Path(folder), options.rounds)
        for name in options.only:
            getattr(race, name)()
