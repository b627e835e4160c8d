"""No answer of the resolver changes unseen."""

import difflib
import os

from support.answers import RECORDED, all_answers


def test_the_resolver_answers_as_recorded(user):
    answers = all_answers(user)
    if os.environ.get("GPUSETUP_RECORD_ANSWERS"):
        RECORDED.write_text("\n".join(answers) + "\n")

    changes = list(difflib.unified_diff(RECORDED.read_text().splitlines(), answers, n=0))

    assert not changes, "\n".join([*changes[:40], "If that is meant, run ./dev answers"])
