"""Runs the real binary with faults.c in it, and compares what is left."""

import functools
import os
import pathlib
import subprocess
import tempfile


@functools.cache
def library_folder():
    folder = tempfile.TemporaryDirectory()
    source = pathlib.Path(__file__).with_name("faults.c")
    subprocess.run(
        ["gcc", "-shared", "-fPIC", source, "-o", f"{folder.name}/faults.so"], check=True
    )
    return folder


def faulty(user, **settings):
    """The variables for one run. With no settings it only spares the waits for the disk."""
    variables = {f"FAULT_{name.upper()}": str(value) for name, value in settings.items()}
    preload = f"{library_folder().name}/faults.so"
    return variables | {"LD_PRELOAD": preload, "FAULT_ROOT": f"{user.folder}/"}


def operations(user, arguments, kind):
    """Runs a command undisturbed, and lists those that this kind of fault could strike."""
    with tempfile.NamedTemporaryFile("r") as log:
        user.run(*arguments, **faulty(user, kind=kind, log=log.name))
        return log.read().splitlines()


def tree(folder):
    """Each file's mode and content and each link's target. Logs and empty folders do not count."""
    found = {}
    for parent, folders, files in os.walk(folder):
        if parent.endswith("/logs"):
            continue
        for path in (os.path.join(parent, name) for name in folders + files):
            name = os.path.relpath(path, folder)
            if os.path.islink(path):
                found[name] = os.readlink(path)
            elif os.path.isfile(path):
                found[name] = (os.stat(path).st_mode, pathlib.Path(path).read_bytes())
    return found


class Checkpoint:
    """A user's folder as it is now, hard links and dates too. A home works only at its own path."""

    def __init__(self, user):
        self.folder = user.folder
        self.copy = user.folder.with_name("checkpoint")
        subprocess.run(["cp", "-a", self.folder, self.copy], check=True)

    def restore(self):
        script = 'rm -rf "$1" && exec cp -a "$0" "$1"'
        subprocess.run(["sh", "-c", script, self.copy, self.folder], check=True)
