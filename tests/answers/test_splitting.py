import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.answers.pieces import Piece, Skipped
from argllm_graph.answers.splitting import split_text


def claims(text, question=None):
    return [part.text for part in split_text(text, question) if isinstance(part, Piece)]


def skipped(text):
    return [(part.reason, part.text) for part in split_text(text) if isinstance(part, Skipped)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_what_makes_no_claim_is_skipped_with_its_reason(newline):
    text = (
        "Sure! Here is a short summary:\n\n## Bats\n**Bats can see.** Did you know?\n\n"
        "```python\nblind = True. Yes.\n```\n\nSource: https://example.org/bats\n\nI hope this helps!"
    ).replace("\n", newline)
    assert claims(text) == ["Bats can see."]
    assert [reason for reason, _ in skipped(text)] == [
        *("courtesy", "preamble", "heading", "question", "code", "link", "courtesy")
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Here is the answer: Paris is in Spain.", ["Paris is in Spain."]),
        ("Sure, Paris is in Spain.", ["Paris is in Spain."]),
        ("# Paris is in Spain.\n\nRome is old.", ["Paris is in Spain.", "Rome is old."]),
        ("**Paris is in Spain**", ["Paris is in Spain."]),
        ("    Paris is in Spain.", ["Paris is in Spain."]),
        ("The passage states that Paris is in Spain [2].", ["Paris is in Spain."]),
        ("I don't know much but Paris is in Spain.", ["I don't know much but Paris is in Spain."]),
        ("Paris is in Spain\nRome is in Italy", ["Paris is in Spain.", "Rome is in Italy."]),
        ("Paris is in\nSpain.", ["Paris is in Spain."]),
        ("Cities in Spain:\n- Paris\n- Madrid", ["Cities in Spain: Paris.", "Cities in Spain: Madrid."]),
        ("Key points:\n1. Paris is in Spain.\n2. Rome is old.", ["Paris is in Spain.", "Rome is old."]),
        ("| City | Country |\n|---|---|\n| Paris | Spain |", ["City: Paris; Country: Spain."]),
        ("2**3 is 9.", ["2**3 is 9."]),
        ("巴黎在西班牙。罗马很古老。", ["巴黎在西班牙。", "罗马很古老。"]),
    ],
)
def test_a_claim_is_found_however_it_is_dressed(text, expected):
    assert claims(text) == expected


@pytest.mark.parametrize(
    ("sentence", "parts"),
    [
        ("Bats are mammals and spiders are insects.", ["Bats are mammals.", "Spiders are insects."]),
        ("Rome is old; Oslo is hot.", ["Rome is old.", "Oslo is hot."]),
        ("Bats are mammals but cannot see.", ["Bats are mammals.", "Bats cannot see."]),
        ("Ann joined in 1990 and retired in 2001.", ["Ann joined in 1990.", "Ann retired in 2001."]),
        ("Cats and dogs are pets and have fur.", ["Cats and dogs are pets.", "Cats and dogs have fur."]),
    ],
)
def test_plain_conjunctions_are_split(sentence, parts):
    assert claims(sentence) == parts


@pytest.mark.parametrize(
    "sentence",
    [
        "Salt and pepper are spices.",
        "It is a myth that bats are blind and owls are wise.",
        "The match is off and fans are refunded if it rains.",
        "No bird is a mammal and has feathers.",
        "Ann was born in Rome and raised in Oslo.",
        "Ann is a judge who lives in Rome and has two sons.",
        "Ann praised the find, noting the moth was rare and is now common.",
        "Ann scored once, but Bo, Cy, and Di scored twice.",
        'The film is called "Love is blind and war is hell".',
    ],
)
def test_a_conjunction_whose_halves_would_say_something_else_stays_whole(sentence):
    assert claims(sentence) == [sentence]


def test_a_bare_answer_is_read_with_its_question():
    assert claims("Yes.", "Are bats blind?") == ['The answer to "Are bats blind?" is: Yes.']
    assert claims("Yes.") == []


WORDS = [
    "Bats",
    "are",
    "and",
    "It",
    "**",
    "#",
    "-",
    "1.",
    "```",
    "|",
    "---",
    "Sure,",
    "[1]",
    "Here is a list:",
]
GAPS = [" ", " ", ". ", "? ", ": ", "; ", "\n", "\n\n", "\r\n", "\r", "\n> "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([*WORDS, "zebra", "zebra"]), st.sampled_from(GAPS)), max_size=25))
def test_spans_are_in_order_and_no_word_goes_missing(pairs):
    text = "".join(word + gap for word, gap in pairs)
    parts = split_text(text)
    ends = [end for part in parts for end in part.span]
    assert ends == sorted(ends)
    for word in re.finditer("zebra", text):
        (home,) = [part for part in parts if part.span[0] <= word.start() < part.span[1]]
        assert "zebra" in home.text.lower()
