import io
import re

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from argllm_graph.render import to_markdown, to_mermaid, to_text
from argllm_graph.render.terminal import change_view, verification_view
from argllm_graph.verification import Verification, compare
from tests.trees import add, argument, set_score, tree

MARKUP = '[bold]x[/] "] --> z <b>*y*</b> ![i](u) `c` :smile: %%{a}%% &amp;'
AWKWARD = f"{MARKUP}\n# Title\x1b[2J\x9b\u202e"


def on_terminal(view, width=300):
    console = Console(file=io.StringIO(), width=width)
    console.print(view)
    return console.file.getvalue()


@pytest.fixture
def awkward():
    source = {"name": AWKWARD, "quote": f"Quote {AWKWARD}"}
    record = {"claim": AWKWARD, "context": AWKWARD, "settings": {"model": AWKWARD}}
    v = Verification.load(
        record | {"arguments": [argument("S1", 0.9, id="end", text=AWKWARD, source=source)]}
    )
    return v.contest(add(text=AWKWARD) | {"reason": AWKWARD}, author=AWKWARD)


def test_text_stays_text_on_a_terminal(awkward):
    for view in verification_view(awkward), change_view(compare(awkward.at(0), awkward)):
        shown = on_terminal(view)
        assert MARKUP in shown
        assert not re.search("[\x1b\x9b\u202e]", shown)


def test_text_stays_text_in_markdown(awkward):
    html = MarkdownIt().render(to_markdown(awkward))
    assert set(re.findall(r"<(\w+)", html)) == {"h1", "h2", "p", "strong", "ul", "ol", "li", "blockquote"}
    assert html.count("<h1>") == 1
    assert "&lt;b&gt;*y*&lt;/b&gt; ![i](u) `c`" in html


def test_text_stays_text_in_mermaid(awkward):
    lines = to_mermaid(awkward).splitlines()
    for node in lines[1:4]:
        assert re.fullmatch(r"""    n\d\["([\w .,'?!-]|#\d+;|<br/>)+"\]:::\w+""", node)
    assert {line.strip() for line in lines[4:6]} == {"n1 -->|supports| n0", "n2 -.->|attacks| n0"}


@pytest.mark.parametrize(
    "render", [to_markdown, to_mermaid, to_text, lambda v: on_terminal(verification_view(v))]
)
def test_every_format_shows_the_verdict_the_scores_and_what_was_left_out(render):
    record = tree(0.3, S1=0.4, A1=0.9).to_dict() | {"dropped": [{"parent": "A1", "reason": "declined"}]}
    record["arguments"][2]["truncated"] = True
    shown = render(Verification.load(record)).lower()
    for expected in "false", "0.15", "text of a1.", "base score 0.90", "attacks", "cut off", "1 declined":
        assert expected in shown


def test_a_deep_tree_keeps_its_text_on_a_narrow_terminal():
    v = tree(**{"_".join(["S1"] * depth): 0.5 for depth in range(1, 31)})
    assert on_terminal(verification_view(v), width=70).count("Text of") == 30


def test_a_model_gets_a_short_text_that_does_not_hide_an_agents_edit():
    v = tree(**{f"A{n}": 0.01 for n in range(1, 101)}).contest(set_score("C", 1), actor="agent")
    text = to_text(v.contest([set_score(f"A{n}", 0) for n in range(1, 10)]))
    assert "(80 more arguments not shown)" in text
    assert "The verdict was false before 10 edits (1 by an agent)" in text
    assert len(text.splitlines()) < 30
