"""Installs each project of tests/projects from real packages and runs it, beside uv, pip and
micromamba on the same file.

Nothing is asked of any server but conda-forge and the default Python index: the makers' indexes are
replaced by a closed port, and the peers get the files without them.
"""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECTS = ROOT / "tests" / "projects"
TOOLS = ["gpusetup", "uv", "pip", "micromamba"]
MAKERS = re.compile(rb"https://([^/\s]+)")
CLOSED_PORT = rb"http://127.0.0.1:9/\1"
TIME_LIMIT = 600


@dataclass
class Project:
    name: str
    year: str
    file: str
    python: str
    commit: str

    @property
    def is_conda(self) -> bool:
        return self.file.startswith("environment")


@dataclass
class Trial:
    project: Project
    work: Path
    log: Path
    variables: dict[str, str]

    @property
    def folder(self) -> Path:
        return self.work / self.project.name

    def run(self, *command: str | Path, **variables: str) -> bool:
        with self.log.open("ab") as log:
            limited = ["timeout", "--kill-after=5", str(TIME_LIMIT), *command]
            environment = self.variables | variables
            done = subprocess.run(
                limited, cwd=self.folder, env=environment, stdout=log, stderr=log, check=False
            )
        return done.returncode == 0

    def clone(self, *, for_peer: bool) -> None:
        shutil.copytree(PROJECTS / self.project.name, self.folder)
        file = self.folder / self.project.file
        text = MAKERS.sub(CLOSED_PORT, file.read_bytes())
        if for_peer:
            text = re.sub(rb"--extra-index-url .*\n", b"", text)
            text = re.sub(rb"channels:\n(  - .*\n)+", b"channels: [conda-forge]\n", text)
        file.write_bytes(text)
        if self.project.commit != "-":
            date = f"{self.project.commit}T12:00:00Z"
            author = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
            self.run("git", "init", "--quiet")
            self.run("git", "add", ".")
            self.run("git", *author, "commit", "-qm", "Add the project", GIT_COMMITTER_DATE=date)

    def install_with_peer(self, tool: str) -> bool:
        prefix, file = self.work / "environment", self.project.file
        create: list[str | Path] = ["micromamba", "create", "--yes", "--prefix", prefix]
        create += ["--override-channels", "--channel", "conda-forge"]
        if tool == "micromamba":
            return self.run(*create, "--file", file)
        what = ["-r", file] if file.endswith(".txt") else ["-e", "."]
        if file == "pyproject.toml" and "[build-system]" not in (self.folder / file).read_text():
            what = ["-r", file] if tool == "uv" else ["."]
        python = prefix / "bin" / "python"
        uv: list[str | Path] = ["uv", "pip", "install", "--python", python]
        pip: list[str | Path] = [python, "-m", "pip", "install", "--no-compile", "--no-cache-dir"]
        return self.run(*create, f"python={self.project.python}", "pip") and self.run(
            *(uv if tool == "uv" else pip), *what
        )

    def result_of(self, tool: str, gpusetup: Path) -> str:
        if tool != "gpusetup" and (tool == "micromamba") != self.project.is_conda:
            return "-"
        self.clone(for_peer=tool != "gpusetup")
        python: list[str | Path] = [self.work / "environment" / "bin" / "python"]
        if tool == "gpusetup":
            python = [gpusetup, "run", "--", "python"]
        if not (
            self.run(gpusetup, "apply") if tool == "gpusetup" else self.install_with_peer(tool)
        ):
            return "no install"
        return "runs" if self.run(*python, "compute.py") else "crashes"


def read_projects() -> list[Project]:
    lines = (PROJECTS / "projects.tsv").read_text().splitlines()
    rows = csv.DictReader([line for line in lines if not line.startswith("#")], delimiter="\t")
    return [Project(**row) for row in rows]


def variables_for(work: Path, shared: Path) -> dict[str, str]:
    catalog = shared / "catalog"
    catalog.mkdir(exist_ok=True)
    for table in ("pytorch.tsv", "jax.tsv", "package_releases.tsv"):
        rows = (ROOT / "catalog" / table).read_bytes()
        (catalog / table).write_bytes(MAKERS.sub(CLOSED_PORT, rows))
    return dict(os.environ) | {
        "GPUSETUP_SOURCE": "conda-forge",
        "GPUSETUP_HOME": str(work / "home"),
        "GPUSETUP_CATALOG": str(catalog),
        "MAMBA_ROOT_PREFIX": str(shared / "micromamba"),
        "UV_CACHE_DIR": str(work / "uv"),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_SYSTEM_CERTS": "1",
        "TMPDIR": str(work),
        "HF_HUB_OFFLINE": "1",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpusetup", type=Path)
    parser.add_argument("--only", nargs="+", help="these projects")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--results", type=Path, default=ROOT / "build" / "projects")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)

    print("| Project | Year | File | " + " | ".join(TOOLS) + " |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as shared:
        for project in read_projects():
            is_asked = not options.only or project.name in options.only
            for tool in options.tools if is_asked else []:
                log = options.results / f"{project.name}.{tool}.log"
                log.unlink(missing_ok=True)
                start = time.monotonic()
                with tempfile.TemporaryDirectory(dir=shared) as work:
                    trial = Trial(project, Path(work), log, variables_for(Path(work), Path(shared)))
                    result = trial.result_of(tool, options.gpusetup.resolve())
                seconds = round(time.monotonic() - start)
                log.with_suffix(".json").write_text(json.dumps([result, seconds]))
            # Tools that were left out keep their results from an earlier run.
            files = [options.results / f"{project.name}.{tool}.json" for tool in TOOLS]
            cells = [json.loads(file.read_text())[0] if file.exists() else "" for file in files]
            row = [project.name, project.year, f"`{project.file}`", *cells]
            print("| " + " | ".join(row) + " |", flush=True)


main()
