"""Time and peak memory of `gpusetup apply`, at one size and at ten times that: memory.py BINARY"""

import hashlib
import io
import json
import pathlib
import random
import subprocess
import sys
import tarfile
import tempfile

MEGABYTE = 1_000_000
# An archive is one compressed piece many times over. xz has its default blocks and dictionary.
COMPRESSORS = {
    "gz": ["gzip", "-1"],
    "zst": ["zstd", "-3"],
    "bz2": ["bzip2"],
    "xz": ["xz", "-T2", "--lzma2=preset=1,dict=8MiB"],
}
PIECE = 100 * MEGABYTE


def write_large_archive(archive: pathlib.Path, pieces: int, piece: bytes) -> None:
    member = tarfile.TarInfo("data")
    member.size = pieces * PIECE
    command = COMPRESSORS[archive.suffix[1:]]
    with archive.open("wb") as file:
        file.write(subprocess.check_output(command, input=member.tobuf()))
        file.writelines([piece] * pieces)
        file.write(subprocess.check_output(command, input=bytes(2048)))


def write_many_files(archive: pathlib.Path, count: int) -> None:
    with tarfile.open(archive, "w") as tar:
        for number in range(count):
            member = tarfile.TarInfo(f"targets/x86_64-linux/include/{number // 100}/{number}.h")
            member.size = 1000
            tar.addfile(member, io.BytesIO(bytes(member.size)))


def measure(binary: str, title: str, archive: pathlib.Path) -> None:
    with archive.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    with tempfile.TemporaryDirectory() as scratch:
        recipe, figures = pathlib.Path(scratch, "bench.yaml"), pathlib.Path(scratch, "figures")
        recipe.write_text(json.dumps({"files": [{"url": str(archive), "sha256": digest}]}))
        apply = [binary, "apply", str(recipe), "--quiet", "--home", f"{scratch}/home"]
        timed = ["/usr/bin/time", "--format=%e %M", f"--output={figures}", *apply]
        subprocess.run(["sync"], check=True)
        subprocess.run(timed, check=True, stdout=subprocess.DEVNULL)
        seconds, kibibytes = figures.read_text().split()
    print(f"{title:20}{seconds:>7} s{int(kibibytes) * 1024 / MEGABYTE:6.0f} MB", flush=True)


def main(binary: str) -> None:
    # Four bits of chance to a byte, so that it shrinks to about half, as NVIDIA's libraries do.
    content = random.Random(0).randbytes(PIECE).translate(bytes(range(16)) * 16)
    with tempfile.TemporaryDirectory() as scratch:
        for kind, command in COMPRESSORS.items():
            piece = subprocess.check_output(command, input=content)
            for pieces in (4, 40):
                archive = pathlib.Path(scratch, f"large.tar.{kind}")
                write_large_archive(archive, pieces, piece)
                measure(binary, f"{kind}, {pieces * PIECE // MEGABYTE} MB", archive)
                archive.unlink()
        for count in (10_000, 100_000):
            write_many_files(pathlib.Path(scratch, "many.tar"), count)
            measure(binary, f"{count:,} files", pathlib.Path(scratch, "many.tar"))


main(sys.argv[1])
