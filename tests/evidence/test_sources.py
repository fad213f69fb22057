import os
from pathlib import Path

import pytest
from langchain_core.documents import Document

from argllm_graph import Verification, render, verify
from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, index, sources, text_evidence
from tests.evidence.pdfs import write_pdf
from tests.scripted import Scripted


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


@pytest.mark.parametrize(
    "item",
    [
        {"text": "Dogs go free.", "source": "faq", "title": "Fares", "date": "2 June 2025"},
        Document("Dogs go free.", metadata={"source": "faq", "title": "Fares", "date": "2025-06-02T09:00"}),
    ],
)
def test_a_given_title_and_date_reach_the_record(item):
    as_json = [text.to_dict() for text in text_evidence(item)]
    assert Evidence(as_json).find("dogs", 1)[0].source().place == "faq, Fares, 2025-06-02"


def found(path):
    return [(passage.name, passage.quote) for passage in Evidence(path).find("bats", 20)]


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("scan.pdf", lambda path: write_pdf(path, [""]), "OCR"),
        ("locked.pdf", lambda path: write_pdf(path, ["Bats."], password="x"), "encrypted"),
        ("broken.pdf", lambda path: path.write_bytes(b"%PDF-1.4 and no more"), "damaged"),
        ("photo.png", lambda path: path.write_bytes(bytes(range(256)) * 9), "is not text"),
        ("broken.docx", lambda path: path.write_bytes(b"PK"), "damaged"),
        ("mixed.txt", lambda path: path.write_bytes("Café, €5\n".encode() + b"\xe9"), "stray byte on line 2"),
        ("blank.txt", lambda path: path.write_text(" \n"), "holds no text"),
        ("folder", lambda path: path.mkdir(), "is empty"),
        ("missing.txt", lambda path: None, "no file or folder"),
    ],
)
def test_a_named_path_that_cannot_be_read_is_an_error(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}.*{cause}|{cause}.*{name}"):
        found(tmp_path / name)


def test_a_folder_gives_its_documents_and_names_what_it_skips(tmp_path, caplog):
    folder = tmp_path / "notes"
    for name in ["b.md", "deep/a.txt", ".hidden.txt", ".git/c.txt", "keys.json", "bad.pdf", "../outside.txt"]:
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(f"This is {name}")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    os.mkfifo(folder / "pipe.txt")
    assert found(folder) == [("b.md", "This is b.md"), ("deep/a.txt", "This is deep/a.txt")]
    assert all(name in caplog.text for name in ["keys.json", "bad.pdf", "link.txt", "pipe.txt"])
    assert "hidden" not in caplog.text


def test_a_folder_with_nothing_readable_says_why(tmp_path):
    write_pdf(tmp_path / "scan.pdf", [""])
    with pytest.raises(InputError, match=r"no readable file.*scan\.pdf.*OCR"):
        found(tmp_path)


@pytest.mark.parametrize(
    ("module", "limit"), [(sources, "MAX_FILE_BYTES"), (sources, "MAX_FOLDER_FILES"), (index, "MAX_PASSAGES")]
)
def test_too_large_a_folder_is_refused(tmp_path, monkeypatch, module, limit):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("Bats can see.")
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="smaller"):
        found(tmp_path)


def test_what_went_unread_is_in_the_record_and_its_views(tmp_path):
    write_pdf(tmp_path / "bats.pdf", ["Bats can see.", "", "Owls hunt."])
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    v = Verification.load(verify("Bats are blind.", Scripted(), evidence=tmp_path, passages=1).to_dict())
    for view in (render.to_text, render.to_markdown, render.to_html, render.to_mermaid, render.to_svg):
        assert all(words in view(v) for words in ["photo.png", "scan", "Ranked too low"])
