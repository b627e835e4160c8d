"""Compares the catalog's rows with the GPU code in the real wheels on pip's default index.

Usage: compare_code.py GPUSETUP [--index URL] [--catalog FOLDER] PACKAGE[==VERSION]...

A version stands for the newest that starts with it. Each wheel is downloaded, read by gpusetup and
deleted. The exit code is 1 if a row promises a card that the wheel has no code for.
"""

import argparse
import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

from pip._internal.models.index import PyPI

Numbers = tuple[int, ...]
Row = dict[str, str]

# The compute capabilities of cards for x86_64.
CARDS = "3.0 3.5 3.7 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 10.3 12.0 12.1"
FITS = ["none", "ptx", "machine-code"]


def numbers(text: str) -> Numbers:
    return tuple(map(int, re.findall(r"\d+", text)))


def read_table(folder: Path, name: str) -> list[Row]:
    lines = (folder / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    rows = csv.DictReader(
        (line for line in lines if not line.startswith("#")), delimiter="\t", quoting=csv.QUOTE_NONE
    )
    return [{key: value for key, value in row.items() if value != "-"} for row in rows]


def find_wheel(index: str, package: str, start: Numbers) -> tuple[Numbers, str]:
    """Returns the version and the address of the newest wheel for Linux on x86_64."""
    page = f"{index}/{package}/"
    request = urllib.request.Request(
        page, headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request) as answer:
        files = json.load(answer)["files"]
    wheels = []
    for file in files:
        name = re.match(r"\w+-([\d.]+)(\.post\d+)?-.*(linux.*x86_64|any)\.whl$", file["filename"])
        if name and numbers(name[1])[: len(start)] == start:
            wheels.append((numbers(name[1]), urllib.parse.urljoin(page, file["url"])))
    if not wheels:
        raise LookupError("the index has no such wheel for Linux")
    return max(wheels)


def rows_for(catalog: Path, package: str, version: Numbers) -> tuple[str, list[Row]]:
    """Returns the name that the check `code.NAME` has, and the rows that describe the wheel."""

    def covers(row: Row) -> bool:
        first, last = (numbers(row.get(key, row.get("version", ""))) for key in ("first", "last"))
        is_for_linux = "linux" in row.get("os", "linux")
        return is_for_linux and first <= version and version[: len(last)] <= last

    cuda = "".join(re.findall(r"-cu(?:da)?(\d+)", package))
    if library := re.match(r"nvidia-(cudnn|nccl)", package):
        rows = filter(covers, read_table(catalog, library[1]))
        return library[1], [row for row in rows if re.search(rf"\b{cuda}\b", row["cuda"])]
    for start, table in (
        ("torch$", "pytorch"),
        ("tensorflow(-gpu)?$", "tensorflow"),
        ("jax", "jax"),
    ):
        if re.match(start, package):
            rows = filter(covers, read_table(catalog, table))
            if table == "jax":
                return table, [row for row in rows if row["build"].startswith("cuda" + cuda)]
            return table, [row for row in rows if row["build"] != "cpu" and "index" not in row]
    rows = filter(covers, read_table(catalog, "package_releases"))
    return package, [row for row in rows if row["package"] == package]


def believed_fit(row: Row, card: Numbers) -> str | None:
    """As the resolver judges a row. None if the row does not say."""
    lowest = numbers(row.get("sm_min", "0"))
    sass, ptx = (
        [numbers(each) for each in row.get(key, "").split(",") if each] for key in ("sass", "ptx")
    )
    if card < lowest:
        return "none"
    if "sm_max" in row:
        if card[0] <= numbers(row["sm_max"])[0]:
            return "machine-code"
        return "ptx" if row.get("jit") == "yes" else "none"
    if not sass:
        return None
    if any(target[0] == card[0] and target <= card for target in sass):
        return "machine-code"
    return "ptx" if any(target <= card for target in ptx) else "none"


def read_wheel(gpusetup: str, url: str, optional: list[Row]) -> tuple[dict[str, str], list[str]]:
    """Returns the worst fit of its needed libraries for each card, and a line about each."""
    needed: list[list[str]] = []
    variants: list[list[str]] = []
    names_by_targets: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        wheel, library = Path(folder, "wheel"), Path(folder, "library")
        urllib.request.urlretrieve(url, wheel)
        with zipfile.ZipFile(wheel) as archive:
            for member in archive.namelist():
                name = Path(member).name
                spellings = (name.removeprefix("lib"), Path(member).parent.name + "/")
                rule = next(
                    (row for row in optional for each in spellings if each.startswith(row["file"])),
                    {},
                )
                if not re.search(r"\.so(\.\d+)*$", name) or rule.get("variants") == "no":
                    continue
                with archive.open(member) as source, library.open("wb") as copy:
                    shutil.copyfileobj(source, copy, 1 << 20)
                command = [gpusetup, "__inspect", "code", str(library), *CARDS.split()]
                targets, *fits = subprocess.check_output(command, text=True).splitlines()
                if targets != "no GPU code":
                    names_by_targets.setdefault(targets, []).append(name)
                    (variants if rule else needed).append(fits)
    if variants:
        needed.append([max(fits, key=FITS.index) for fits in zip(*variants, strict=True)])
    worst = [min(fits, key=FITS.index) for fits in zip(*needed, strict=True)]
    lines = [
        f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {targets}"
        for targets, names in names_by_targets.items()
    ]
    return dict(zip(CARDS.split(), worst, strict=False)), lines


def compare(options: argparse.Namespace, requirement: str) -> bool:
    """Prints what it finds. Returns whether a row promises too much."""
    package, _, start = requirement.partition("==")
    version, url = find_wheel(options.index, package, numbers(start))
    name, rows = rows_for(options.catalog, package, version)
    optional = [
        row for row in read_table(options.catalog, "optional_code") if row["name"] in (name, "*")
    ]
    fits, lines = read_wheel(options.gpusetup, url, optional)
    print(f"{package} {'.'.join(map(str, version))}", *lines or ["no GPU code"], sep="\n  ")
    if not rows:
        print("  the catalog has no row for it")
    differences: dict[tuple[str, str], list[str]] = {}
    for card, fit in fits.items():
        for belief in {believed_fit(row, numbers(card)) for row in rows} - {fit}:
            if belief or fit == "none":
                differences.setdefault((belief or "nothing", fit), []).append(card)
    for (belief, fit), cards in differences.items():
        print(f"  ! {', '.join(cards)}: the catalog says {belief}, and the wheel has {fit}")
    return any(
        belief in FITS and FITS.index(belief) > FITS.index(fit) for belief, fit in differences
    )


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("gpusetup")
    parser.add_argument("requirements", nargs="+")
    parser.add_argument("--index", default=PyPI.simple_url)
    parser.add_argument("--catalog", type=Path, default=Path(__file__).parent.parent / "catalog")
    options = parser.parse_args()
    has_faults = False
    for requirement in options.requirements:
        try:
            has_faults |= compare(options, requirement)
        except (LookupError, OSError) as error:
            print(f"{requirement}\n  ! not read: {error}")
            has_faults = True
        sys.stdout.flush()
    return int(has_faults)


sys.exit(main())
