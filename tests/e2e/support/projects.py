"""Projects as people clone them."""

import re
import subprocess

from .user import REPOSITORY

RTX_3080 = "os: linux\nglibc: 2.35\ndriver: 550.144.03\ngpus: [{name: GeForce RTX 3080}]"
RTX_5090 = "os: linux\nglibc: 2.39\ndriver: 580.95.05\ngpus: [{name: GeForce RTX 5090}]"


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def commit(folder, date):
    """Returns the commit's hash."""
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    variables = {"GIT_COMMITTER_DATE": f"{date}T12:00:00Z", "PATH": "/usr/bin:/bin"}
    for command in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *command], check=True, env=variables, capture_output=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def makers_at(base, catalog):
    """Writes a catalog that has the indexes of PyTorch and of the other makers under `base`."""
    catalog.mkdir(exist_ok=True)
    for table in ("pytorch.tsv", "jax.tsv", "package_releases.tsv", "builds.tsv"):
        rows = (REPOSITORY / "catalog" / table).read_text()
        (catalog / table).write_text(re.sub(r"https://[^/\s]+", base, rows))
    return str(catalog)
