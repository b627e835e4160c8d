"""A stack for every user: at login, and as a module."""

import pytest
from support.archives import Program, tar
from support.faults import tree
from support.user import codes, served

AWKWARD = "a \"b\" $c [d] {e \\f; `g` 'h' é"


@pytest.fixture
def recipe(user, server):
    def write(version):
        archive = tar({"bin/tool": Program(f"#!/bin/sh\necho {version}\n")})
        return user.recipe(files=[served(server, f"{version}.tar", archive)], env={"TEXT": AWKWARD})

    return write


def test_new_logins_get_the_stack_and_its_later_generations_until_it_is_deactivated(user, recipe):
    root = user.folder / "root"
    (root / "etc/fish").mkdir(parents=True)
    user.environment["GPUSETUP_SYSROOT"] = str(root)

    def logins():
        return [
            user.command(["sh", "-c", f". {root}/etc/profile.d/gpusetup.sh; tool"]).stdout,
            user.command(
                ["fish", "-c", f"source {root}/etc/fish/conf.d/gpusetup.fish; tool"]
            ).stdout,
        ]

    assert "consent-needed" in codes(user.json("apply", recipe(1), "--activate", "system", code=8))
    user.run("apply", recipe(1), "--activate", "system", "--yes")
    assert logins() == ["1\n"] * 2
    installed = tree(root)
    assert {mode & 0o777 for mode, _ in installed.values()} == {0o644}

    assert not user.json("apply", recipe(1), "--activate", "system")["changed"]
    user.run("apply", recipe(2))
    assert (logins(), tree(root)) == (["2\n"] * 2, installed)

    user.run("deactivate")
    assert tree(root) == {}


@pytest.fixture(params=["lmod", "environment-modules"])
def system(request, cache, conda_environment):
    """Debian's packages of the two exclude each other."""
    if request.param == "lmod":
        return "/usr/share/lmod/lmod/init/bash"
    return conda_environment(cache / "modules", request.param) / "init/bash"


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_a_modulefile_loads_and_unloads_with_its_text_intact(user, recipe, system, locale):
    user.run("apply", recipe(1), "--home", "shared home")
    module = user.folder / "modules/gpusetup/demo"
    module.parent.mkdir(parents=True)
    module.write_text(
        user.run("env", "demo", "--shell", "modulefile", "--home", "shared home").stdout
    )
    script = f""". {system}; module use modules; before=$PATH
        module load gpusetup/demo; tool; echo "$TEXT"
        module unload gpusetup/demo; [ "$PATH" = "$before" ] && echo "${{TEXT-gone}}" """

    assert user.command(["bash", "-c", script], LANG=locale).stdout.splitlines() == [
        "1",
        AWKWARD,
        "gone",
    ]
