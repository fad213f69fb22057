"""What is declared, and the built wheel, away from the checkout and without the extras."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
# The code that may import an extra's packages.
HOMES = {
    "local": "models/local/",
    "gcn": "acceptability/",
    "mcp": "mcp_server.py",
    "web": "web/",
    "dask": "batch/cluster.py",
    "eval": "evaluation/",
}
WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(
    "distributed huggingface_hub matplotlib mcp numba psycopg scipy starlette torch transformers".split()
))
import argllm_graph.cli
assert argllm_graph.__file__.startswith(sys.path[1]), argllm_graph.__file__
argllm_graph.cli.run()
"""


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_import_is_declared_in_the_base_install_or_in_the_extra_of_its_feature():
    package, providers = ROOT / "src" / "argllm_graph", metadata.packages_distributions()
    # Ollama's client is imported only for a model whose LangChain package has brought it.
    given, undeclared = {*sys.stdlib_module_names, "argllm_graph", "ollama"}, []
    for path in package.rglob("*.py"):
        place = path.relative_to(package).as_posix()
        extra = [line for name, home in HOMES.items() if place.startswith(home) for line in EXTRAS[name]]
        declared = names(PROJECT["dependencies"] + extra)
        for module in set(imported_by(path)) - given:
            if not names(providers.get(module, [module])) & declared:
                undeclared.append(f"{place}: {module}")
    assert undeclared == []


def test_every_requirement_is_pinned_within_its_range():
    lines = re.findall(r"^(\S+)==(\S+)$", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    pins = {canonicalize_name(name): version for name, version in lines}
    extras = [line for name in EXTRAS.keys() - {"all"} for line in EXTRAS[name]]
    for wanted in map(Requirement, PROJECT["dependencies"] + extras):
        assert wanted.specifier.contains(pins[canonicalize_name(wanted.name)], prereleases=True), wanted


def test_an_image_gets_the_local_extra():
    # The list takes no extras, and is pasted unquoted into a shell command, where < and > would redirect.
    local = [re.sub(r">=(\d+\.\d+),<\d+$", r"~=\1", line) for line in EXTRAS["local"]]
    assert json.loads((ROOT / "langgraph.json").read_text())["dependencies"] == [".", *local]
    assert not re.search("[<>]", "".join(local))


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
        return {p.relative_to(folder) for p in folder.rglob("*.*") if "__pycache__" not in p.parts}

    assert files(unpacked / "argllm_graph") == files(ROOT / "src" / "argllm_graph")


def test_the_base_install_verifies_on_a_server(unpacked, server):
    result = argllm(unpacked, "verify", "Bats are blind.", "--model", "stub", "--base-url", server.url)
    assert (result.stderr, "FALSE" in result.stdout) == ("", True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["verify", "It rains."], r'--model or ARGLLM_MODEL.* pip install .*"torch<[\d.]+,>=[\d.]+"'),
        (["verify", "It rains.", "--model=openai:x", "--embeddings=local"], r'by meaning needs the "local"'),
        (["mcp"], r'pip install "mcp<[\d.]+,>=[\d.]+"$'),
        (["serve"], r'pip install "starlette\S+" "uvicorn\S+"$'),
    ],
)
def test_a_missing_extra_is_one_line_with_the_install_command(unpacked, words, said):
    (line,) = argllm(unpacked, *words).stderr.splitlines()
    assert re.search(said, line)
