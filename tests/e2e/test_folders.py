"""Working in a folder that has a gpusetup.yaml, without naming a recipe or a stack."""

import shutil

import pytest
from support.archives import Program, tar
from support.manual import blocks, run_lines
from support.user import BINARY, REPOSITORY, codes, finding, served, tool_recipe
from support.vendors import Index


def project(user, path, word):
    """A folder whose stack has a program `tool` that says the word."""
    folder = user.folder / path
    folder.mkdir(parents=True, exist_ok=True)
    recipe = tool_recipe(user, word, stem="template")
    text = recipe.read_text().replace('"name": "demo",', "")
    (folder / "gpusetup.yaml").write_text(text)
    return folder


def within(user, folder, *arguments, code=0):
    return user.command(["env", "-C", folder, BINARY, *arguments], code)


def names(user):
    return [stack["name"] for stack in user.json("list")["stacks"]]


def test_a_folders_stack_is_named_after_it_and_serves_its_subfolders(user):
    folder = project(user, "My thesis (new)", "one")
    (folder / "src").mkdir()
    assert "run `gpusetup apply`" in within(user, folder, "env", code=2).stderr

    assert "using `gpusetup.yaml`" in within(user, folder, "apply").stderr

    assert names(user) == ["My-thesis--new-"]
    assert within(user, folder / "src", "run", "--", "tool").stdout == "one\n"
    assert "My-thesis--new-" in within(user, folder, "env").stdout
    assert "no stack is named" in user.run("run", "--", "tool", code=125).stderr


def test_init_here_writes_a_recipe_whose_stack_is_named_after_the_folder(user):
    (user.folder / "paper").mkdir()

    assert within(user, user.folder / "paper", "init", "--here").stdout.endswith(" apply\n")

    assert user.json("plan", "paper")["name"] == "paper"


def test_folders_of_one_name_keep_stacks_of_their_own(user):
    first, second = project(user, "a/app", "one"), project(user, "b/app", "two")

    for folder in (first, second, first, second):
        assert "stack-replaced" not in codes(user.json("apply", folder))

    assert names(user) == ["app", "app-2"]
    assert [within(user, each, "run", "--", "tool").stdout for each in (first, second)] == [
        "one\n",
        "two\n",
    ]


def test_a_folder_that_has_moved_keeps_its_stack(user):
    user.run("apply", project(user, "a/app", "one"))
    shutil.move(user.folder / "a", user.folder / "b")

    assert "is gone" in finding(user.json("apply", "app", code=2), "unknown-recipe")["cause"]
    assert not user.json("apply", "b/app")["changed"]

    assert within(user, user.folder / "b/app", "run", "--", "tool").stdout == "one\n"


def test_a_stacks_name_stands_for_its_recipe_and_so_does_the_files_path(user):
    folder = project(user, "app", "one")
    user.run("apply", folder)
    project(user, "app", "two")

    assert within(user, user.programs, "apply", "app").returncode == 0

    assert user.run("run", "app", "--", "tool").stdout == "two\n"
    assert user.json("apply", folder / "gpusetup.yaml")["name"] == "app"


def test_a_path_still_names_a_new_stack_after_the_file(user):
    folder = project(user, "app", "one")

    assert user.json("apply", folder / "gpusetup.yaml")["name"] == "gpusetup"
    assert user.json("apply", folder)["name"] == "gpusetup"


def test_a_folder_does_not_take_the_name_of_a_built_in_recipe(user):
    assert user.json("apply", project(user, "pytorch", "one"))["name"] == "pytorch-2"


def test_a_recipe_that_takes_over_a_stack_of_the_same_files_says_so(user):
    first = tool_recipe(user, "one", stem="first")
    user.run("apply", first)

    reply = user.json("apply", tool_recipe(user, "one", stem="second"))

    assert str(first) in finding(reply, "stack-replaced")["cause"]


def test_a_batch_of_downloads_is_one_line_and_each_file_is_in_the_log(user, server):
    files = [served(server, f"{n}.tar", tar({f"bin/{n}": Program("")})) for n in range(5)]

    progress = user.run("apply", user.recipe(files=files)).stderr

    assert [line[:18] for line in progress.splitlines() if "downloaded" in line] == [
        "downloaded 5 files"
    ]
    assert next(user.home.glob("logs/*")).read_text().count(".tar (") == 5
    assert "deleting" in user.run("remove", "demo").stderr


@pytest.mark.real
def test_add_and_drop_change_the_file_only_when_the_stack_is_installed(python_user, server):
    index = Index(server)
    index.publish("alpha", "1.0", "2.0")
    folder = python_user.folder / "adding"
    folder.mkdir()
    start = f"# Our project\npython: 3.11\npip_index: {index.url}\n"
    recipe = folder / "gpusetup.yaml"
    recipe.write_text(start)
    shows_version = ["run", "--", "python", "-c", "import alpha; print(alpha.VERSION)"]

    within(python_user, folder, "add", "alpha<2")
    within(python_user, folder, "add", "alpha==3", code=3)

    assert recipe.read_text() == start + "packages:\n  - alpha<2\n"
    assert within(python_user, folder, *shows_version).stdout == "1.0\n"
    within(python_user, folder, "drop", "Alpha")
    assert recipe.read_text() == start + "packages: []\n"
    within(python_user, folder, *shows_version, code=1)
    python_user.run("remove", "adding")


@pytest.mark.real
def test_the_guide_to_working_in_a_stack_can_be_followed(python_user):
    lines = [line for block in blocks(REPOSITORY / "docs/working.md") for line in block]

    shown = run_lines(python_user, [f'gpusetup() {{ "{BINARY}" "$@"; }}', *lines]).stdout

    assert "einops 0." in shown
    assert "thesis" not in names(python_user)
