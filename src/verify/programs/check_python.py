"""Checks that this Python is the version given, that its compiled modules load, and that it is at
home in its folder. Any further arguments are libraries that it must find by their names alone.

It must run on Python 2.7, and so has no function that would need annotations. As in the other
checks, its last line of output is the verdict.
"""

import ctypes
import importlib
import os
import platform
import subprocess
import sys
import sysconfig

EXPECTED, LIBRARIES = sys.argv[1], sys.argv[2:]

if platform.python_version() != EXPECTED:
    sys.exit("this is Python {}, not {}".format(platform.python_version(), EXPECTED))
for module in ("ssl", "zlib"):
    importlib.import_module(module)
for library in LIBRARIES:
    ctypes.CDLL(library)

# conda writes the folder into these settings and into each script, and pip relies on both.
BUILT_FOR = sysconfig.get_config_var("BINDIR")
PROGRAMS = os.path.dirname(sys.executable)
if os.name == "posix" and not (os.path.isdir(BUILT_FOR) and os.path.samefile(BUILT_FOR, PROGRAMS)):
    sys.exit("this Python is in {}, but was installed for {}".format(PROGRAMS, BUILT_FOR))
if os.path.exists(os.path.join(PROGRAMS, "pip")):
    subprocess.check_output([os.path.join(PROGRAMS, "pip"), "--version"])

print("Python {} runs{}".format(EXPECTED, ", and finds the stack's DLLs" if LIBRARIES else ""))
