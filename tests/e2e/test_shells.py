"""`run`, `env` and activation, in real shells."""

import json
import pathlib
import shlex

import pytest
from support.archives import Program, tar
from support.user import codes, finding, served

AWKWARD = 'it\'s "$HOME" `touch ran` $(touch ran) \\ ! * ; \n 中文 (x) \\'
SHELLS = ["bash", "zsh", "fish", "sh"]
PROFILES = {
    "bash": ".bashrc",
    "zsh": ".zshrc",
    "fish": ".config/fish/config.fish",
    "sh": ".profile",
}
PRINT_VARIABLES = "/usr/bin/python3 -c 'import json, os; print(json.dumps(dict(os.environ)))'"


@pytest.fixture
def install(user, server):
    user.environment["GPUSETUP_HOME"] = str(user.folder / "it's my $home")

    def apply(name="demo", *options, **env):
        archive = tar({"bin/tool": Program("#!/bin/sh\n"), "lib/libtool.so": ""})
        files = [served(server, "tool.tar", archive)]
        recipe = user.recipe(name, files=files, env={"WHICH": name} | env)
        return user.json("apply", recipe, *options)["path"]

    return apply


def new_terminal(user, shell):
    options = "-lc" if shell == "sh" else "-ic"
    return json.loads(user.command([shell, options, PRINT_VARIABLES]).stdout.splitlines()[-1])


def test_run_passes_on_arguments_output_and_exit_code(user, install):
    install(NOTE=AWKWARD)
    script = 'printf "%s|" "$NOTE" "$@"; echo oops >&2; exit 42'

    result = user.run("run", "demo", "--", "sh", "-c", script, "sh", "--json", "--", "", code=42)

    assert (result.stdout, result.stderr) == (f"{AWKWARD}|--json|--||", "oops\n")
    assert not (user.folder / "ran").exists()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["dmeo", "--", "true"], "unknown-stack"),
        (["../stacks/demo", "--", "true"], "unknown-stack"),
        (["demo", "--", "no-such-program"], "cannot-run"),
        (["demo", "--", "./demo.yaml"], "cannot-run"),
        (["demo"], "bad-usage"),
    ],
)
def test_run_exits_125_when_it_fails_itself(user, install, arguments, code):
    install()

    assert codes(user.json("run", *arguments, code=125)) == [code]


@pytest.mark.parametrize("shell", SHELLS)
def test_env_gives_a_shell_the_same_variables_as_run_however_often_it_is_read(user, install, shell):
    root = install(NOTE=AWKWARD, PATH="/opt/extra")
    (user.folder / "env").write_text(user.run("env", "demo", "--shell", shell).stdout)
    read = "source ./env" if shell == "fish" else ". ./env"

    in_shell = json.loads(user.command([shell, "-c", f"{read}; {read}; {PRINT_VARIABLES}"]).stdout)

    in_run = json.loads(user.run("run", "demo", "--", *shlex.split(PRINT_VARIABLES)).stdout)
    for variables in (in_shell, in_run):
        assert variables["NOTE"] == AWKWARD
        assert variables["PATH"] == f"{root}/bin:/opt/extra:{user.environment['PATH']}"
        assert variables["LD_LIBRARY_PATH"] == f"{root}/lib"
    assert not (user.folder / "ran").exists()


@pytest.mark.parametrize("shell", SHELLS)
def test_a_stacks_flags_for_xla_are_added_once_to_the_callers(user, install, shell):
    install(XLA_FLAGS='--folder="/a b" --[x]*')
    user.environment["XLA_FLAGS"] = "--mine"
    (user.folder / "env").write_text(user.run("env", "demo", "--shell", shell).stdout * 2)
    read = "source ./env" if shell == "fish" else ". ./env"

    in_shell = user.command([shell, "-c", f"{read}; printenv XLA_FLAGS"]).stdout

    in_run = user.run("run", "demo", "--", "printenv", "XLA_FLAGS").stdout
    assert in_shell == in_run == '--mine --folder="/a b" --[x]*\n'


def test_env_speaks_the_users_own_shell_by_default(user, install):
    install()

    assert user.run("env", "demo", SHELL="/usr/bin/fish").stdout.startswith("set -gx")
    assert user.run("env", "demo").stdout.startswith("export")


@pytest.mark.parametrize("shell", SHELLS)
def test_new_shells_get_the_active_stack_and_follow_its_generations(user, install, shell):
    user.environment["SHELL"] = f"/usr/bin/{shell}"
    install("one", "--activate", "user")
    assert new_terminal(user, shell)["WHICH"] == "one"

    install("two")
    user.run("activate", "two")
    install("two", WHICH="two again")
    assert new_terminal(user, shell)["WHICH"] == "two again"
    user.run("rollback", "two")
    assert new_terminal(user, shell)["WHICH"] == "two"
    assert (user.folder / PROFILES[shell]).read_text().count(">>> gpusetup >>>") == 1

    user.run("deactivate")
    assert not (user.folder / PROFILES[shell]).exists()


@pytest.mark.parametrize("original", [b"", b"alias a=b\n", b"no newline", b"# \xff\xfe\r\nx=1\r\n"])
@pytest.mark.parametrize("undo", [["deactivate"], ["remove", "demo"]], ids=["deactivate", "remove"])
def test_a_profile_comes_back_byte_for_byte(user, install, original, undo):
    dotfile = user.folder / "dotfiles-bashrc"
    dotfile.write_bytes(original)
    dotfile.chmod(0o600)
    (user.folder / ".bashrc").symlink_to(dotfile.name)
    install()
    assert dotfile.read_bytes() == original

    assert user.json("activate", "demo")["changed"]
    assert not user.json("activate", "demo")["changed"]
    assert new_terminal(user, "bash")["WHICH"] == "demo"
    user.run(*undo)

    assert dotfile.read_bytes() == original
    assert dotfile.stat().st_mode & 0o777 == 0o600
    assert (user.folder / ".bashrc").is_symlink()


def test_lines_added_around_the_block_stay_and_lines_inside_it_are_saved(user, install):
    profile = user.folder / ".bashrc"
    profile.write_text("before")
    install("demo", "--activate", "user")
    edited = profile.read_text().replace("# <<<", "inside\n# <<<") + "after\n"
    profile.write_text(edited)

    remedy = finding(user.json("deactivate"), "profile-saved")["remedy"]

    assert profile.read_text() == "before\nafter\n"
    with open(remedy.split("`")[1]) as saved:
        assert saved.read() == edited


def test_a_block_with_no_end_is_not_guessed_at(user, install):
    text = "# >>> gpusetup >>>\nexport MINE=1\n"
    (user.folder / ".bashrc").write_text(text)
    install()

    assert codes(user.json("activate", "demo", code=2)) == ["bad-profile"]
    assert (user.folder / ".bashrc").read_text() == text


def test_removing_another_stack_leaves_the_active_one(user, install):
    install("one", "--activate", "user")
    install("two")

    user.run("remove", "two")

    assert new_terminal(user, "bash")["WHICH"] == "one"


def test_powershell_gets_the_variables_as_text_in_any_code_page(user, install, powershell):
    note = AWKWARD + "‘ ’ “ 😀"
    root = install(NOTE=note)
    script = user.run("env", "demo", "--shell", "powershell").stdout
    (user.folder / "env").write_text(script * 2)

    result = user.command(
        [
            powershell,
            "-NoProfile",
            "-Command",
            f"Get-Content env | Invoke-Expression; {PRINT_VARIABLES}",
        ],
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1",
        POWERSHELL_TELEMETRY_OPTOUT="1",
        DOTNET_ROOT=str(powershell.parents[1] / "lib/dotnet"),
    )

    variables = json.loads(result.stdout)
    assert script.isascii()
    assert variables["NOTE"] == note
    assert variables["PATH"].split(":").count(f"{root}/bin") == 1
    assert variables["LD_LIBRARY_PATH"] == f"{root}/lib"


def test_a_home_from_before_copies_and_the_registry_opens_whole(user, install):
    """The keys are those that format 1 began with."""
    profile = user.folder / ".bashrc"
    profile.write_text("# mine\n")
    root = pathlib.Path(install("demo", "--activate", "user"))
    first_keys = {
        root.parents[2] / "claims/journal.json": "active profiles",
        root / ".gpusetup/generation.json": "stack status variables search_paths python_packages",
        root / ".gpusetup/lock.json": "name os arch source framework framework_uses_gpu "
        "sample_names samples_path env libraries targets suits parts",
    }
    for file, keys in first_keys.items():
        fields = json.loads(file.read_text())
        file.write_text(json.dumps({key: fields[key] for key in ["format", *keys.split()]}))

    assert user.json("list")["stacks"][0]["active"]
    assert install() == str(root)
    user.run("remove", "demo")
    assert profile.read_text() == "# mine\n"
