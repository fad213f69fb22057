import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argllm_graph.evidence import read_document
from argllm_graph.evidence.passages import LONGEST, WINDOW, windows

PIECES = ["Bats can see. ", "\n", "\n\n", "蝙蝠不是瞎子。", "word " * 90, "x" * 2000, "Dr. Who ", "🦇", "\t"]


def read(text, name="a.md"):
    return read_document(text.encode(), name)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map("".join))
def test_windows_are_short_and_lose_nothing(text):
    quotes = [text[start:end] for start, end in windows(text)]
    assert all(0 < len(quote) <= LONGEST for quote in quotes)
    assert "".join("".join(quotes).split()) == "".join(text.split())


def test_wrapped_text_is_cut_between_sentences():
    text = textwrap.fill(" ".join(f"In cave {n}, Dr. Ray counted more bats than before." for n in range(99)))
    quotes = [passage.text for passage in read(text).passages]
    assert all(
        quote.startswith("In") and quote.endswith("before.") and len(quote) <= WINDOW for quote in quotes
    )


def test_each_part_of_a_wide_row_says_whose_row_it_is():
    text = "\n".join(",".join([first, *(f"{cell}{n}" for n in range(300))]) for first, cell in ["ac", "bv"])
    parts = read(text, "a.csv").passages
    assert len(parts) > 1
    assert all(part.quote.startswith("a: b; ") for part in parts)
    assert [cell for part in parts for cell in part.cells[1:]] == [(f"c{n}", f"v{n}") for n in range(300)]


def test_neighbours_stay_within_a_section():
    one, two, three = read("# Zoo\nOne.\n\nTwo.\n## Fees\nThree.").passages
    assert (one.before, one.after, two.before, two.after, three.before) == (None, two, one, None, None)


@pytest.mark.parametrize(
    ("opening", "date"),
    [
        ("# Fees\nEffective 1 March 2025. This replaces the policy of 2023.", "2025-03-01"),
        ("# Fees\n**Last updated: March 3, 2025**", "2025-03-03"),
        ("Fees\nReviewed April 2025", "2025-04"),
        ("# Fees\nStand: 13.05.2024", "2024-05-13"),
        ("# Fees\nIssued 01/02/2024", "2024"),
        ("---\ndate: 2024-05-06\n---\n# Fees", "2024-05-06"),
        ("The bridge opened in 1932.", None),
        ("# Us\nThe company was founded by two sisters in 1974.", None),
    ],
)
def test_a_document_is_dated_only_as_exactly_as_it_dates_itself(opening, date):
    assert read(f"{opening}\n\nDogs go free.").passages[-1].source().date == date
