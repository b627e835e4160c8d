"""Imports a package, and checks that each of CUDA's libraries that it loads is the stack's own.

Its arguments are the module, then `gpu` or `no-gpu`, then the folders that the stack consists of.
It must run on Python 3.5.
"""

import importlib
import os
import re
import sys
import traceback
from typing import List

import imports  # noqa: F401

CANNOT_TELL = 77
LIBRARY = re.compile(r"lib(cudart|cublas|cudnn|cufft|curand|cusolver|cusparse|nvrtc|nccl|nvinfer)")
NO_DRIVER = re.compile(
    r"libcuda\.so|libnvidia-ml|nvcuda\.dll|InsufficientDriver|driver version is insufficient"
    r"|no NVIDIA driver|0 active drivers|no CUDA-capable device|No NVIDIA GPU|CudaSupportError"
    r"|CUDA Setup failed",
    re.IGNORECASE,
)


def foreign_libraries(folders: List[str]) -> List[str]:
    if not os.path.exists("/proc/self/maps"):
        return []
    with open("/proc/self/maps", "rb") as maps:
        paths = {os.fsdecode(line.split(None, 5)[-1].rstrip(b"\n")) for line in maps}
    own = tuple(os.path.realpath(folder) + os.sep for folder in folders)
    return sorted(
        path for path in paths if LIBRARY.match(os.path.basename(path)) and not path.startswith(own)
    )


def main() -> None:
    name, has_gpu = sys.argv[1], sys.argv[2] == "gpu"
    try:
        module = importlib.import_module(name)
    except Exception:
        if has_gpu or not NO_DRIVER.search(traceback.format_exc()):
            raise
        traceback.print_exc()
        sys.exit(CANNOT_TELL)
    foreign = foreign_libraries(sys.argv[3:])
    if foreign:
        sys.exit("{} loads {}, which is not the stack's".format(name, ", ".join(foreign)))
    print("imported {} {}".format(name, getattr(module, "__version__", "")).strip())


main()
