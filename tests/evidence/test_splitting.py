import textwrap

from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.evidence import Evidence
from argllm_graph.evidence.splitting import split

PIECES = [
    "Bats can see. ",
    "\n",
    "\n\n",
    "\r\n",
    "蝙蝠不是瞎子。",
    "word " * 90,
    "x" * 6000,
    "Dr. Who ",
    "🦇",
    "\t",
]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=60).map("".join))
def test_passages_are_short_verbatim_and_lose_nothing(text):
    quotes = [passage.quote for passage in split("a", text)]
    assert all(0 < len(quote) <= 900 and quote in text for quote in quotes)
    assert "".join("".join(quotes).split()) == "".join(text.split())


def test_wrapped_text_is_cut_between_sentences():
    text = textwrap.fill(" ".join(f"In cave {n}, Dr. Ray counted more bats than before." for n in range(999)))
    quotes = [passage.quote for passage in split("a", text)]
    assert len(quotes) > 5
    assert all(quote.startswith("In") and quote.endswith("before.") for quote in quotes)


def test_a_given_text_of_up_to_1500_characters_is_one_passage():
    text = " ".join(f"Cave {n} has bats." for n in range(200))
    assert Evidence(text[:1500]).count() == 1 < Evidence(text[:1520]).count()
