"""Brings the catalog's downloads up to date, and prints the change as a diff.

cuDNN's rows come from NVIDIA's manifests and micromamba's from conda-forge. Releases whose rules
need a person (a new CUDA, cuDNN line or framework) are named on standard error.
"""

import argparse
import csv
import difflib
import json
import pathlib
import re
import subprocess
import sys
import urllib.request
from collections.abc import Callable, Iterator

Row = dict[str, str]

KEY = ("component", "version", "cuda", "os", "arch")
NVIDIA_PLATFORMS = {
    "linux-x86_64": ("linux", "x86_64"),
    "linux-sbsa": ("linux", "aarch64"),
    "windows-x86_64": ("windows", "x86_64"),
}
CONDA_PLATFORMS = {"linux-64": ("linux", "x86_64"), "win-64": ("windows", "x86_64")}
FRAMEWORKS = {"tensorflow": "tensorflow", "pytorch": "torch", "jax": "jax"}


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version))


def read(url: str) -> str:
    with urllib.request.urlopen(url, timeout=60) as answer:
        return str(answer.read().decode())


class Catalog:
    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder
        self.downloads = self.table("downloads")
        self.addresses = {row["name"]: row["url"] for row in self.table("addresses")}

    def lines(self, name: str) -> list[str]:
        return (self.folder / f"{name}.tsv").read_text().splitlines(keepends=True)

    def table(self, name: str) -> list[Row]:
        rows = (line for line in self.lines(name) if not line.startswith("#"))
        return list(csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))

    def put(self, row: Row) -> None:
        """Over the row for the same file, or else after the last one that is no newer."""
        place = len(self.downloads)
        for index, old in enumerate(self.downloads):
            if all(old[column] == row[column] for column in KEY):
                self.downloads[index] = row
                return
            if old["component"] == row["component"] and numbers(old["version"]) <= numbers(
                row["version"]
            ):
                place = index + 1
        self.downloads.insert(place, row)

    def save(self) -> Iterator[str]:
        before = self.lines("downloads")
        columns = list(self.downloads[0])
        rows = [columns, *([row[column] for column in columns] for row in self.downloads)]
        after = [line for line in before if line.startswith("#")]
        after += ["\t".join(row) + "\n" for row in rows]
        (self.folder / "downloads.tsv").write_text("".join(after))
        return difflib.unified_diff(before, after, "a/downloads.tsv", "b/downloads.tsv", n=0)


def name_unknown(what: str, table: str, found: list[str], known: list[str], parts: int) -> None:
    newest = max(numbers(version)[:parts] for version in known)
    if newer := sorted({numbers(v)[:parts] for v in found if numbers(v)[:parts] > newest}):
        releases = ", ".join(".".join(map(str, version)) for version in newer)
        print(f"{table}.tsv needs rows for {what} {releases}", file=sys.stderr)


def manifests_in(folder_url: str) -> list[str]:
    return sorted(set(re.findall(r"redistrib_([\d.]+)\.json", read(f"{folder_url}/"))), key=numbers)


def refresh_nvidia(catalog: Catalog) -> None:
    known = [row["version"] for row in catalog.table("cuda")]
    name_unknown("CUDA", "cuda", manifests_in(catalog.addresses["cuda-archives"]), known, 3)

    folder_url = catalog.addresses["cudnn-archives"]
    releases = manifests_in(folder_url)
    name_unknown("cuDNN", "cudnn", releases, [row["version"] for row in catalog.table("cudnn")], 2)
    for release in releases:
        cudnn = json.loads(read(f"{folder_url}/redistrib_{release}.json"))["cudnn"]
        for platform, (system, arch) in NVIDIA_PLATFORMS.items():
            for variant, file in cudnn.get(platform, {}).items():
                if not variant.startswith("cuda"):
                    continue
                # NVIDIA's `cuda10` builds are for 10.2 alone.
                cuda = "10.2" if variant == "cuda10" else variant.removeprefix("cuda")
                catalog.put(
                    dict(zip(KEY, ("cudnn", cudnn["version"], cuda, system, arch), strict=True))
                    | {"url": f"{folder_url}/{file['relative_path']}"}
                    | {"digest": f"sha256:{file['sha256']}", "size": str(file["size"])}
                )


def refresh_conda_forge(catalog: Catalog) -> None:
    for platform, (system, arch) in CONDA_PLATFORMS.items():
        search = ["micromamba", "search", "--json", "--override-channels", "-c", "conda-forge"]
        answer = subprocess.check_output([*search, "--platform", platform, "micromamba"])
        # Later builds of a release link to other packages, and cannot run alone.
        packages = [p for p in json.loads(answer)["result"]["pkgs"] if p["build_number"] == 0]
        newest = max(packages, key=lambda package: numbers(package["version"]))
        identity = ("micromamba-package", newest["version"], "-", system, arch)
        catalog.put(
            dict(zip(KEY, identity, strict=True))
            | {"url": f"{platform}/{newest['fn']}"}
            | {"digest": f"sha256:{newest['sha256']}", "size": str(newest["size"])}
        )


def refresh_python(catalog: Catalog) -> None:
    for table, package in FRAMEWORKS.items():
        rows = catalog.table(table)
        # The next release has wheels for the newest Python that the last one has.
        python = rows[-1]["python"].split(",")[-1]
        pip = [sys.executable, "-m", "pip", "index", "versions", package, "--only-binary=:all:"]
        answer = subprocess.run(
            [*pip, "--python-version", python], capture_output=True, text=True, check=True
        )
        releases = answer.stdout.split("Available versions: ")[1].splitlines()[0].split(", ")
        name_unknown(package, table, releases, [row["last"] for row in rows], 2)


def main() -> None:
    sources: dict[str, Callable[[Catalog], None]] = {
        "nvidia": refresh_nvidia,
        "conda-forge": refresh_conda_forge,
        "python": refresh_python,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sources, default=sources)
    default_folder = pathlib.Path(__file__).parents[1] / "catalog"
    parser.add_argument("--catalog", type=pathlib.Path, default=default_folder)
    options = parser.parse_args()

    catalog = Catalog(options.catalog)
    for name in options.only:
        try:
            sources[name](catalog)
        except (OSError, ValueError, KeyError, subprocess.CalledProcessError) as error:
            sys.exit(f"cannot read {name}: {error!r}. Nothing was changed; `--only` leaves it out")
    sys.stdout.writelines(catalog.save())


main()
