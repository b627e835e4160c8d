"""A password or a token is used, and shows nowhere."""

import json
import urllib.parse

import pytest
from support.archives import sha256, tar
from support.user import apply_tool, codes, finding, results

PASSWORDS = ["S3CRET", "S3CRET/x#y?S3CRET", "S3CRET@S3CRET/S3CRET", 'S3CRET `S3CRET" %S3CRET']


def readable_by_all(path, top):
    above = [folder for folder in path.parents if folder.is_relative_to(top)]
    return path.stat().st_mode & 0o4 and all(folder.stat().st_mode & 0o1 for folder in above)


def leaks_in(folder, only_for_all=False):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return [
        path
        for path in files
        if b"S3CRET" in path.read_bytes().replace(b"\0", b"")
        and (not only_for_all or readable_by_all(path, folder))
    ]


def private_file(server, password):
    server.login = f"alice:{password}".encode()
    content = tar({"file": "x"})
    url = server.add("/a.tar", content).replace("://", f"://alice:{password}@")
    return {"url": f"{url}?token=S3CRET", "sha256": sha256(content)}


@pytest.mark.parametrize("password", PASSWORDS)
def test_a_password_works_and_is_kept_nowhere_however_it_is_spelt(user, server, password):
    recipe = user.recipe(files=private_file(server, password))

    runs = [user.run(command, recipe, "--json") for command in ("plan", "apply", "lock")]
    runs.append(user.run("bundle", recipe, "usb", "--json"))
    server.files.clear()
    runs.append(user.run("apply", recipe, "--home", "other", code=4))

    assert not any("S3CRET" in run.stdout + run.stderr for run in runs)
    assert leaks_in(user.folder) == [recipe]
    assert "127.0.0.1" in runs[-1].stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_bundle_has_the_recipe_without_its_secrets_and_still_installs(user, server, encoding):
    keys = {"files": private_file(server, "S3CRET"), "env": {"HF_TOKEN": "S3CRET", "A": "1\n: 2"}}
    text = (
        json.dumps(keys).replace("S3CRET@", r"S3\x43RET@") + "\n# was http://a:S3CRET@old.test/\n"
    )
    (user.folder / "lab.yaml").write_text(text, encoding)

    assert codes(user.json("bundle", "lab.yaml", "usb")) == ["secret-left-out"]

    assert leaks_in(user.folder / "usb") == []
    assert "alice" not in (user.folder / "usb/lab.yaml").read_text()
    user.run("apply", "usb/lab.yaml", "--locked", "--offline", "--mirror", "usb", "--home", "other")
    assert user.json("env", "lab", "--home", "other")["environment"]["A"] == "1\n: 2"


def test_a_recipe_in_the_bundles_own_folder_is_not_overwritten(user, server):
    recipe = user.recipe(files=private_file(server, "S3CRET"))
    text = recipe.read_text()

    assert codes(user.json("bundle", recipe, ".")) == ["secret-shared"]

    assert recipe.read_text() == text


def test_a_secret_variable_reaches_jobs_but_no_plan_and_no_other_user(user):
    env = {"HF_TOKEN": "S3CRET", "PIP_INDEX_URL": "https://a:S3CRET@a.test/x", "TOKENIZERS": "on"}
    apply_tool(user, "one", env=env, activate="user")

    planned = user.json("plan", "demo.yaml")["environment"]

    assert [planned[name] for name in env] == ["", "https://a.test/x", "on"]
    assert user.run("run", "demo", "--", "printenv", "HF_TOKEN").stdout == "S3CRET\n"
    assert leaks_in(user.home, only_for_all=True) == []
    shared = user.json("apply", "demo.yaml", "--system", "--home", "shared")
    assert "HF_TOKEN" in finding(shared, "secret-shared")["summary"]


@pytest.mark.parametrize("kind", ["login", "unescaped-login", "token"])
def test_a_channels_secret_is_on_no_command_line(user, channel, micromamba, kind):
    channel.add_cuda10()
    server = channel.server
    if kind == "token":
        server.files = {f"/t/S3CRET{path}": content for path, content in server.files.items()}
        url = f"{server.url}/t/S3CRET"
    else:
        server.login = b"me:S3CRET/@"
        password = urllib.parse.quote("S3CRET/@", safe="") if kind == "login" else "S3CRET/@"
        url = server.url.replace("://", f"://me:{password}@")
    (user.folder / ".condarc").write_text(f"channels: ['{url}/conda-forge']\n")
    (user.programs / "micromamba").unlink()
    user.add_program("micromamba", f'echo "$@" >>{user.folder}/arguments; exec {micromamba} "$@"\n')

    reply = user.json("apply", user.recipe(cuda="10.0"), "--source", "conda-forge")

    assert results(reply)["libraries"] == "passed"
    assert "create" in (user.folder / "arguments").read_text()
    assert leaks_in(user.folder) == [user.folder / ".condarc"]
