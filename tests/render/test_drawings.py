import re
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.render import to_html, to_svg
from argllm_graph.render.drawing import Drawing
from argllm_graph.render.html import PALETTE
from argllm_graph.render.svg import width_of, wrap
from argllm_graph.verification import Verification, words
from tests.trees import add, argument, tree

AWKWARD = "</text></style><em a='b'>\"é\" &amp; ]]>\x1b\x0b\uffff"


def text_in(markup):
    return " ".join(BeautifulSoup(markup, "html.parser").get_text().split())


@pytest.mark.parametrize("render", [to_svg, to_html])
def test_each_argument_shows_its_scores_influence_and_source(render):
    record = tree(0.3, S1=0.4, A1=0.9, A1_A1=0.5).to_dict()
    record["arguments"][1]["source"] = {"name": "bats.pdf", "quote": "Echoes."}
    v = Verification.load(record)
    shown = text_in(render(v))
    assert 'S1 supports the claim Text of S1. From bats.pdf: "Echoes."' in shown
    assert "By the model Base score 0.90 Strength 0.45 Influence \N{MINUS SIGN}0.29" in shown
    assert "A1.A1 attacks A1" in shown
    assert str(v.explain().flips[0]) in shown


@pytest.mark.parametrize("render", [to_svg, to_html])
def test_text_stays_text_and_nothing_is_fetched_or_run(render):
    source = {"name": AWKWARD, "quote": f"Quote {AWKWARD}"}
    arguments = [argument("S1", 0.9, text=AWKWARD, source=source)]
    v = Verification.load(
        {"claim": AWKWARD, "context": AWKWARD, "settings": {"model": AWKWARD}, "arguments": arguments}
    )
    markup = render(v.contest(add(text=AWKWARD) | {"reason": AWKWARD}, author=AWKWARD))
    assert markup.isascii()
    assert not re.search(r"<em|<script|<foreignObject|href=|src=|url\(|@import", markup)
    assert "<em a='b'>\"é\" &amp;" in text_in(markup)
    if render is to_svg:
        assert ElementTree.fromstring(markup).tag == "{http://www.w3.org/2000/svg}svg"


@pytest.mark.parametrize("render", [to_svg, to_html])
@pytest.mark.parametrize("depth", [0, 1_100])
def test_a_lone_claim_and_a_very_deep_chain_are_drawn_whole(render, depth):
    chain = [argument("A1", 1, id=f"n{n}", parent=f"n{n - 1}" if n else "C") for n in range(depth)]
    v = Verification.load({"claim": "Deep.", "arguments": chain, "settings": {"two_way": True}})
    assert render(v).count("Text of A1.") == depth


def test_a_line_passes_a_card_only_on_its_way_to_a_later_one():
    cards = Drawing.of(tree(S1=1, S1_S1=1, S1_A1=1, S2=1, S2_A1=1)).columns["support"]
    assert [card.passing for card in cards] == [[1], [1, 2], [1], [], []]
    assert [card.below for card in cards] == [2, 0, 0, 1, 0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(alphabet="iW 語é\n", max_size=80))
def test_wrapping_keeps_every_letter_within_the_room(text):
    lines = wrap(text, 10, 60)
    assert "".join(lines).replace(" ", "") == words.one_line(text).replace(" ", "")
    assert all(width_of(line, 10) <= 60 + 1e-9 for line in lines)


def luminance(colour):
    channels = [byte / 255 for byte in bytes.fromhex(colour[1:])]
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("text", ["ink", "quiet", "accent", "support", "attack", "undecided"])
def test_text_colours_have_wcag_aa_contrast_in_light_and_dark(text):
    for ground in {"page", "card", f"{text}-tint"} & PALETTE.keys():
        for pair in zip(PALETTE[text], PALETTE[ground], strict=True):
            darker, lighter = sorted(map(luminance, pair))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_a_verification_draws_itself_in_a_notebook():
    v = tree(A1=0.9)
    assert v._repr_svg_() == to_svg(v)
