"""Wall time of `check` and `plan` on the catalog, and on one ten times its size: resolve.py BINARY

The large catalog has nine more copies of every release and download, each moved to majors of its
own, so that a search which fails has ten times as much to look through.
"""

import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time

RUNS = 40
FRAMEWORK_COLUMNS = ("first", "last", "cuda", "cuda_untested", "cudnn", "nccl")
MOVED_COLUMNS = {
    "cuda": ("version", "nvcc"),
    "cudnn": ("version", "cuda", "newest"),
    "nccl": ("version", "cuda", "newest"),
    "downloads": ("version", "cuda"),
    "tensorflow": FRAMEWORK_COLUMNS,
    "pytorch": FRAMEWORK_COLUMNS,
    "jax": FRAMEWORK_COLUMNS,
}
AMPERE = "os: linux\ndriver: 535.183.01\ngpus: [GeForce RTX 3080]\n"
COMMANDS = {
    "start-up alone": "--version",
    "check, works": "check os=linux gpu=RTX3080 driver=535 tensorflow=2.15",
    "check, fails": "check os=linux gpu=RTX3080 driver=535 tensorflow=1.14 cuda=10.0 cudnn=7.6",
    "check, no nearest": "check gpu=K80 gpu=RTX4090 driver=470 pytorch=2.0 cuda=11.7 python=3.10",
    "check, two frameworks": "check os=linux gpu=RTX3080 driver=535 pytorch=2.3 jax=0.7",
    "plan, this machine": "plan pytorch",
    "plan, conflict": "plan tf2-cuda10 --machine ampere.yaml",
}


def moved(cell: str, majors: int) -> str:
    return re.sub(r"(?<![.\d])\d+", lambda number: str(int(number[0]) + majors), cell)


def write_large_catalog(folder: pathlib.Path) -> None:
    folder.mkdir()
    for table, columns in MOVED_COLUMNS.items():
        text = (pathlib.Path(__file__).parents[1] / "catalog" / f"{table}.tsv").read_text()
        header, *rows = (line.split("\t") for line in text.splitlines() if line[0] != "#")
        copies = [
            [
                moved(cell, 20 * copy) if column in columns else cell
                for column, cell in zip(header, row, strict=True)
            ]
            for copy in range(1, 10)
            for row in rows
        ]
        (folder / f"{table}.tsv").write_text("\n".join("\t".join(row) for row in [header, *copies]))


def median_milliseconds(command: list[str], folder: str) -> float:
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        times.append(time.perf_counter() - started)
        if result.returncode not in (0, 3):
            sys.exit(result.stderr)
    return statistics.median(times) * 1000


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_large_catalog(pathlib.Path(scratch, "large"))
        pathlib.Path(scratch, "ampere.yaml").write_text(AMPERE)
        print(f"{'':20}{'built in':>10}{'ten times':>12}")
        for name, arguments in COMMANDS.items():
            command = [binary, "--home", "home", *arguments.split()]
            usual = median_milliseconds(command, scratch)
            large = median_milliseconds([*command, "--catalog", "large"], scratch)
            print(f"{name:20}{usual:7.0f} ms{large:9.0f} ms", flush=True)


main(*sys.argv[1:])
