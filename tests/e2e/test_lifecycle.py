"""Whatever the order of commands, only what gpusetup created is ever deleted."""

import gzip
import itertools
import os
import pathlib
import tarfile

import pytest
from support.archives import sha256, tar
from support.faults import faulty, tree
from support.user import codes, finding, served


def with_file(user, server, text, name="demo"):
    return user.recipe(name, files=[served(server, f"{text}.tar", tar({"lib/file": text}))])


def kept(user):
    return {name: content for name, (_, content) in tree(user.home / "kept").items()}


def test_what_the_user_put_in_a_generation_outlasts_gc_and_remove(user, server):
    for number, text in enumerate(("one", "two", "three"), 1):
        root = pathlib.Path(user.json("apply", with_file(user, server, text))["path"])
        (root / "lib/mine").write_text(str(number))

    assert codes(user.json("gc")) == ["files-kept"]
    assert codes(user.json("remove", "demo")) == ["files-kept"] * 2
    user.run("gc")

    assert kept(user) == {f"demo-{number}/lib/mine": str(number).encode() for number in (1, 2, 3)}
    assert os.listdir(user.home / "stacks") == []


def test_what_the_user_put_elsewhere_in_the_home_or_linked_to_stays(user, server):
    root = pathlib.Path(user.json("apply", with_file(user, server, "one"))["path"])
    places = [
        "notes",
        "stacks/notes",
        "stacks/demo/notes",
        "stacks/mine/7/notes",
        "stacks/demo/9/notes",
    ]
    places += [
        "store/notes",
        "tools/notes",
        "scratch/notes",
        "downloads/mine/notes",
        "../data/notes",
    ]
    for place in places:
        (user.home / place).parent.mkdir(parents=True, exist_ok=True)
        (user.home / place).write_text("mine")
    (root / "data").symlink_to(user.home.parent / "data")

    for command in (["gc"], ["remove", "demo"], ["gc"]):
        user.run(*command)

    assert [(user.home / place).read_text() for place in places] == ["mine"] * len(places)


@pytest.mark.parametrize("change", ["edit", "folder", "link"])
def test_a_repair_keeps_what_it_replaces_and_follows_no_link(user, server, change):
    recipe = with_file(user, server, "right")
    file = pathlib.Path(user.json("apply", recipe)["path"], "lib/file")
    elsewhere = user.folder / "elsewhere"
    elsewhere.write_text("mine")
    file.unlink()
    if change == "edit":
        file.write_text("mine")
    elif change == "folder":
        file.mkdir()
        (file / "inside").write_text("mine")
    else:
        file.symlink_to(elsewhere)

    reply = user.json("apply", recipe)

    assert (reply["status"], file.read_text(), elsewhere.read_text()) == (
        "verified",
        "right",
        "mine",
    )
    assert finding(reply, "files-kept")["cause"] == "lib/file"
    assert [path.read_text() for path in (user.home / "kept").rglob("*") if path.is_file()] == [
        "mine"
    ]


def test_a_store_that_has_rotted_unseen_is_not_trusted_for_another_stack(user, server):
    user.run("apply", with_file(user, server, "right"))
    stored = next(user.home.glob("store/*/tree/lib/file"))
    date = stored.stat().st_mtime_ns
    stored.chmod(0o644)
    stored.write_text("wrong")
    os.utime(stored, ns=(date, date))

    other = user.json("apply", with_file(user, server, "right", "other"))

    assert pathlib.Path(other["path"], "lib/file").read_text() == "right"


@pytest.mark.parametrize("order", itertools.permutations("abc"), ids="".join)
def test_stacks_give_up_their_claims_in_any_order(user, order):
    def toolkit(name, text, **more):
        content = tar({"top/shared": text, f"top/{text}": ""})
        (user.folder / f"{text}.tar").write_bytes(content)
        supplied = {"cudart": {"url": f"{text}.tar", "sha256": sha256(content)}}
        return user.recipe(name, cuda="12.9.1", components="cudart", artifacts=supplied, **more)

    def outside():
        return {
            name: content
            for name, content in tree(user.folder).items()
            if name.startswith(("sdk", ".bashrc"))
        }

    (user.folder / ".bashrc").write_bytes(b"# caf\xe9\r\nalias a=b")
    (user.folder / "sdk").mkdir()
    (user.folder / "sdk/shared").write_text("mine")
    before = outside()
    for name, text in (("a", "old"), ("a", "new"), ("b", "new"), ("c", "new")):
        user.run(
            "apply",
            toolkit(name, text, cuda_path="sdk", activate="user"),
            "--no-verify",
            **faulty(user),
        )
    for text in ("old", "new"):
        user.run("rollback", "a", **faulty(user))
        assert (user.folder / "sdk/shared").read_text() == text

    for name in order:
        assert (user.folder / "sdk/shared").read_text() == "new"
        user.run("remove", name, **faulty(user))

    assert outside() == before


def crafted(*entries):
    """Headers alone, which may claim anything."""
    return b"".join(entry.tobuf(tarfile.GNU_FORMAT, errors="surrogateescape") for entry in entries)


def entry(name, **facts):
    info = tarfile.TarInfo(name)
    for fact, value in facts.items():
        setattr(info, fact, value)
    return info


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda: crafted(entry("huge", size=65 << 30)), "more than 64 GiB"),
        (lambda: crafted(entry("a", type=tarfile.DIRTYPE)) * 500_001, "more than 500,000 members"),
        (lambda: crafted(entry("caf\udce9")), "not UTF-8"),
        (lambda: crafted(entry("a" * 256)), "longer than 255 bytes"),
        (lambda: crafted(entry("a", type=tarfile.SYMTYPE)), "link"),
    ],
    ids=["size", "members", "encoding", "name", "empty-link"],
)
def test_an_archive_past_a_limit_is_refused_and_leaves_nothing(user, server, archive, cause):
    content = gzip.compress(archive() + bytes(1024), 1)

    reply = user.json("apply", user.recipe(files=[served(server, "a.tgz", content)]), code=4)

    assert cause in reply["findings"][0]["cause"]
    assert (
        tree(user.home / "store") == tree(user.home / "stacks") == tree(user.home / "scratch") == {}
    )
