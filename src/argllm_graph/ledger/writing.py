"""The rows that storing and deleting write, within a transaction that the ledger holds."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import sqlalchemy as sql

from argllm_graph.errors import InputError, NotFoundError, StorageError
from argllm_graph.ledger import search as searching
from argllm_graph.ledger.database import IS_FIRST, deleted, page_tasks, revisions, sign_offs
from argllm_graph.verification import (
    SignOff,
    Verification,
    new_id,
    words,
)


def locked(connection: sql.Connection, ids: Sequence[str]) -> dict[str, str]:
    """The first entry of each of these records that exists. Others cannot write to them meanwhile."""
    firsts = sql.select(revisions.c.id, revisions.c.entry).where(IS_FIRST, revisions.c.id.in_(ids))
    return dict(connection.execute(firsts.order_by(revisions.c.id).with_for_update()).all())


def insert(connection: sql.Connection, new: Sequence[Verification], *, restore: bool) -> None:
    connection.execute(revisions.insert(), [row for v in new for row in _rows(v, since=0)])
    ids = [v.id for v in new]
    # Looked at only now: the insert has waited for any deletion that was under way.
    traces = set(connection.execute(deleted.select().where(deleted.c.id.in_(ids))).all())
    for v in new if traces and not restore else ():
        was_here = (v.id, fingerprint(v.created_at, v.claim)) in traces
        if was_here and not traces.issuperset((v.id, act.id) for act in [*v.edits, *v.sign_offs]):  # type: ignore[attr-defined]
            raise was_deleted(v.id)
    connection.execute(deleted.delete().where(deleted.c.id.in_(ids)))
    _insert_sign_offs(connection, [(v.id, sign_off) for v in new for sign_off in v.sign_offs])
    searching.index(connection, new)


def append(connection: sql.Connection, stored: Verification, v: Verification, merge: bool) -> Verification:
    shared = min(stored.revision, v.revision)
    if _origin(stored) != _origin(v) or not (merge or stored.edits[:shared] == v.edits[:shared]):
        raise StorageError(
            f"The ledger holds a different record under the id {v.id}, so nothing was stored. "
            'Delete that one first, or leave out "id" to store this one beside it.'
        )
    try:
        after = stored.merge(v)
    except InputError as error:
        raise InputError(f"Someone else edited it meanwhile, so nothing was stored. {error}") from None
    signed = [(v.id, sign_off) for sign_off in after.sign_offs if sign_off not in stored.sign_offs]
    _insert_sign_offs(connection, signed)
    if after.revision > stored.revision:
        connection.execute(revisions.insert(), _rows(after, since=stored.revision + 1))
        searching.reindex(connection, stored, after)
    elif not signed:
        return stored
    return after


def _origin(v: Verification) -> dict[str, Any]:
    # A hand-written tree has no date, and gets a new one each time it is read.
    return v.at(0).model_dump(exclude={"created_at", "sign_offs"})


def fingerprint(created_at: str, claim: str) -> str:
    """Tells a deleted record from another of the same id, without keeping its words."""
    return sha256(f"{created_at}{claim}".encode()).hexdigest()


def erase_from_answers(connection: sql.Connection, id: str) -> None:
    """A checked answer loses the sentence that made this claim, and goes with its last claim."""
    mentions = sql.cast(page_tasks.c.body, sql.Text).contains(f'"{id}"', autoescape=True)
    answers = page_tasks.select().where(page_tasks.c.done, mentions).with_for_update()
    for row in connection.execute(answers).all():
        form, claims, this = row.body["form"], row.body["claims"], page_tasks.c.id == row.id
        others = revisions.select().where(revisions.c.id.in_({other for other, _ in claims} - {id}))
        if not connection.scalar(sql.select(others.exists())):
            connection.execute(page_tasks.delete().where(this))
            continue
        for start, end in (span for other, span in claims if other == id):
            # The length stays, and with it the other claims' spans.
            form["text"] = form["text"][:start] + "░" * (end - start) + form["text"][end:]
        title = words.one_line(form["question"] or form["text"], 100)
        connection.execute(page_tasks.update().where(this).values(title=title, body=row.body))


def was_deleted(id: str) -> NotFoundError:
    return NotFoundError(f"Verification {id} was deleted in the meantime. Nothing was stored.")


def _insert_sign_offs(connection: sql.Connection, signed: Sequence[tuple[str, SignOff]]) -> None:
    rows = [
        {"id": id, "entry": s.id, "time": s.time, "decision": s.decision, "body": s.model_dump_json()}
        | {"covers": None if s.missed else s.revision}
        for id, s in signed
    ]
    if rows:
        connection.execute(sign_offs.insert(), rows)


def _rows(v: Verification, since: int) -> list[dict[str, Any]]:
    rows = []
    for revision in range(since, v.revision + 1):
        if revision == 0:
            body = v.at(0).model_dump_json(exclude={"sign_offs"})
            row = {"entry": new_id(), "time": v.created_at, "claim": v.claim, "body": body}
        else:
            edit = v.edits[revision - 1]
            row = {"entry": edit.id, "time": edit.time, "body": edit.model_dump_json(exclude_none=True)}
        rows.append(
            {"id": v.id, "revision": revision, "claim": None, "verdict": None, "strength": None} | row
        )
    rows[-1] |= {"verdict": v.verdict, "strength": v.strength}
    return rows
