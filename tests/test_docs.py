"""The README and the manual run as written, against a server on loopback, and their links lead somewhere.

A page's `python`, `sh` and `bash` blocks run in order, in one folder and one namespace. Of a shell block only
the `argllm` lines and the making of files are carried out: nothing is installed, trained or left running.
"""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from markdown_it import MarkdownIt

from argllm_graph.cli import main
from tests.postgres import postgres_server, postgres_url  # noqa: F401
from tests.programs import require
from tests.stub_model import stub_model  # noqa: F401
from tests.stub_server import calling, completion
from tests.tools.agents import contest, set_score, verify

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MARKDOWN = MarkdownIt().enable("table")
# These wait for a client or a cluster, or stand for something of the reader's, such as ID.
ONLY_PARSED = re.compile(r"serve|mcp|--scheduler|[A-Z_]{2,}(/.*)?")
# With an empty PATH bash still reads quotes, pipes and here-documents, and starts no program.
RECORDER = """
PATH=/dev/null
enable -n cd kill source . exec
cat() { "$CAT" "$@"; }
argllm() { { printf '%s\\0' "$@"; cat; printf '\\1'; } >> "$CALLS"; }
"""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def as_an_agent(request):
    if "tools" not in request:
        return None
    said = request["messages"][-1]["content"]
    if said.startswith("Verify"):
        return calling(verify())
    return calling(contest(set_score("A1", 0.3))) if said.startswith("Lower") else completion("Cats purr.")


def argllm_calls(script, folder):
    """The arguments and standard input of each `argllm` line."""
    calls = folder / ".calls"
    calls.write_text("")
    script = RECORDER + re.sub(r"\S*/bin/", "", script)
    subprocess.run([require("bash"), "-n", "-c", script], check=True)
    environment = {"CAT": require("cat"), "CALLS": calls, "HOME": folder}
    subprocess.run([require("bash"), "-c", script], cwd=folder, env=environment, input=b"", timeout=10)
    recorded = [call.split("\0") for call in calls.read_text("utf-8").split("\1")[:-1]]
    assert len(recorded) >= len(re.findall(r"^argllm ", script, re.MULTILINE))
    return [(call[:-1], call[-1]) for call in recorded]


def run_argllm(arguments, typed):
    if any(map(ONLY_PARSED.fullmatch, arguments)):
        name, command, rest = main.resolve_command(click.Context(main), arguments)
        command.make_context(name, rest)
        return
    result = CliRunner().invoke(main, arguments, typed, catch_exceptions=False)
    allowed = (0, 1) if "--fail-on" in arguments else (0,)
    assert result.exit_code in allowed, f"argllm {shlex.join(arguments)}\n{result.output}"


@each_page
@pytest.mark.usefixtures("stub_model")
def test_every_block_runs(page, server, request, monkeypatch, tmp_path):
    server.override = as_an_agent
    for name in "docs", "examples":
        shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    namespace = {"__name__": "__main__"}
    for block in MARKDOWN.parse(page.read_text("utf-8")):
        if block.info in ("sh", "bash"):
            for arguments, typed in argllm_calls(block.content, tmp_path):
                run_argllm(arguments, typed)
        elif block.info == "python":
            if "PostgresSaver" in block.content:
                monkeypatch.setenv("ARGLLM_DB", request.getfixturevalue("postgres_url"))
            # The padding makes a traceback name the page's own line.
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), namespace)


def rendered(page):
    return BeautifulSoup(MARKDOWN.render(page.read_text("utf-8")), "html.parser")


def anchors(page):
    headings = rendered(page).select("h1, h2, h3, h4")
    return {re.sub(r"[^\w -]", "", heading.text.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_relative_link_leads_somewhere(page):
    broken = []
    for element in rendered(page).select("[href], [src]"):
        link = urlsplit(element.get("href") or element["src"])
        target = page.parent / unquote(link.path) if link.path else page
        if not link.scheme and (
            not target.exists() or (link.fragment and link.fragment not in anchors(target))
        ):
            broken.append(link.geturl())
    assert broken == []
