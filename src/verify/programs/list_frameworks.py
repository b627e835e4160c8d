"""Prints each framework that this Python has, a tab and its version, and imports none.

For each folder of NVIDIA's libraries that wheels have brought, it prints `cuda` and that folder,
and for each package `package` and its name. The version carries the build where that is known, as
in 2.8.0+cu126. It must run on Python 3.5.
"""

import glob
import os
import re
import sys

FRAMEWORKS = {
    "tensorflow": "tensorflow",
    "tensorflow_gpu": "tensorflow",
    "tensorflow_cpu": "tensorflow",
    "torch": "pytorch",
    "jax": "jax",
}


def build_of(name: str, folder: str) -> str:
    if name == "torch":
        with open(os.path.join(folder, "torch", "version.py")) as file:
            cuda = re.search(r"^cuda\b.*= ['\"](\d+)\.(\d+)", file.read(), re.M)
        return "+cu" + "".join(cuda.groups()) if cuda else "+cpu"
    has_plugin = glob.glob(os.path.join(glob.escape(folder), "jax_cuda*"))
    return "+cpu" if name == "tensorflow_cpu" or (name == "jax" and not has_plugin) else ""


def main() -> None:
    for folder in filter(os.path.isdir, sys.path):
        for entry in sorted(os.listdir(folder)):
            if entry.endswith((".dist-info", ".egg-info")):
                print("package", entry.split("-")[0], sep="\t")
            found = re.match(r"(\w+)-(\d+\.\d+\.\d+).*\.(dist|egg)-info$", entry)
            if found and found.group(1) in FRAMEWORKS:
                name, version = found.group(1, 2)
                print(FRAMEWORKS[name], version + build_of(name, folder), sep="\t")
        for pattern in ("nvidia/*/lib", "nvidia/*/bin", "torch/lib"):
            for libraries in glob.glob(os.path.join(glob.escape(folder), pattern)):
                if any("cud" in file or "cublas" in file for file in os.listdir(libraries)):
                    print("cuda", os.path.normpath(libraries), sep="\t")


main()
