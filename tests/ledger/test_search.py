import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sql

from argllm_graph.errors import NotFoundError
from argllm_graph.ledger import Ledger, database
from argllm_graph.verification import Verification
from tests.trees import UNDO, add, argument, tree

RELEASED = Path(__file__).parents[1] / "released" / "0.1.0" / "ledger.db"


def corrected(claim):
    return tree(claim=claim).contest(add("support", 0.9))


def cites(name, **source):
    passage = argument("S1", 0.9, origin="evidence", source={"name": name, "quote": "So it is.", **source})
    return Verification.load({"claim": "It is so.", "arguments": [passage]})


def as_release_0_1_0_would(url, rows):
    """Its one table, with no other and no index of claims."""
    engine = sql.create_engine(database.locate(url))
    with engine.begin() as connection:
        database.revisions.create(connection, checkfirst=True)
        connection.execute(database.revisions.insert(), rows)
    engine.dispose()


def test_the_likest_corrected_claim_comes_first_among_many_look_alikes(ledger):
    ledger.save_many(corrected(f"The Arden {n} lamp has a dimmer.") for n in range(300))
    ledger.save(tree(claim="A dimmer is fitted to the Arden 217."))
    found = ledger.corrections("A dimmer is fitted to the Arden 217.")
    assert (found[0].precedent.claim, len(found)) == ("The Arden 217 lamp has a dimmer.", 8)
    assert ledger.corrections("The moon has had no air.") == []


def test_the_index_follows_edits_undos_and_deletions(ledger):
    v = ledger.save(tree(claim="Caf\u00e9s open late."))
    for change, found in (add("support", 0.9), 1), (UNDO, 0), (add("attack", 0.9), 1):
        ledger.contest(v.id, change)
        assert len(ledger.corrections("The cafe opens late")) == found
    ledger.delete(v.id)
    with ledger.database.transaction() as connection:
        for table in database.keys, database.claims:
            assert connection.execute(table.select().filter_by(id=v.id)).all() == []


def test_a_ledger_of_the_first_release_gains_the_index(url, tmp_path):
    (tmp_path / "new").mkdir()
    with closing(sqlite3.connect(shutil.copy(RELEASED, tmp_path / "released.db"))) as released:
        released.row_factory = sqlite3.Row
        rows = [dict(row) for row in released.execute("SELECT * FROM argllm_revisions")]
    as_release_0_1_0_would(url, rows)
    with Ledger(url) as ledger:
        ledger.save_many(tree().sign("approved") for _ in range(101))
        assert [s.claim for s in ledger.list(search="HOOT owls")] == ["Owls hoot."]
        (edited,) = ledger.list(source="field guide")
        assert edited.revision == len(rows) - 2
        assert len(ledger.list(waiting=True)) == 2

    # That release goes on writing to it.
    with Ledger(":memory:") as other, other.connect().database.transaction() as connection:
        other._store(connection, [corrected("Moles can swim.")], True)
        as_release_0_1_0_would(
            url, [row._asdict() for row in connection.execute(database.revisions.select())]
        )
    with Ledger(url) as ledger:
        assert [c.precedent.verdict for c in ledger.corrections("Can a mole swim?")] == ["true"]


def test_a_source_is_retired_and_restored_by_name_or_title(ledger):
    rested = ledger.save(cites("hr/policy-2024.pdf, page 3", title="Leave Policy"))
    ledger.save_many([cites("hr/policy-2025.pdf"), cites("it/policy-2024.pdf")])
    for name in "HR/policy-2024.pdf", "docs/hr/policy-2024.pdf", "leave policy":
        assert [s.id for s in ledger.list(source=name)] == [rested.id]
    ledger.contest(rested.id, {"op": "remove", "target": "S1"})
    assert ledger.list(source="leave policy") == []

    ledger.retire("policy-2024.pdf", author="Ann", reason="Replaced.")
    assert [(r.source, r.author) for r in ledger.retired()] == [("policy-2024.pdf", "Ann")]
    with pytest.raises(NotFoundError, match=r'Retired are: "policy-2024\.pdf"'):
        ledger.restore("policy")
    ledger.restore("POLICY-2024.pdf")
    assert ledger.retired() == []
