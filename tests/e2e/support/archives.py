"""Archives in memory. Members are a dict of path to content: text, bytes, Program or Link."""

import base64
import hashlib
import io
import json
import random
import subprocess
import tarfile
import zipfile


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


class Link(str):
    """A symbolic link's target."""


class Program(bytes):
    """An executable file."""

    def __new__(cls, content):
        return super().__new__(cls, as_bytes(content))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def under(folder, members):
    return {f"{folder}/{path}": content for path, content in members.items()}


def tar(members, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for path, content in members.items():
            entry = tarfile.TarInfo(path)
            if isinstance(content, Link):
                entry.type, entry.linkname = tarfile.SYMTYPE, content
                archive.addfile(entry)
                continue
            entry.mode = 0o755 if isinstance(content, Program) else 0o644
            data = as_bytes(content)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in members.items():
            member = zipfile.ZipInfo(path)  # With no date, so that its hash stays.
            if isinstance(content, Program):
                member.external_attr = 0o100755 << 16
            archive.writestr(member, content, method)
    return buffer.getvalue()


def zstd(content):
    return subprocess.run(["zstd", "-q"], input=content, capture_output=True, check=True).stdout


def conda_metadata(members, index):
    paths = [
        {
            "_path": path,
            "path_type": "softlink" if isinstance(content, Link) else "hardlink",
            "sha256": sha256(as_bytes(content)),
            "size_in_bytes": len(as_bytes(content)),
        }
        for path, content in members.items()
    ]
    return {
        "info/index.json": json.dumps(index),
        "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}),
    }


def conda_package(stem, members, index=None):
    """A `.conda` file. As in real ones, its licences are among the payload."""
    return zipped(
        {
            "metadata.json": '{"conda_pkg_format_version": 2}',
            f"pkg-{stem}.tar.zst": zstd(tar(members | {"info/licenses/LICENSE": stem})),
            f"info-{stem}.tar.zst": zstd(tar(conda_metadata(members, index or {}))),
        }
    )


def old_makeself(members):
    """The form of Makeself 2.1, which CUDA's installers use. Running it leaves a trace."""
    payload = tar(under(".", members), "gz")
    script = [
        "#!/bin/sh",
        "# This script was generated using Makeself 2.1.4",
        'touch "$HOME/installer-was-run"',
        f'filesizes="{len(payload)}"',
        *(["# " + "licence text " * 5] * 220),
        'offset=`head -n LINES "$0" | wc -c | tr -d " "`',
        "exit 0",
    ]
    return (
        "".join(line + "\n" for line in script).replace("LINES", str(len(script))).encode()
        + payload
    )


def real_makeself(members, folder):
    """Made by Debian's makeself, which states its length in the newer way."""
    tree = folder / "tree"
    tree.mkdir(parents=True)
    subprocess.run(["tar", "-x", "-C", tree], input=tar(members), check=True)
    command = ["makeself", "--quiet", tree, folder / "made.run", "CUDA", "./cuda-installer"]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "made.run").read_bytes()


def record_hash(content):
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip(
        "="
    )


def wheel(name, version, requires=(), files=None):
    """A pure-Python wheel whose module holds its version. Returns the file's name and bytes."""
    info = f"{name}-{version}.dist-info"
    metadata = [
        "Metadata-Version: 2.1",
        f"Name: {name}",
        f"Version: {version}",
        *(f"Requires-Dist: {requirement}" for requirement in requires),
    ]
    members = {
        f"{name}.py": f"VERSION = {version!r}\n",
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    } | (files or {})
    lines = [f'"{path}",{record_hash(as_bytes(content))},' for path, content in members.items()]
    members.setdefault(f"{info}/RECORD", "\n".join([*lines, f"{info}/RECORD,,"]) + "\n")
    return f"{name}-{version}-py3-none-any.whl", zipped(members)
