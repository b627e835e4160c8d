"""Small stacks of the real Python, for a user with an index of their own."""

import pathlib
import shutil


def apply(user, *packages, code=0, options=(), stem="demo", **keys):
    recipe = user.recipe(stem, **{"python": "3.12", "packages": packages} | keys)
    return user.json("apply", recipe, *options, code=code)


def site_of(reply):
    return next(pathlib.Path(reply["path"]).glob("python/lib/python*/site-packages")).resolve()


def python_says(user, code, stack="demo", **variables):
    return user.run("run", stack, "--", "python", "-c", code, **variables).stdout.strip()


def pip(user, *arguments, stack="demo"):
    return user.run("run", stack, "--", "pip", *arguments).stdout


def delete_generation(reply):
    """As `gc` would, which would also take the uv that the next test needs."""
    shutil.rmtree(reply["path"])
