"""Writes catalog/dates.tsv from pip's default index.

Usage: release_dates.py [INDEX]
"""

import itertools
import json
import re
import sys
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path

from pip._internal.models.index import PyPI

TABLE = Path(__file__).parent.parent / "catalog" / "dates.tsv"
# Each package, with the number of leading parts that its releases may share in one row.
PACKAGES = {
    "torch": 2,
    "tensorflow": 2,
    "jax": 3,
    "numpy": 2,
    "scipy": 2,
    "pandas": 2,
    "xformers": 3,
    "onnxruntime-gpu": 2,
    "transformers": 2,
}
OLDEST = "2017"
HEADER = """\
# When some often pinned packages were released, and for which Pythons. With it `plan`, which asks
# no index, can tell a project's age and a Python for its pins. Written by `./dev catalog --dates`.
# first, last: the releases that the row covers. released: the date of the first.
# python: the interpreters that have wheels on Linux x86_64; empty if one wheel serves several.
# Source: the files on PyPI.
package\tfirst\tlast\treleased\tpython
"""

Numbers = tuple[int, ...]


@dataclass
class Release:
    date: str = "9999"
    pythons: set[Numbers] = field(default_factory=set)
    is_for_linux: bool = False


def read_releases(index: str, package: str) -> dict[Numbers, Release]:
    request = urllib.request.Request(
        f"{index}/{package}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    with urllib.request.urlopen(request) as answer:
        files = json.load(answer)["files"]
    releases: dict[Numbers, Release] = {}
    for file in files:
        name = file["filename"]
        match = re.match(r"[\w-]+?-(\d+(?:\.\d+)+)(?:\.post\d+)?(?:-|\.tar|\.zip)", name)
        if match is None:
            continue
        release = releases.setdefault(tuple(map(int, match[1].split("."))), Release())
        release.date = min(release.date, file["upload-time"][:10])
        if (
            re.search(r"manylinux.*x86_64\.whl$", name)
            or not name.endswith(".whl")
            or "-any." in name
        ):
            release.is_for_linux = True
        tag = re.search(r"-cp(\d)(\d+)-cp.*manylinux.*x86_64", name)
        if tag:
            release.pythons.add((int(tag[1]), int(tag[2])))
    return {
        key: each for key, each in releases.items() if each.is_for_linux and each.date >= OLDEST
    }


def dotted(numbers: Numbers) -> str:
    return ".".join(map(str, numbers))


def rows_of(package: str, releases: dict[Numbers, Release]) -> list[str]:
    def row_key(version: Numbers) -> tuple[Numbers, list[Numbers]]:
        return version[: PACKAGES[package]], sorted(releases[version].pythons)

    rows = []
    for (_, pythons), group in itertools.groupby(sorted(releases), row_key):
        versions = list(group)
        cells = [package, dotted(versions[0]), dotted(versions[-1]), releases[versions[0]].date]
        rows.append("\t".join([*cells, ",".join(map(dotted, pythons)) or "-"]) + "\n")
    return rows


def main() -> None:
    index = sys.argv[1] if len(sys.argv) > 1 else PyPI.simple_url
    rows = [row for package in PACKAGES for row in rows_of(package, read_releases(index, package))]
    TABLE.write_text(HEADER + "".join(rows), encoding="utf-8")


main()
