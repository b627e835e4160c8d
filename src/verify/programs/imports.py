"""Writes down each module that a check looks for, whether it is found or not.

A framework tries many packages that it does not require, so this is how gpusetup knows which
changes can affect the check. It must run on Python 3.5.
"""

import atexit
import os
import sys

LIST = os.path.abspath("imports.txt")
NAMES = set()


class Recorder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        NAMES.add(name.partition(".")[0])


@atexit.register
def write() -> None:
    with open(LIST, "wb") as file:
        file.write("\n".join(NAMES).encode("utf-8", "replace"))


sys.meta_path.insert(0, Recorder())
