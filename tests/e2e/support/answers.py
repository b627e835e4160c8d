"""The resolver's answer for many recipes on many machines, one to a line."""

import concurrent.futures
import json
import os
import subprocess

from .user import REPOSITORY

RECORDED = REPOSITORY / "tests/resolve/answers.tsv"
HEADER = "command\trecipe\tmachine\texit\tstack\tfindings\tnearest"

VERSIONS = {
    "tensorflow": "latest 1.4 1.12 1.14 1.15 2.0 2.1 2.3 2.4 2.8 2.10 2.13 2.15 2.16 2.18 2.20",
    "pytorch": "latest 1.2 1.7 1.10 1.12 1.13 2.0 2.1 2.4 2.6 2.7 2.8 2.8+cu126 2.11 2.14",
    "jax": "latest 0.3.25 0.4.13 0.4.25 0.4.35 0.4 0.5 0.7",
    "cuda": "latest 8.0 9.0 10.0 10.2 11 11.4 11.8 12 12.1 12.8 13",
}
COMBINATIONS = [
    "tensorflow=2.0 python=3.7 cuda=10.0 cudnn=7.6",
    "tensorflow=2.4 cuda=11.2",
    "tensorflow=1.14 python=3.10",
    "tensorflow=latest python=3.8",
    "tensorflow=latest device=cpu",
    "tensorflow=2.10 driver=auto",
    "pytorch=latest cuda=11.8",
    "pytorch=latest python=3.9",
    "pytorch=latest device=cpu",
    "pytorch=latest driver=auto",
    "pytorch=1.13 cuda=12",
    "jax=latest cuda=12",
    "jax=latest device=cpu",
    "cuda=12 cudnn=8",
    "cuda=11.8 cudnn=latest",
    "cuda=10.1 cudnn=9",
    "cuda=12 driver=auto",
    "cuda=12 profilers=nvprof",
    "python=3.12",
]
RECIPES = [f"{key}={version}" for key, all_ in VERSIONS.items() for version in all_.split()]
RECIPES += COMBINATIONS

# The system, then the cards, the driver, and any further facts.
MACHINES = [
    "linux;;none",
    "linux;Tesla K80;470.256.02",
    "linux;GTX 750 Ti;390.157",
    "linux;GTX 1080 Ti;410.48",
    "linux;GTX 1080 Ti;580.95.05",
    "linux;GTX 1080 Ti;none;distribution=ubuntu;os_version=22.04",
    "linux;Tesla V100;450.80.02;glibc=2.17",
    "linux;Tesla V100;535.183.01",
    "linux;RTX 2080;440.33.01;avx=false",
    "linux;Tesla T4;525.60.13;glibc=2.28",
    "linux;RTX 3080;470.256.02",
    "linux;RTX 3080;550.90.07;glibc=2.41",
    "linux;A100;535.183.01",
    "linux;RTX 4090;570.86.15",
    "linux;H100;580.95.05",
    "linux;RTX 5090;570.86.15",
    "linux;RTX 5090;580.95.05",
    "linux;GTX 1080,RTX 4090;580.95.05",
    "linux;Tesla K80,RTX 3080;470.256.02",
    "linux;H100;580.95.05;arch=aarch64",
    "wsl2;RTX 3060;537.13",
    "wsl2;RTX 4090;581.29",
    "windows;;none",
    "windows;GeForce 940MX;441.22",
    "windows;GTX 1060;472.12",
    "windows;RTX 3080;551.78",
    "windows;RTX 5090;581.29",
    "macos;GT 750M;none;os_version=10.12.5",
    "macos;;none;os_version=14.5;arch=aarch64",
]


def machine_file(machine):
    system, cards, driver, *more = machine.split(";")
    facts = {"os": system, "gpus": cards.split(",") if cards else [], "driver": driver}
    return facts | dict(fact.split("=") for fact in more)


def described(stack):
    return " ".join(f"{name}={version}" for name, version in sorted((stack or {}).items())) or "-"


def answer(user, command, recipe, machine):
    subject = [f"recipe{RECIPES.index(recipe)}.yaml"] if command == "plan" else recipe.split()
    machine_name = f"machine{MACHINES.index(machine)}.yaml"
    result = subprocess.run(
        user.command_line(["--json", command, *subject, "--machine", machine_name]),
        env=user.environment,
        cwd=user.folder,
        capture_output=True,
    )
    reply = json.loads(result.stdout)
    findings = " ".join(f"{found['severity'][0]}:{found['code']}" for found in reply["findings"])
    cells = [command, recipe, machine, str(result.returncode), described(reply.get("stack"))]
    return "\t".join([*cells, findings or "-", described(reply.get("nearest"))])


def all_answers(user):
    for index, recipe in enumerate(RECIPES):
        user.recipe(f"recipe{index}", **dict(pair.split("=") for pair in recipe.split()))
    for index, machine in enumerate(MACHINES):
        user.recipe(f"machine{index}", **machine_file(machine))
    questions = [
        (command, recipe, machine)
        for command in ("plan", "check")
        for recipe in RECIPES
        for machine in MACHINES
        if command == "plan" or not ("driver=" in recipe or "profilers=" in recipe)
    ]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        return [HEADER, *pool.map(lambda question: answer(user, *question), questions)]
