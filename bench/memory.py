"""Time and peak memory of `gpusetup apply`, at one size and at ten times that."""

import argparse
import hashlib
import io
import json
import pathlib
import random
import subprocess
import tarfile
import tempfile
import zipfile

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


def write_wheel(wheel: pathlib.Path, count: int) -> None:
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as files:
        for number in range(count):
            files.writestr(f"many/include/operators/{number // 100}/{number}.h", bytes(1000))
        files.writestr("many-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: many\nVersion: 1")
        files.writestr("many-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
        files.writestr("many-1.dist-info/RECORD", "")


def recipe_of(archive: pathlib.Path) -> str:
    if archive.suffix == ".whl":
        return json.dumps({"python": "3.12", "packages": [f"many @ {archive.as_uri()}"]})
    with archive.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    return json.dumps({"files": [{"url": str(archive), "sha256": digest}]})


def time_command(title: str, command: list[str]) -> None:
    with tempfile.NamedTemporaryFile("r") as figures:
        subprocess.run(["sync"], check=True)
        timed = ["/usr/bin/time", "--format=%e %M", f"--output={figures.name}", *command]
        subprocess.run(timed, check=True, stdout=subprocess.DEVNULL)
        seconds, kibibytes = figures.read().split()
    print(f"{title:36}{seconds:>7} s{int(kibibytes) * 1024 / MEGABYTE:6.0f} MB", flush=True)


def measure(binary: str, title: str, archive: pathlib.Path, stacks: int = 1) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        gpusetup = [binary, "--quiet", "--home", f"{scratch}/home"]
        recipes = [f"{scratch}/s{number}.yaml" for number in range(stacks)]
        for recipe in recipes:
            pathlib.Path(recipe).write_text(recipe_of(archive))
            if archive.suffix == ".whl":  # The solvers' memory is their own.
                subprocess.run([*gpusetup, "lock", recipe], check=True, stdout=subprocess.DEVNULL)
        time_command(title, [*gpusetup, "apply", recipes[0]])
        if stacks == 1:
            return
        for recipe in recipes[1:-1]:
            apply = [*gpusetup, "apply", recipe, "--no-verify"]
            subprocess.run(apply, check=True, stdout=subprocess.DEVNULL)
        time_command(f"  stack number {stacks}", [*gpusetup, "apply", recipes[-1]])
        time_command("  the same again", [*gpusetup, "apply", recipes[-1]])
        for command in (["verify", "s0"], ["list"], ["remove", "s0"], ["gc", "--downloads"]):
            time_command("  " + " ".join(command), [*gpusetup, *command])


def measure_many_files(binary: str, scratch: pathlib.Path) -> None:
    for name, write in (("many.tar", write_many_files), ("many-1-py3-none-any.whl", write_wheel)):
        for count, stacks in ((10_000, 1), (100_000, 10)):
            write(scratch / name, count)
            measure(binary, f"{name[-3:]}, {count:,} files", scratch / name, stacks)


def measure_large_files(binary: str, scratch: pathlib.Path) -> None:
    # Four bits of chance to a byte, so that it shrinks to about half, as NVIDIA's libraries do.
    content = random.Random(0).randbytes(PIECE).translate(bytes(range(16)) * 16)
    for kind, command in COMPRESSORS.items():
        piece = subprocess.check_output(command, input=content)
        for pieces in (4, 40):
            archive = scratch / f"large.tar.{kind}"
            write_large_archive(archive, pieces, piece)
            measure(binary, f"{kind}, {pieces * PIECE // MEGABYTE} MB", archive)
            archive.unlink()


def main() -> None:
    kinds = {"large": measure_large_files, "many": measure_many_files}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--only", nargs="+", choices=list(kinds), default=list(kinds))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for kind in options.only:
            kinds[kind](options.binary, pathlib.Path(scratch))


main()
