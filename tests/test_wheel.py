"""The built wheel, away from the checkout, and without the extras."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "huggingface_hub", "mcp", "starlette", "uvicorn"]))
import argllm_graph.cli
assert argllm_graph.__file__.startswith(sys.path[1]), argllm_graph.__file__
argllm_graph.cli.run()
"""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def argllm(unpacked, *words):
    command, environment = (
        [sys.executable, "-c", WITHOUT_EXTRAS, *words],
        os.environ | {"PYTHONPATH": str(unpacked)},
    )
    return subprocess.run(command, cwd=unpacked.parent, env=environment, capture_output=True, text=True)


def test_the_wheel_holds_every_file_of_the_package(unpacked):
    def files(folder):
        return {p.relative_to(folder) for p in folder.rglob("*.*") if p.suffix != ".pyc"}

    assert files(unpacked / "argllm_graph") == files(ROOT / "src" / "argllm_graph")


def test_the_base_install_verifies_on_a_server(unpacked, server):
    result = argllm(unpacked, "verify", "Bats are blind.", "--model", "stub", "--base-url", server.url)
    assert (result.stderr, "FALSE" in result.stdout) == ("", True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["verify", "It rains."], r'--model or ARGLLM_MODEL.* pip install .*"torch<[\d.]+,>=[\d.]+"'),
        (["mcp"], r'pip install "mcp<[\d.]+,>=[\d.]+"$'),
        (["serve"], r'pip install "starlette\S+" "uvicorn\S+"$'),
    ],
)
def test_a_missing_extra_is_one_line_with_the_install_command(unpacked, words, said):
    (line,) = argllm(unpacked, *words).stderr.splitlines()
    assert re.search(said, line)
