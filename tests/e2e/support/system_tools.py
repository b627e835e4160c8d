#!/usr/bin/python3
"""Stands in for a Linux system's programs, under the name that it is called by.

It logs each call, and keeps the machine's state in state.json. Listings are in each package
manager's own format, and an install fails, as theirs do, on a name that the index lacks.
"""

import json
import pathlib
import re
import sys
import time

name, arguments = pathlib.Path(sys.argv[0]).name, sys.argv[1:]
root = pathlib.Path(sys.argv[0]).parents[2]
state = json.loads((root / "state.json").read_text())
offered, installed = state["offered"], state["installed"]
words = [word for word in arguments if not word.startswith("-")]
with (root / "commands").open("a") as log:
    print(name, *arguments, file=log)


def install(packages):
    while (root / "slow").exists():
        time.sleep(0.01)
    for package in packages:
        known = [
            (each, version)
            for each, versions in offered.items()
            for version in versions
            if package in (each, f"{each}={version}", f"{each}-{version}")
        ]
        if not known:
            sys.exit(f"E: Unable to locate package {package}")
        installed.update(known[:1])


def list_offers(form, names):
    for package in names:
        for version in offered.get(package, []):
            print(form.format(package, version))


if name in state["failing"]:
    sys.exit(state["failing"][name])
elif name == "apt-cache":
    list_offers("{:>10} | {:>10} | http://mirror stable/main amd64 Packages", words[1:])
elif "repoquery" in words:
    list_offers("{} | {}", words[2:])
elif "search" in words:
    print("S | Name | Type | Version | Arch | Repository\n--+------+------+")
    list_offers("  | {} | package | {} | x86_64 | repo", words[1:])
elif "--list" in arguments:
    list_offers("extra {} {}", offered)
elif name in ("dpkg-query", "rpm") or "--query" in arguments:
    form = {"dpkg-query": "{} | {} | installed", "rpm": "{} | {}", "pacman": "{} {}"}[name]
    print("\n".join(form.format(*package) for package in installed.items()))
elif words[:1] == ["install"] or "--sync" in arguments:
    install(words[name != "pacman" :])
elif words[:1] in (["purge"], ["remove"]) or "--remove" in arguments:
    for package in words:
        installed.pop(package, None)
elif name == "sh":
    if "nouveau " in (root / "proc/modules").read_text():
        sys.exit("ERROR: The Nouveau kernel driver is currently in use by your system.")
    state["installer"] = re.search(r"\d{3}\.[\d.]*\d", words[0].split("/")[-1]).group()
    (root / "usr/bin/nvidia-uninstall").symlink_to(sys.argv[0])
elif name == "nvidia-uninstall":
    state["installer"] = None
    pathlib.Path(sys.argv[0]).unlink()
elif name == "mokutil":
    if "--test-key" in arguments:
        print(words[0], "is already enrolled" if state["enrolled"] else "is not enrolled")
    elif "--sb-state" in arguments:
        print("SecureBoot enabled")
    elif arguments[0].startswith("--generate-hash="):
        print("$6$salt$" + arguments[0].split("=")[1])
    elif "--import" in arguments:
        state["password"] = pathlib.Path(words[1]).read_text().split("$")[-1].strip()
(root / "state.json").write_text(json.dumps(state))
