import io
import json

import pytest
from openpyxl import Workbook

from argllm_graph.batch import read_rows
from argllm_graph.errors import InputError

CLEAN = [("a", "Bats see, a little."), ("b", "Caf\u00e9s sell tea.")]
CSV = 'id,claim\na,"Bats see, a little."\nb,Caf\u00e9s sell tea.\n'


@pytest.fixture
def read(tmp_path):
    def rows(name, content, encoding=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows(tmp_path / name, encoding))

    return rows


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.CSV", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", "Claims\nMay, 2026\n\n" + CSV + ",\n\nid,claim\n"),
        ("a.csv", "sep=;\n ID ; Claim ;\na;Bats see, a little.;\nb;Caf\u00e9s sell tea.;"),
        ("a.csv", 'id, claim\na, "Bats see, a little." \nb, Caf\u00e9s sell tea.'),
        ("a.txt", "id\tStatement\na\tBats see, a little.\nb\tCaf\u00e9s sell tea.\n".encode("utf-16")),
        ("a.jsonl", "\n\n".join(json.dumps({"Id": i, "CLAIM": claim}) for i, claim in CLEAN)),
        ("a.json", json.dumps([{"id": i, "claim": claim} for i, claim in CLEAN], indent=2)),
        ("piped", CSV),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.jsonl", "# exported\n" + "\n".join(json.dumps({"id": i, "claim": c}) for i, c in CLEAN)),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, name, content):
    assert [(row.input_id, row.claim) for row in read(name, content)] == CLEAN


def test_plain_text_is_a_claim_a_line_whatever_the_line_holds(read):
    lines = ['"Hello" is a word, text, and more.', "[Sic] is Latin.", "{} is the empty set."]
    assert [row.claim for row in read("a.txt", "\n\n".join(lines))] == lines


def test_a_single_column_needs_no_quotes_around_commas(read):
    assert [row.claim for row in read("a.csv", 'claim\nYes, bats see.\n"No, never."')] == [
        "Yes, bats see.",
        "No, never.",
    ]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [('x,"Never closed', "Line 2 opens a quote"), ("x,One, two", "3 cells"), ("x,", "empty")],
)
def test_a_bad_line_spoils_only_itself(read, bad, cause):
    first, *rest = read("a.csv", CSV.replace("\n", f"\n{bad}\n", 1))
    assert cause in first.error
    assert [(row.input_id, row.claim) for row in rest] == CLEAN


def test_bad_json_lines_are_errors_under_ids_that_no_other_row_has(read):
    rows = read("a.jsonl", '{"id": 2, "claim": "Fine."}\n{"claim": \n{"id": 7, "claim": 3}\n' + "[" * 100_000)
    assert [(row.input_id, bool(row.error)) for row in rows] == [
        ("2", False),
        ("row 2", True),
        ("7", True),
        ("row 4", True),
    ]


def test_another_encoding_is_named_not_guessed(read):
    assert "--encoding" in read("a.csv", CSV.encode("cp1252"))[1].error
    assert read("a.csv", CSV.encode("cp1252"), "cp1252")[1].claim == CLEAN[1][1]


@pytest.mark.parametrize("nested", [{"evidence": ["It is 5\u00bd."]}, {"context": {"Zo\u00eb": "said so"}}])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_bytes_of_another_encoding_are_noticed_at_any_depth(read, name, nested):
    line = json.dumps({"id": "a", "claim": "It is 5."} | nested, ensure_ascii=False)
    (row,) = read(name, (f"[{line}]" if name == "a.json" else line).encode("cp1252"))
    assert (row.input_id, "--encoding" in row.error) == ("a", True)


def test_context_and_evidence_are_text(read):
    evidence = [{"id": "e1", "text": "Bats see.", "source": "bats.pdf"}, "notes.txt"]
    given = {"claim": "Bats see.", "context": {"speaker": None, "date": "2020"}, "evidence": evidence}
    (row,) = read("a.jsonl", json.dumps(given | {"Label": True}))
    assert (row.context, row.fields["label"]) == ("date: 2020", True)
    assert [(s.name, s.quote) for s in row.evidence] == [
        ("bats.pdf", "Bats see."),
        ("passage 2", "notes.txt"),
    ]


def test_the_empty_cells_of_a_data_frame_are_empty(read):
    (row,) = read("a.jsonl", '{"id": NaN, "claim": "Bats see.", "context": NaN, "evidence": NaN}')
    assert (row.input_id, row.context, row.evidence, row.error) == ("1", None, None, None)


def test_a_blank_evidence_cell_is_none_and_a_cell_may_hold_json(read):
    rows = read("a.csv", 'claim,evidence\nA.,\nB.,[]\nC.,[1] says so.\nD.,"[""x"", ""y""]"')
    quotes = [row.evidence and [source.quote for source in row.evidence] for row in rows]
    assert quotes == [None, [], ["[1] says so."], ["x", "y"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,sentence\n1,Bats see.", 'no column named "claim"'),
        ("a.csv", "claim,Claim\nA.,B.", "two columns"),
        ("a.xlsx", b"PK\3\4....", "not text"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize("header", ["id,text,label", "Claims, May\nid,text,label", "Claims,,\nno,text,label"])
def test_a_row_whose_label_says_claim_is_not_the_header(read, header):
    rows = read("a.csv", f"{header}\n1,Bats are blind.,claim\n2,Ice floats.,premise\n")
    assert [(row.claim, row.ignored[-1]) for row in rows] == [
        ("Bats are blind.", "label"),
        ("Ice floats.", "label"),
    ]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_rows_that_two_stray_quotes_join_are_an_error_and_a_long_cell_is_not(read, separator):
    text = 'id|claim\n1|"Alien came out in 1979.\n2|Owls hoot.\n3|The screen is 27"\n4|"Cats\npurr."\n'
    joined, cats = read("a.csv", text.replace("|", separator))
    assert ("Lines 2 to 4" in joined.error, cats.claim.split()) == (True, ["Cats", "purr."])


@pytest.mark.parametrize("column", ["evidences", "Evidence 1", "evidnce", "contexts"])
def test_a_near_miss_of_a_column_that_would_change_the_answer_is_refused(read, column):
    (row,) = read("a.jsonl", json.dumps({"claim": "Bats are blind.", column: ["Bats see."]}))
    assert "is not read" in row.error


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "piped"])
def test_objects_over_several_lines_are_one_row_each(read, name):
    objects = [
        json.dumps({"id": i, "claim": claim, "evidence": ["A.", "B."]}, indent=1) for i, claim in CLEAN
    ]
    assert [(row.input_id, row.claim) for row in read(name, "\n".join(objects))] == CLEAN
    assert [len(row.evidence) for row in read(name, objects[0])] == [2]
    with pytest.raises(InputError, match="JSON"):
        read(name, objects[0][:-1])


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_a_workbook_gives_the_sheet_that_has_claims(read):
    table = [["Claims"], [], ["ID", "Claim"], CLEAN[0], [], CLEAN[1]]
    rows = read("a.xlsx", workbook(notes=[["Read me."]], may=table))
    assert [(row.input_id, row.claim) for row in rows] == CLEAN
    with pytest.raises(InputError, match="may and june"):
        read("a.xlsx", workbook(may=table, june=table))


def test_a_stream_is_read_like_a_file():
    assert [(row.input_id, row.claim) for row in read_rows(io.BytesIO(CSV.encode()))] == CLEAN
