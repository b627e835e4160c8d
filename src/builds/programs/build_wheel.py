"""Builds the package in the current folder with its own backend, as PEP 517 and PEP 660 describe.

Its argument is a JSON file of these settings:
log, output: the file for all that is printed, and the folder for the wheel.
backend, backend_path: as in `pyproject.toml`.
build_folder: where setuptools is to put its objects, in place of `build`; may be empty.
cards: the compute capabilities that PyTorch is to report if it sees no card.
editable_url: the folder's address, if the wheel is to be editable.
source_folders, in_place_folder: where such a build may leave files, and where the wheel keeps them.

It exits with 77 if the backend cannot make that kind of wheel. It must run on Python 3.6.
"""

import importlib
import json
import os
import sys
import zipfile
from typing import Any, Dict, List, Tuple

CANNOT_BUILD_THIS_KIND = 77


def load_backend(name: str, paths: List[str]) -> Any:
    sys.path[:1] = [os.path.abspath(path) for path in paths]
    module, _, attributes = (name or "setuptools.build_meta:__legacy__").partition(":")
    backend = importlib.import_module(module)
    for attribute in filter(None, attributes.split(".")):
        backend = getattr(backend, attribute, None)  # type: ignore[assignment]
    return backend


def keep_objects_in(folder: str) -> None:
    """setuptools would reuse the objects in `build`, whatever card they were compiled for."""
    if not os.path.exists("setup.py") and "setuptools" not in sys.modules:
        return
    distribution = importlib.import_module("setuptools").Distribution
    file = folder + ".cfg"
    with open(file, "w", encoding="utf-8") as settings:
        settings.write("[build]\nbuild_base = {}\n".format(folder.replace("%", "%%")))
    find_usual_files = distribution.find_config_files
    distribution.find_config_files = lambda self: [*find_usual_files(self), file]


def show_cards(cards: List[List[int]]) -> None:
    """Many a `setup.py` builds for the CPU, or gives up, if PyTorch sees no card."""
    importlib.import_module("torch.utils.cpp_extension")
    cuda: Any = importlib.import_module("torch.cuda")
    if cuda.is_available():
        return
    cuda.is_available = lambda: True
    cuda.device_count = lambda: len(cards)
    cuda.current_device = lambda: 0
    cuda.get_device_capability = lambda device=0: tuple(
        cards[device if isinstance(device, int) else 0]
    )


def list_files(folders: List[str]) -> Dict[str, Tuple[int, int]]:
    return {
        (folder + "/" + entry.name).lstrip("/"): (entry.stat().st_mtime_ns, entry.stat().st_size)
        for folder in folders
        if os.path.isdir(folder or ".")
        for entry in os.scandir(folder or ".")
        if entry.is_file()
    }


def finish_editable(wheel: str, made: List[str], settings: Dict[str, Any]) -> None:
    """Adds what pip would write of the wheel's origin, and the files left among the sources."""
    with zipfile.ZipFile(wheel, "a", zipfile.ZIP_DEFLATED) as archive:
        metadata = next(name for name in archive.namelist() if name.endswith(".dist-info/WHEEL"))
        metadata = metadata[: -len("WHEEL")]
        origin = {"url": settings["editable_url"], "dir_info": {"editable": True}}
        archive.writestr(metadata + "direct_url.json", json.dumps(origin))
        for path in made:
            with open(path, "rb") as file:
                archive.writestr(metadata + settings["in_place_folder"] + "/" + path, file.read())


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        settings = json.load(file)
    log = os.open(settings["log"], os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    del sys.argv[1:]

    backend = load_backend(settings["backend"], settings["backend_path"])
    build = getattr(backend, "build_editable" if settings["editable_url"] else "build_wheel", None)
    if build is None:
        sys.exit(CANNOT_BUILD_THIS_KIND)
    if settings["build_folder"]:
        keep_objects_in(settings["build_folder"])
    if settings["cards"]:
        show_cards(settings["cards"])
    folder = os.getcwd()
    before = list_files(settings["source_folders"])
    wheel = os.path.join(settings["output"], build(settings["output"]))
    if settings["editable_url"]:
        os.chdir(folder)
        after = list_files(settings["source_folders"])
        finish_editable(
            wheel, [path for path in after if after[path] != before.get(path)], settings
        )


# A build that compiles in several processes may import this file again.
if __name__ == "__main__":
    main()
