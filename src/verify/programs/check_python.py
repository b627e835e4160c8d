"""Checks that this Python is the version given, and that its compiled modules load.

Like the other checks it must run on Python 3.5, and its last line of output is the verdict.
"""

import importlib
import platform
import sys


def main(expected: str) -> None:
    if platform.python_version() != expected:
        sys.exit("this is Python {}, not {}".format(platform.python_version(), expected))
    for module in ("ctypes", "ssl", "zlib"):
        importlib.import_module(module)
    print("Python {} runs".format(expected))


main(sys.argv[1])
