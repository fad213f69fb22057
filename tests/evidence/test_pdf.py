from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, TextStringObject

from argllm_graph.evidence import read_document
from tests.evidence.pdfs import write_pdf


def read(path):
    document = read_document(path.read_bytes(), "a.pdf")
    return [(p.page, " ".join(p.in_context().split())) for p in document.passages]


def test_a_sentence_runs_across_pages_and_past_their_numbers(tmp_path):
    pages = ["Field guide\nIt is a myth that\nPage 1", "Field guide\nbats are blind. Owls hunt.\nPage 2"]
    assert read(write_pdf(tmp_path / "a.pdf", pages)) == [
        ("1", "Field guide It is a myth that bats are blind."),
        ("2", "Owls hunt."),
    ]


def test_pages_without_text_are_named(tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", ["Bats can see.", "", "Owls hunt."])
    assert read(pdf) == [("1", "Bats can see."), ("3", "Owls hunt.")]
    assert read_document(pdf.read_bytes(), "a.pdf").skipped == [
        '"a.pdf" has 1 page without text, such as a scan: 2.'
    ]


def test_large_type_is_a_heading_and_a_table_keeps_its_column_names_on_the_next_page(tmp_path):
    pages = ["# Fees\nAll are by the day.\nWho\tMay\tJune\nDog\t1\t2", "Cat\t3\t4\nOwl\t5\t6"]
    assert read(write_pdf(tmp_path / "a.pdf", pages)) == [
        ("1", "Fees All are by the day."),
        ("1", "Fees Who: Dog; May: 1; June: 2"),
        ("2", "Fees Who: Cat; May: 3; June: 4"),
        ("2", "Fees Who: Owl; May: 5; June: 6"),
    ]


def test_a_filled_field_is_read_with_the_words_beside_it(tmp_path):
    writer = PdfWriter(write_pdf(tmp_path / "a.pdf", ["Monthly rent:\n\n\nPets"]))
    for y, kind, value in [(745, "/Tx", TextStringObject("850 euros")), (710, "/Btn", NameObject("/Off"))]:
        field = {"/Subtype": NameObject("/Widget"), "/FT": NameObject(kind), "/V": value}
        field["/Rect"] = ArrayObject(map(NumberObject, [170, y, 380, y + 15]))
        writer.add_annotation(0, DictionaryObject({NameObject(key): v for key, v in field.items()}))
    writer.write(tmp_path / "b.pdf")
    assert read(tmp_path / "b.pdf")[1:] == [("1", "Monthly rent: 850 euros"), ("1", "Pets: not ticked")]
