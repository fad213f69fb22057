"""System programs that some tests need."""

import os
import shutil
import socket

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
