"""Watching other processes."""

import pathlib
import time


def wait_for(condition):
    """The limit is only there to end a test that has failed."""
    end = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < end
        time.sleep(0.01)
    return result


def is_running(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
