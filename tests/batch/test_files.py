import csv
import json

import pytest

from argllm_graph import Ledger, Verification
from argllm_graph.batch import verify_file
from argllm_graph.errors import InputError, StorageError
from tests.scripted import Scripted

ROWS = [{"id": f"c{n}", "claim": f"Bridge {n} is old."} for n in range(5)]
AWKWARD = [
    {"id": "=1+1", "claim": '=HYPERLINK("x")\nis a "formula"; caf\u00e9.'},
    {"id": "'=1+1", "claim": "-5 is small."},
    {"id": "'a\nb", "claim": "Plain."},
]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def test_the_output_ends_in_input_order_and_a_second_run_asks_nothing(out):
    verify_file(ROWS, out, Scripted(delay=lambda question: 0.05 * ("Bridge 1 " in question)))
    first, model = out.read_bytes(), Scripted()
    assert [(row["input_id"], Verification.load(row).claim) for row in lines(out)] == [
        (row["id"], row["claim"]) for row in ROWS
    ]
    assert verify_file(ROWS, out, model, concurrency=3).resumed == 5
    assert (out.read_bytes(), model.questions) == (first, [])


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.tsv"])
def test_a_file_cut_at_any_byte_is_completed_with_each_row_once(tmp_path, name):
    out = tmp_path / name
    verify_file(AWKWARD, out, Scripted())
    whole = out.read_bytes()
    for size in [*range(0, len(whole), len(whole) // 7), len(whole) - 2, len(whole) - 1]:
        out.write_bytes(whole[:size])
        assert verify_file(AWKWARD, out, Scripted()).verdicts.total() == 3
        assert verify_file(AWKWARD, out, Scripted()).resumed == 3
        assert out.read_bytes().count(b"\n") == whole.count(b"\n")


def test_cells_stay_text_in_a_spreadsheet(tmp_path):
    verify_file(AWKWARD, tmp_path / "out.csv", Scripted())
    assert (tmp_path / "out.csv").read_text().startswith("\ufeffinput_id")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["claim"] for row in rows] == ["'" + AWKWARD[0]["claim"], "'-5 is small.", "Plain."]
    assert not any(cell.startswith(("=", "-")) for row in rows for cell in row.values())


def test_error_rows_are_tried_again_and_replaced(out):
    flaky = Scripted(override=lambda system, question: 1 / 0 if "Bridge 1 " in question else None)
    assert verify_file([*ROWS, {"id": "c5", "claim": ""}], out, flaky).errors == 2
    model = Scripted()
    tally = verify_file([*ROWS, {"id": "c5", "claim": "Mended."}, {"id": "c6", "claim": "New."}], out, model)
    assert (tally.resumed, tally.errors) == (4, 0)
    assert [row["input_id"] for row in lines(out)] == [f"c{n}" for n in range(7)]
    assert not any("Bridge 0 " in question for question in model.questions)


def test_a_repeated_id_is_an_error_row_every_time(out):
    for _ in range(2):
        verify_file([*ROWS[:2], {"id": "c0", "claim": "Another."}], out, Scripted())
        assert ["error" in row for row in lines(out)] == [False, False, True]


@pytest.mark.parametrize(
    ("rows", "settings", "cause"),
    [
        (ROWS, {"depth": 2}, "depth has changed from 1 to 2"),
        (ROWS, {"evidence": "Bridges age."}, "evidence changed"),
        (ROWS, {"base_url": "http://127.0.0.1:9/other"}, "--moved"),
        (ROWS[1:], {}, 'row "c0"'),
        ([ROWS[0] | {"context": "In Rome."}, *ROWS[1:]], {}, 'row "c0"'),
    ],
)
def test_changes_are_refused_not_mixed_in(out, rows, settings, cause):
    verify_file(ROWS, out, Scripted())
    before = out.read_bytes()
    with pytest.raises(InputError, match=cause):
        verify_file(rows, out, Scripted(), **settings)
    assert out.read_bytes() == before
    assert verify_file(ROWS, out, Scripted(), moved=True).resumed == 5
    assert verify_file(rows, out, Scripted(), overwrite=True, **settings).resumed == 0
    assert len(lines(out)) == len(rows)


def test_no_other_file_is_overwritten(out):
    out.write_text('{"claim": "Precious."}')
    with pytest.raises(InputError, match="--overwrite"):
        verify_file(ROWS, out, Scripted())
    with pytest.raises(InputError, match="is the input"):
        verify_file(out, out, Scripted(), overwrite=True)
    assert (out.read_text(), list(out.parent.iterdir())) == ('{"claim": "Precious."}', [out])


def test_a_damaged_output_is_left_as_it_is(out):
    verify_file(ROWS, out, Scripted())
    out.write_text(damaged := "oops\n" + out.read_text())
    with pytest.raises(InputError, match="Row 1 is not"):
        verify_file(ROWS, out, Scripted())
    assert out.read_text() == damaged


def test_two_runs_cannot_write_one_output(out):
    def second_run(tally):
        with pytest.raises(StorageError, match="Another run"):
            verify_file(ROWS, out, Scripted())

    assert verify_file(ROWS[:1], out, Scripted(), on_progress=second_run).done == 1


def test_an_output_removed_during_the_run_stops_it(out):
    with pytest.raises(StorageError, match="Another program"):
        verify_file(ROWS, out, Scripted(), on_progress=lambda tally: tally.done == 2 and out.unlink())
    assert verify_file(ROWS, out, Scripted()).done == len(lines(out)) == 5


def test_a_ledger_given_late_also_gets_the_earlier_rows_but_only_once(out):
    ledger = Ledger()
    verify_file(ROWS[:3], out, Scripted())
    verify_file(ROWS, out, Scripted(), ledger=ledger)
    assert {entry.id for entry in ledger.list()} == {row["id"] for row in lines(out)}
    ledger.delete(lines(out)[0]["id"])
    verify_file(ROWS, out, Scripted())
    verify_file(ROWS, out, Scripted(), ledger=ledger)
    assert len(ledger.list()) == 4


def test_a_ledger_given_late_is_refused_for_a_spreadsheet(tmp_path):
    out, ledger = tmp_path / "out.csv", Ledger()
    verify_file(ROWS[:2], out, Scripted())
    with pytest.raises(InputError, match="the ledger lacks"):
        verify_file(ROWS, out, Scripted(), ledger=ledger)
    verify_file(ROWS[:2], out, Scripted(), ledger=ledger, overwrite=True)
    assert verify_file(ROWS, out, Scripted(), ledger=ledger).resumed == 2
    assert len(ledger.list()) == 5
