"""Peak memory of `gpusetup apply` on archives of growing size: memory.py BINARY [ARCHIVE...]

Each generated archive holds one file. Real archives can be named after the binary.
"""

import hashlib
import json
import pathlib
import random
import subprocess
import sys
import tempfile

MEGABYTE = 1_000_000
COMPRESSORS = {"tar.gz": "gzip -1", "tar.zst": "zstd -3", "tar.xz": "xz -0 -T0"}


def make_archive(folder: pathlib.Path, kind: str, megabytes: int) -> pathlib.Path:
    block = random.Random(0).randbytes(MEGABYTE // 100) * 50 + bytes(MEGABYTE // 2)
    with (folder / "data").open("wb") as data:
        for _ in range(megabytes):
            data.write(block)
    archive = folder / f"{megabytes}-MB.{kind}"
    subprocess.run(
        ["tar", "-cf", archive, "-I", COMPRESSORS[kind], "-C", folder, "data"], check=True
    )
    (folder / "data").unlink()
    return archive


def peak_megabytes(binary: str, archives: list[pathlib.Path]) -> float:
    files = []
    for archive in archives:
        with archive.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        files.append({"url": str(archive.resolve()), "sha256": digest})
    with tempfile.TemporaryDirectory() as scratch:
        recipe, peak = pathlib.Path(scratch, "bench.yaml"), pathlib.Path(scratch, "peak")
        recipe.write_text(json.dumps({"files": files}))
        apply = [binary, "apply", str(recipe), "--quiet", "--home", f"{scratch}/home"]
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak}", *apply]
        subprocess.run(timed, check=True, stdout=subprocess.DEVNULL)
        return int(peak.read_text()) * 1024 / MEGABYTE


def main(binary: str, *real_archives: str) -> None:
    for kind in COMPRESSORS:
        for megabytes in (20, 2000):
            with tempfile.TemporaryDirectory() as scratch:
                archive = make_archive(pathlib.Path(scratch), kind, megabytes)
                print(f"{archive.name:20}{peak_megabytes(binary, [archive]):6.0f} MB", flush=True)
    if real_archives:
        peak = peak_megabytes(binary, [pathlib.Path(archive) for archive in real_archives])
        print(f"{'the named archives':20}{peak:6.0f} MB")


main(*sys.argv[1:])
