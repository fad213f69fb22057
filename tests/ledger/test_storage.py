import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import sqlalchemy

from argllm_graph.errors import InputError, NotFoundError, StorageError
from argllm_graph.ledger import Ledger
from argllm_graph.verification import Verification
from tests.trees import UNDO, add, remove, set_score, tree

V = tree(0.5, S1=0.6, A1=0.9)

# Opens a new ledger at the same moment as the others, then prints each edit once it is acknowledged.
WRITER = """
import random, sys
from argllm_graph.ledger import Ledger
from argllm_graph.verification import Verification
url, record, name, count = sys.argv[1:]
ledger, v = Ledger(url), Verification.load(record)
print("ready", flush=True)
sys.stdin.readline()
ledger.save(v)
for number in range(int(count)):
    text = f"{name}-{number}"
    add = {"op": "add", "relation": "attack", "text": text, "score": 0.1}
    edits = [add, {"op": "set_score", "target": "S1", "score": random.random()}]
    ledger.contest(v.id, edits) if number % 2 else ledger.update(v.id, lambda v: v.contest(edits))
    print(text, flush=True)
"""


@pytest.fixture
def start_writers(url):
    def start(how_many, edits_each):
        commands = (
            [sys.executable, "-c", WRITER, url, V.model_dump_json(), f"w{n}", str(edits_each)]
            for n in range(how_many)
        )
        writers = [
            running.enter_context(
                subprocess.Popen(c, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            for c in commands
        ]
        for writer in writers:
            running.callback(writer.kill)
            assert writer.stdout.readline() == "ready\n"
        for writer in writers:
            writer.stdin.close()
        return writers

    with ExitStack() as running:
        yield start


def named(id, **fields):
    return Verification.load(V.to_dict() | {"id": id} | fields)


def test_saving_is_idempotent_and_appends_only_new_edits(ledger, url):
    edited = V.contest([set_score("A1", 0.2), add(), UNDO])
    for v in V, V, edited.at(1), edited, V:
        ledger.save(v)
    assert Ledger(url).get(V.id) == ledger.get(V.id[:5].upper()) == edited


def test_a_different_record_under_the_same_id_is_refused(ledger):
    ledger.save(V)
    with pytest.raises(StorageError, match="different record"):
        ledger.save(named(V.id, claim="Bats can see."))
    assert ledger.get(V.id) == V


def test_two_lines_of_edits_are_merged_unless_that_is_ruled_out(ledger):
    ledger.save(V.contest(add(text="First.")))
    other = V.contest(add(text="Second."))
    with pytest.raises(StorageError, match="different record"):
        ledger.save(other, merge=False)
    merged = ledger.save(other)
    assert (merged["A2"].text, merged["A3"].text) == ("First.", "Second.")
    assert ledger.save(other) == merged


def test_a_prefix_must_name_exactly_one(ledger):
    ledger.save_many([named("ab"), named("abc1"), named("abc2"), named("ab")])
    assert ledger.get("ab").id == "ab"
    with pytest.raises(NotFoundError, match=r"Several ids .*abc1, abc2"):
        ledger.delete("abc")
    for unknown in "", "%", "a_", "zz", "\x00", "\ud800":
        with pytest.raises(NotFoundError, match="No verification"):
            ledger.get(unknown)


def test_the_list_is_newest_first_with_the_current_verdict(ledger):
    ledger.save_many(named(f"v{day}", created_at=f"2026-01-0{day}", claim=f"Day {day}%") for day in (2, 3, 1))
    ledger.contest("v2", [remove("S1"), UNDO, set_score("A1", 0)])
    assert [(s.id, s.revision, s.verdict) for s in ledger.list(2)] == [("v3", 0, "false"), ("v2", 3, "true")]
    assert [s.id for s in ledger.list(verdict="false", offset=1)] == ["v1"]
    assert [s.id for s in ledger.list(search="DAY 1%")] == ["v1"]


def test_a_search_ignores_the_case_of_any_letter_and_takes_any_text(tmp_path):
    with Ledger(tmp_path / "ledger.db") as ledger:
        v = ledger.save(tree(claim="\u00c9clairs are sold in caf\u00e9s."))
        for search in "\u00e9clairs", "CAF\u00c9S", "sold\udce9":
            assert [summary.id for summary in ledger.list(search=search)] == [v.id]


def test_a_failed_batch_of_edits_stores_none(ledger):
    ledger.save(V)
    with pytest.raises(InputError):
        ledger.contest(V.id, [set_score("A1", 0.1), remove("A9")])
    assert ledger.get(V.id) == V


def test_a_conflict_is_retried_without_asking_the_model_again(ledger, url):
    ledger.save(V)
    calls = []

    def slow_change(v):
        calls.append(Ledger(url).contest(V.id, add(text="Faster.")))
        return v.contest(add(text="Slower."))

    before, after = ledger.update(V.id, slow_change)
    assert calls == [before]
    assert (after["A2"].text, after["A3"].text) == ("Faster.", "Slower.")
    assert Ledger(url).get(V.id) == after


def test_an_edit_that_crosses_a_deletion_leaves_nothing_behind(ledger, url):
    ledger.save(V)

    def change(v):
        Ledger(url).delete(V.id)
        return v.contest(add())

    with pytest.raises(NotFoundError, match="deleted"):
        ledger.update(V.id, change)
    reborn = Ledger(url).save(named(V.id, claim="Another claim."))
    assert ledger.get(V.id) == reborn


def test_four_processes_lose_no_edit(ledger, start_writers):
    writers = start_writers(4, 15)
    acknowledged = [text for writer in writers for text in writer.stdout.read().split()]
    assert [writer.wait() for writer in writers] == [0] * 4
    v = ledger.get(V.id)
    assert (len(acknowledged), v.revision) == (60, 120)
    assert sorted(a.text for a in v.arguments if a.origin == "person") == sorted(acknowledged)
    assert Verification.load(v.to_dict()) == v


def test_a_killed_process_loses_nothing_acknowledged(ledger, start_writers):
    (writer,) = start_writers(1, 5000)
    acknowledged = [writer.stdout.readline().strip() for _ in range(20)]
    writer.kill()
    acknowledged += writer.stdout.read().split()
    v = ledger.get(V.id)
    assert set(acknowledged) <= {a.text for a in v.arguments}
    assert v.revision % 2 == 0
    assert len(ledger.contest(V.id, UNDO).arguments) == len(v.arguments) - 1


@pytest.mark.parametrize("place", [":memory:", "sqlite://", "sqlite:///{}/shared.db"])
def test_threads_share_one_ledger(place, tmp_path):
    ledger = Ledger(place.format(tmp_path))
    ledger.save(V)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: ledger.contest(V.id, add()), range(32)))
    assert len(ledger.get(V.id).arguments) == 35


def test_an_edit_appends_one_row_and_changes_no_other(tmp_path):
    ledger = Ledger(tmp_path / "ledger.db")
    ledger.save(V)
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as raw:
        before = raw.execute("SELECT * FROM argllm_revisions").fetchall()
        ledger.contest(V.id, remove("A1"))
        assert raw.execute("SELECT * FROM argllm_revisions ORDER BY revision").fetchall()[:-1] == before


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("My notes. " * 50)
    with pytest.raises(StorageError, match=r"notes\.txt: file is not a database"):
        Ledger(path).save(V)
    assert path.read_text() == "My notes. " * 50


def test_no_error_holds_the_password(postgres_url):
    url = sqlalchemy.make_url(postgres_url)
    server = f"{url.host}:{url.port}/{url.database}"
    for wrong in (
        f"postgres://argllm:hunter2@{server}",
        f"postgresql://argllm@{server}?password=hunter2",
        f"postgresql://argllm:a@hunter2@{server}",
        f"mysql://argllm:hunter2@{server}",
        f"host={url.host} port={url.port} password=hunter2",
    ):
        with pytest.raises(StorageError) as error:
            Ledger(wrong).list()
        assert "hunter2" not in str(error.value)
    assert url.password not in repr(Ledger(postgres_url))


def test_a_search_takes_words_in_any_order_case_and_accents(ledger):
    cafe, bats = ledger.save(tree(claim="The Caf\u00e9 in Troms\u00f8 takes 5% \u20ac.")), ledger.save(V)
    for search, found in {
        "blind BATS": [bats],
        "tromso, cafe": [cafe],
        "\u20ac": [cafe],
        "cafe bats": [],
    }.items():
        assert [s.id for s in ledger.list(search=search)] == [v.id for v in found]


def test_sign_offs_are_kept_and_the_list_shows_what_still_waits(ledger, url):
    ledger.save_many([named("a").sign("approved", author="Ann"), named("b"), named("c"), named("d")])
    ledger.sign("b", "approved")
    rejected = ledger.sign("b", "rejected", author="Bo", reason="Stale.")
    ledger.sign("c", "approved")
    ledger.contest("c", add())
    assert (Ledger(url).get("b"), ledger.save(named("b")), rejected.revision) == (rejected, rejected, 0)
    states = {"a": "approved", "b": "rejected", "c": "out of date", "d": None}
    assert {s.id: s.sign_off for s in ledger.list()} == states
    assert {s.id for s in ledger.list(waiting=True, verdict="false")} == {"c", "d"}


def test_a_sign_off_never_covers_an_edit_that_its_signer_did_not_see(ledger):
    ledger.save(V.contest(add(text="Theirs.")))
    assert ledger.sign(V.id, "approved", revision=0).decision is None
    mine = V.contest(add(text="Mine.")).sign("approved")
    merged = ledger.save(mine)
    assert [(s.revision, s.missed) for s in merged.sign_offs] == [(0, 0), (2, 1)]
    assert (merged.decision, merged.at(1).decision, len(ledger.list(waiting=True))) == (None, None, 1)
    assert ledger.save(mine) == merged


def test_edits_sent_twice_under_one_group_are_stored_once(ledger):
    ledger.save(V)
    before, after = ledger.save_change(V.contest([add(), remove("S1")], group="key"))
    assert (before, after.revision) == (V, 2)
    assert ledger.save_change(V.contest([add(), remove("S1")], group="key")) == (after, after)
    assert ledger.contest(V.id, [add(), remove("S1")], group="key") == after
    with pytest.raises(InputError, match="saved already"):
        ledger.save(V.contest(add(text="Changed since."), group="key"))


def test_edits_that_no_longer_apply_are_refused_in_plain_words(ledger):
    stored = ledger.save(V.contest(remove("A1"), author="Bo"))
    with pytest.raises(InputError, match=r"nothing was stored\. A1 was removed by a person \(Bo\)"):
        ledger.save(V.contest([add(), set_score("A1", 0.1)]))
    assert ledger.get(V.id) == stored


def test_a_late_edit_or_sign_off_does_not_bring_a_deleted_record_back(ledger):
    copy = ledger.save(V.contest(add()))
    ledger.delete(V.id)
    for late in V.contest(remove("A1")), copy.contest(UNDO), copy.sign("approved"):
        with pytest.raises(NotFoundError, match="deleted"):
            ledger.save(late)
    assert ledger.list() == ledger.list(search="bats") == []
    assert ledger.save(copy) == ledger.get(V.id) == copy
