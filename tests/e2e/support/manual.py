"""The commands that the docs show."""

import re

from .user import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(page):
    """Each shell block, as its lines."""
    found = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
    return [block.replace("\\\n", " ").splitlines() for block in found]


def run_lines(user, lines):
    return user.command(["bash", "-ec", "\n".join(lines)])
