"""The check of `./dev lint` that keeps each folder of the code from including a later one."""

import subprocess
import sys

import pytest
from support.user import REPOSITORY


def check_layers(root, path, line):
    (root / "src").mkdir()
    (root / path).parent.mkdir(parents=True)
    (root / path).write_text(f"#pragma once\n{line}\n")
    script = REPOSITORY / "maintain/check_layers.py"
    return subprocess.run([sys.executable, script, root], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("path", "line", "fault"),
    [
        ("src/resolve/a.cpp", '#include "download/http.h"', "a.cpp:2: `resolve` must not include"),
        ("src/catalog/a.h", '#include "../recipe/recipe.h"', "must not include `recipe`"),
        ("src/workflow/a.h", "#include <cli/reply.h>", "must not include `cli`"),
        ("platform/linux/a.cpp", '#include "base/text.h"', "`platform` must not include `base`"),
        ("src/extras/a.cpp", "", "`extras` is in no layer"),
    ],
)
def test_an_include_that_points_upward_is_refused(tmp_path, path, line, fault):
    result = check_layers(tmp_path, path, line)
    assert result.returncode == 1
    assert fault in result.stderr


def test_an_include_of_an_earlier_folder_is_accepted(tmp_path):
    assert check_layers(tmp_path, "src/cli/a.cpp", '#include "workflow/apply.h"').returncode == 0
