"""Builds a PyTorch extension for two cards, and reads the GPU code of large files: builds.py BINARY

With `--scatter` after that, it builds torch-scatter from source too. Packages come from conda-forge
and the default Python index.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
CARDS = {"RTX 3080": "sm_86", "RTX 5090": "sm_120"}


class Bench:
    def __init__(self, binary: str, work: Path) -> None:
        self.binary, self.work = binary, work
        # The makers' wheels are left out, so that every package is built.
        catalog = work / "catalog"
        catalog.mkdir()
        for name in ("pytorch.tsv", "package_releases.tsv"):
            rows = (ROOT / "catalog" / name).read_text()
            (catalog / name).write_text(re.sub(r"https://[^/\s]+", "http://127.0.0.1:9", rows))
        os.environ["GPUSETUP_CATALOG"] = str(catalog)
        os.environ["GPUSETUP_HOME"] = str(work / "home")
        os.environ["GPUSETUP_SOURCE"] = "conda-forge"

    def measure(self, title: str, *arguments: str | Path) -> None:
        command = ["/usr/bin/time", "-f", "%e s, %M kB", self.binary, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        built = "built" if "building `" in done.stderr else "nothing built"
        print(f"{title}: {done.stderr.splitlines()[-1]}, {built}", flush=True)

    def require_code(self, file: Path, target: str) -> None:
        if target.encode() not in subprocess.check_output([self.binary, "__inspect", "code", file]):
            sys.exit(f"{file} has no {target}")

    def build(self, recipe: Path, module: str) -> None:
        """The recipe's last line is the list of its packages."""
        machine = self.work / "machine.yaml"
        for card, target in CARDS.items():
            machine.write_text(f"os: linux\ndriver: 580.95.05\ngpus: [{card}]\n")
            self.measure(f"{module} for an {card}", "apply", recipe, "--machine", machine)
            shown = subprocess.check_output([self.binary, "--json", "env", "bench"])
            current = Path(json.loads(shown)["path"])
            self.require_code(next(current.rglob(module + "*.so")), target)
        recipe.write_text(recipe.read_text() + "  - einops\n")
        self.measure("  another package beside it", "apply", recipe)

    def read_code(self) -> None:
        library = next(self.work.rglob("libtorch_cuda.so"))
        repeated = self.work / "repeated.so"
        with repeated.open("wb") as copy:
            for _ in range(5):
                with library.open("rb") as source:
                    shutil.copyfileobj(source, copy)
        for file in (library, repeated):
            title = f"reading {file.stat().st_size / 1e9:.1f} GB"
            self.measure(title, "__inspect", "code", file)
        repeated.unlink()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        bench = Bench(sys.argv[1], work)
        start = "name: bench\npytorch: 2.8\npython: 3.13\npackages:\n  - numpy\n"
        recipe = work / "bench.yaml"
        recipe.write_text(start)
        bench.measure("PyTorch alone", "apply", recipe)
        bench.read_code()
        extension = shutil.copytree(ROOT / "tests/gpu/extension", work / "extension")
        recipe.write_text(f"{start}  - {extension}\n")
        bench.build(recipe, "square/_C")
        if "--scatter" in sys.argv:
            recipe.write_text(f"{start}  - torch-scatter\n")
            bench.build(recipe, "_scatter_cuda")


main()
