import os

import pytest

from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, files, read_text
from tests.evidence.pdfs import write_pdf


def found(path):
    return [(passage.name, passage.quote) for passage in Evidence(path).find("bats", 20)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = "The café opened in 1990.\nIt is “the best” in town, and a coffee costs €2.\n"
    (tmp_path / "a.txt").write_text(text, encoding=encoding, newline=newline)
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    "text", ["It costs €20.", "Water boils at 100 °C.", "Señor Núñez said ½ is enough.", "Use ~{name~} here."]
)
def test_a_sign_in_a_windows_file_is_not_taken_for_a_letter_of_another_script(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="cp1252")
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(("encoding", "text"), [("iso-8859-1", "Café, £5"), ("iso-8859-2", "Łódź, Śląsk")])
def test_html_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, text):
    (tmp_path / "a.html").write_text(f'<meta charset="{encoding}"><p>{text}', encoding=encoding)
    assert read_text(tmp_path / "a.html") == text


def test_html_gives_what_a_browser_shows(tmp_path):
    (tmp_path / "a.HTML").write_text(
        "<!doctype html><style>p {}</style><nav>Home</nav><h1>Bats</h1><!-- draft --><p>Bats <b>can</b>\n"
        " see &amp; h<i>ea</i>r.<script>x()</script><span hidden>No.</span><p style='display: none'>No.</p>"
        "<ul><li>One</li><li>10<sup>6</sup></li></ul><table><tr><th>Bat</th> <td>2 g</td></tr></table>"
    )
    assert read_text(tmp_path / "a.HTML") == "Bats\n\nBats can see & hear.\n\nOne\n10^6\n\nBat | 2 g"


def test_deeply_nested_html_is_read(tmp_path):
    (tmp_path / "a.html").write_text("<div>" * 3000 + "Bats can see.")
    assert read_text(tmp_path / "a.html") == "Bats can see."


def test_a_pdf_names_its_pages_and_warns_of_those_without_text(tmp_path, caplog):
    pdf = write_pdf(tmp_path / "bats.pdf", ["Bats can see.", "", "Owls hunt."])
    assert found(pdf) == [("bats.pdf, page 1", "Bats can see."), ("bats.pdf, page 3", "Owls hunt.")]
    assert "1 page without text: 2" in caplog.text
    assert read_text(pdf) == "Bats can see.\n\nOwls hunt."


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("scan.pdf", lambda path: write_pdf(path, [""]), "OCR"),
        ("locked.pdf", lambda path: write_pdf(path, ["Bats."], password="x"), "encrypted"),
        ("broken.pdf", lambda path: path.write_bytes(b"%PDF-1.4 and no more"), "damaged"),
        ("photo.png", lambda path: path.write_bytes(bytes(range(256)) * 9), "is not text"),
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


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_FOLDER_FILES", "MAX_FOLDER_CHARACTERS"])
def test_too_much_is_refused(tmp_path, monkeypatch, limit):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("Bats can see.")
    monkeypatch.setattr(files, limit, 1)
    with pytest.raises(InputError, match="smaller"):
        found(tmp_path)
