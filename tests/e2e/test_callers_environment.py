"""What the caller's shell has set neither reaches into a stack nor is lost in it."""

import json
import shlex

import pytest
from support.user import BINARY, apply_tool, codes, finding, results, tool_recipe

PRINT = "/usr/bin/python3 -Ic 'import json, os; print(json.dumps(dict(os.environ)))'"


def of_stack(variables, root):
    return {name for name, value in variables.items() if str(root) in value or value == "of a"}


def inside(user, name):
    return json.loads(user.run("run", name, "--", *shlex.split(PRINT)).stdout)


@pytest.mark.parametrize("is_gone", [False, True])
def test_run_leaves_the_stack_that_the_caller_is_in(user, is_gone):
    a = apply_tool(user, "one", name="a", env={} if is_gone else {"ONLY_A": "of a"})
    b = apply_tool(user, "two", name="b")
    user.environment |= {"MINE": "1", "LD_LIBRARY_PATH": "/my/lib"}
    expected, in_a = inside(user, "b"), inside(user, "a")
    if is_gone:
        user.run("remove", "a")
    user.environment = in_a

    in_b = inside(user, "b")

    assert of_stack(in_a, a) >= {"PATH", "LD_LIBRARY_PATH"}
    assert in_b == expected
    assert in_b["LD_LIBRARY_PATH"] == f"{b}/lib:/my/lib"


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_env_takes_a_shell_from_one_stack_to_another(user, shell):
    a = apply_tool(user, "one", name="a", env={"ONLY_A": "of a"})
    b = apply_tool(user, "two", name="b")
    enter = "{} env {} --shell fish | source" if shell == "fish" else 'eval "$({} env {})"'
    script = "; ".join([enter.format(BINARY, "a"), enter.format(BINARY, "b"), PRINT])

    variables = json.loads(user.command([shell, "-c", script]).stdout)

    assert of_stack(variables, a) == set()
    assert variables["PATH"] == f"{b}/bin:{user.environment['PATH']}"


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_a_shell_that_run_starts_is_not_taken_over_by_the_active_stack(user, shell):
    user.environment["SHELL"] = f"/usr/bin/{shell}"
    apply_tool(user, "one", name="a", activate="user")
    apply_tool(user, "two", name="b")

    assert user.command([shell, "-ic", "tool"]).stdout == "one\n"
    assert user.run("run", "b", "--", shell, "-ic", "tool").stdout == "two\n"


def test_run_finds_programs_and_starts_scripts_as_env_does(user):
    apply_tool(user, "one")
    (user.folder / "job").write_text('tool; echo "$1"')
    (user.folder / "job").chmod(0o755)
    bare = ["env", "-i", BINARY, "--home", user.home, "run", "demo", "--"]

    assert user.command([*bare, "ls", "job"]).stdout == "job\n"
    assert user.command([*bare, "./job", "a b"]).stdout == "one\na b\n"


def test_a_job_in_a_shared_stack_keeps_its_umask(user):
    with_umask = ["sh", "-c", 'umask 077; exec "$0" --system --home shared "$@"', BINARY]
    user.command([*with_umask, "apply", tool_recipe(user, "one")])

    assert (user.folder / "shared/stacks/demo/1/bin").stat().st_mode & 0o777 == 0o755
    assert user.command([*with_umask, "run", "demo", "--", "sh", "-c", "umask"]).stdout == "0077\n"


@pytest.mark.parametrize(
    "variable",
    ["MAMBA_ALWAYS_SOFTLINK", "CONDA_ALWAYS_SOFTLINK", "MAMBA_NO_DEPS", "MAMBA_DOWNLOAD_ONLY"],
)
def test_condas_settings_do_not_change_what_is_installed(user, channel, variable):
    channel.add_cuda12()

    user.run("apply", "cuda12-dev", "--source", "conda-forge", **{variable: "true"})
    user.run("gc")

    reply = user.json("verify", "cuda12-dev")
    assert results(reply)["packages"] == results(reply)["kernel.build"] == "passed"


def test_a_condarc_is_read_as_micromamba_reads_it(user, channel):
    channel.add_cuda10()
    lines = ["channels: ['${CHANNEL}/conda-forge']", "channels: [defaults]", "ssl_verify: true"]
    (user.folder / ".condarc").write_text("\n".join([*lines, "ssl_verify: true"]))
    recipe = user.recipe(cuda="10.0")

    user.run("apply", recipe, "--source", "conda-forge", CHANNEL=channel.server.url)

    assert "/conda-forge/linux-64/cudatoolkit-10.0.130-0.conda" in channel.server.paths()


@pytest.mark.parametrize("value", ["$HOME/bin:$PATH", "~/cache", "${SCRATCH}/x"])
def test_a_value_that_a_shell_would_expand_gets_a_warning(user, value):
    plain = {"PRICE": "5$", "RUN_PATH": "$ORIGIN/lib", "BACKUP": "a~"}
    assert codes(user.json("plan", user.recipe(env=plain))) == []

    warning = finding(user.json("apply", user.recipe(env=plain | {"X": value})), "env-not-expanded")

    assert "sets X to" in warning["summary"]


def test_a_modulefile_is_refused_a_value_with_a_line_break(user):
    apply_tool(user, "one", env={"NOTE": "first\nsecond"})

    assert codes(user.json("env", "demo", "--shell", "modulefile", code=2)) == ["bad-value"]


def test_a_recipe_that_takes_over_another_projects_stack_says_so(user):
    for project in ("a", "b"):
        (user.folder / project).mkdir()
    first = tool_recipe(user, "one", stem="a/gpu")
    user.run("apply", first)
    assert codes(user.json("apply", tool_recipe(user, "two", stem="a/gpu"))) == []

    reply = user.json("apply", tool_recipe(user, "three", stem="b/gpu"))

    assert str(first) in finding(reply, "stack-replaced")["cause"]
