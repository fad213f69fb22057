"""System programs that some tests need."""

import os
import shutil
import socket
import time
import urllib.request

import pytest


def require(program):
    """The program's path. Without it the test skips, or fails where every program must be there."""
    if path := shutil.which(program):
        return path
    give_up = pytest.fail if os.environ.get("ARGLLM_REQUIRE_PROGRAMS") else pytest.skip
    give_up(f"{program} is not on PATH")
    return None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_up(url, process, seconds=120):
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return urllib.request.urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.2)
    return pytest.fail(f"{process.args[0]} did not come up")
