from pathlib import Path

import pytest
from langchain_core.documents import Document

from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, text_evidence


@pytest.mark.parametrize(
    ("item", "name"),
    [
        ("Bats.", "passage 1"),
        ({"text": "Bats.", "id": "e1", "source": "https://example.org/bats"}, "https://example.org/bats"),
        ({"text": "Bats.", "id": 0, "source": None}, "0"),
        ({"text": "Bats.", "source": "postgresql://me:secret@db/notes"}, "postgresql://db/notes"),
        ({"text": "Bats.", "source": "C:\\Users\\me\\bats.txt"}, "bats.txt"),
        ({"name": "bats.txt", "quote": "Bats."}, "bats.txt"),
        (Document("Bats."), "passage 1"),
        (
            Document("Bats.", metadata={"source": "/home/me/b.pdf", "page": 0, "total_pages": 2}),
            "b.pdf, page 1",
        ),
        (Document("Bats.", metadata={"source": "b.pdf", "page": 3}), "b.pdf, page 3"),
        (Document("Bats.", metadata={"source": "b.pdf"}).model_dump(), "b.pdf"),
    ],
)
def test_a_text_is_named_for_where_it_is(item, name):
    assert [(text.name, text.quote) for text in text_evidence([item])] == [(name, "Bats.")]


@pytest.mark.parametrize(
    "value",
    [Path("a.txt"), [Path("a.txt")], 3, b"Bats.", [["Bats."]], [None], {"path": "a.txt"}, [{"text": 3}]],
)
def test_anything_but_text_is_refused_in_one_line(value):
    with pytest.raises(InputError, match=r"^[^\n]*Item 1[^\n]*$"):
        text_evidence(value)


def test_blank_texts_are_left_out_and_keep_their_numbers():
    assert text_evidence(None) == text_evidence("") == []
    assert [text.name for text in text_evidence([" ", "Bats."])] == ["passage 2"]


def test_a_long_text_stays_whole_until_evidence_splits_it():
    text = " ".join(f"Cave {n} has bats." for n in range(5000))
    assert [whole.quote for whole in text_evidence(text)] == [text]
    assert "Cave 4321 " in Evidence(text_evidence(text)).find("Cave 4321", 1)[0].quote


@pytest.mark.parametrize("value", [["a"] * 10_001, ["a" * 5_000_001] * 2], ids=["texts", "characters"])
def test_too_much_is_refused(value):
    with pytest.raises(InputError, match="or fewer"):
        text_evidence(value)


def test_a_signed_url_names_its_passage_without_what_signs_it():
    url = "https://example.org/a.pdf?id=7&api_key=SECRET&X-Amz-Signature=SECRET#page=2"
    (passage,) = text_evidence({"text": "Bats see.", "source": url})
    assert passage.name == url.replace("SECRET", "")
