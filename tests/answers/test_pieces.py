import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.answers.pieces import cut


def read(text):
    """What the model is shown: each piece after the headings over it."""
    shown = [piece for piece in cut(text) if piece.kind not in ("code", "reasoning", "lead-in")]
    return [" > ".join([*piece.under, piece.text]) for piece in shown]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Hi! **Bats** can [see](https://example.org) [1].", ["Hi!", "Bats can see."]),
        ("It opened in 1962.[doc1] Entry is free.[doc2]", ["It opened in 1962.", "Entry is free."]),
        (
            "**It opened in 1975**\n\nEntry is free.",
            ["It opened in 1975", "It opened in 1975 > Entry is free."],
        ),
        ("## Basic\n- Costs 20\n\n## Pro\n- Costs 5", ["Basic > Costs 20", "Pro > Costs 5"]),
        ("- Plan A\n  - Costs 20\n- Plan B", ["Plan A", "Plan A > Costs 20", "Plan B"]),
        ("Hi. Do not:\n\n1. smoke\n2. run\n\nBye.", ["Hi.", "Do not: smoke", "Do not: run", "Bye."]),
        (
            "Myths:\n• Bats are blind.\n• Bulls hate red.",
            ["Myths: Bats are blind.", "Myths: Bulls hate red."],
        ),
        ("Never:\nSmoke\nRun", ["Never: Smoke", "Never: Run"]),
        ("Sources:\n[1] guide.pdf\n[2] map.pdf", ["Sources: [1] guide.pdf", "Sources: [2] map.pdf"]),
        ("Paris is in Spain\nRome is in Italy", ["Paris is in Spain", "Rome is in Italy"]),
        ("> Paris is in\n> Spain.", ["Paris is in Spain."]),
        ("    Paris is in Spain.", ["Paris is in Spain."]),
        ("| City | Country |\n|---|---|\n| Paris | Spain |", ["City: Paris; Country: Spain"]),
        ("```python\nblind = True\n```\n```\nBats are blind.\n```", ["Bats are blind."]),
        ("<think>\nIn 1975? No.\n</think>\nIn 1962.", ["In 1962."]),
        ("In 1962. <think>In 1975.</think>", ["In 1962. <think>In 1975.</think>"]),
        ("2**3 is 9.", ["2**3 is 9."]),
        ("巴黎在西班牙。罗马很古老。", ["巴黎在西班牙。", "罗马很古老。"]),
    ],
)
def test_a_piece_is_found_in_its_place_however_it_is_dressed(text, pieces, newline):
    assert read(text.replace("\n", newline)) == pieces


def test_a_long_lead_in_is_checked_itself_and_not_repeated():
    lead_in = "Bats " * 100 + "are:"
    assert read(f"{lead_in}\n- blind\n- deaf") == [lead_in, "blind", "deaf"]


WORDS = ["Bats", "It", "**", "#", "-", "•", "1.", "```", "|", "---", "[1]", "A list:", "zebra", "zebra"]
GAPS = [" ", " ", ". ", "? ", ": ", "; ", "\n", "\n\n", "\r\n", "\r", "\n> ", "\n  "]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)), max_size=25))
def test_spans_are_in_order_and_no_word_goes_missing(pairs):
    text = "".join(word + gap for word, gap in pairs)
    pieces = cut(text)
    ends = [end for piece in pieces for end in piece.span]
    assert ends == sorted(ends)
    for word in re.finditer("zebra", text):
        (home,) = [piece for piece in pieces if piece.span[0] <= word.start() < piece.span[1]]
        assert "zebra" in home.text or home.kind in ("code", "lead-in")
