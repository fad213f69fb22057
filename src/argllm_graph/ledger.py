"""Verifications kept for good: the record at revision 0, then one row for each edit.

Writers take no lock while they think. The primary key lets only one of them add a revision, and
the others read it, redo their edit on top and try again.
"""

from __future__ import annotations

import builtins
import os
import weakref
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from typing import Any, Self

import sqlalchemy as sql
from sqlalchemy.exc import IntegrityError

from argllm_graph.database import Database, locate, revisions
from argllm_graph.errors import InputError, NotFoundError, StorageError
from argllm_graph.verification import (
    Actor,
    Edits,
    StoredEdit,
    Verdict,
    Verification,
    new_id,
    parse_edits,
    words,
)
from argllm_graph.verification.fields import Frozen, parse_json, validated

Revise = Callable[[Verification], Verification]

_REMEMBERED = 32
_BATCH = 500


class Summary(Frozen):
    """A line of the ledger's index. The verdict and strength are the latest revision's."""

    id: str
    revision: int
    created_at: str
    claim: str
    verdict: Verdict
    strength: float


class Ledger:
    """Open a SQLite file or a Postgres URL; by default `ARGLLM_DB`, else a file in the user's data folder.

    Any number of threads and processes may share a ledger. Any unique prefix will do for an id.
    """

    def __init__(self, url_or_path: str | os.PathLike[str] | None = None) -> None:
        self._database = Database(locate(url_or_path))
        # The revision last seen of each recent record, so that a read replays only the rows added since.
        self._last_seen: Callable[[str], list[Verification]] = lru_cache(_REMEMBERED)(lambda entry: [])
        weakref.finalize(self, self._database.close)

    def connect(self) -> Self:
        """Reach the database now and not on first use, so that no work is done that could not be kept."""
        with self._database.transaction():
            return self

    def save(self, verification: Verification, *, merge: bool = True) -> Verification:
        """Store whatever the ledger lacks of this verification, and return the latest stored revision.

        If the ledger has edits that `verification` lacks and the other way round, the new ones are
        appended after the stored ones, or refused without `merge`.
        """

        def catch_up(stored: Verification) -> Verification:
            shared = min(stored.revision, verification.revision)
            if stored.at(shared) == verification.at(shared):
                return stored.replay(verification.edits[shared:])
            if merge and stored.at(0) == verification.at(0):
                return stored.rebase(verification.edits)
            raise StorageError(
                f"The ledger holds a different record under the id {stored.id}. "
                'Delete that one first, or leave out "id" to store this one beside it.'
            )

        return verification if self._insert([verification]) else self._revise(verification.id, catch_up)[1]

    def save_many(self, verifications: Iterable[Verification], *, merge: bool = True) -> None:
        """`save` each, with one transaction for hundreds of new ones."""
        waiting = iter(verifications)
        while batch := [*islice(waiting, _BATCH)]:
            if not self._insert(batch):
                for verification in batch:
                    self.save(verification, merge=merge)

    def get(self, id: str) -> Verification:
        """The latest revision. Use `.at(revision)` for an earlier one."""
        return self._read(id)[1]

    def list(
        self, limit: int | None = None, *, offset: int = 0, verdict: Verdict | None = None, search: str = ""
    ) -> builtins.list[Summary]:
        """The newest verifications first, perhaps only those with a verdict or some text in the claim."""
        first, last, any_row = revisions, revisions.alias(), revisions.alias()
        latest = sql.select(sql.func.max(any_row.c.revision)).where(any_row.c.id == first.c.id)
        query = (
            sql.select(
                first.c.id, last.c.revision, first.c.time, first.c.claim, last.c.verdict, last.c.strength
            )
            .join_from(
                first,
                last,
                (last.c.id == first.c.id) & (last.c.revision == latest.correlate(first).scalar_subquery()),
            )
            .where(first.c.revision == 0)
            .order_by(first.c.time.desc(), first.c.id.desc())
            .limit(limit)
            .offset(offset)
        )
        if verdict:
            query = query.where(last.c.verdict == verdict)
        if search:
            query = query.where(first.c.claim.icontains(words.one_line(search), autoescape=True))
        with self._database.transaction() as connection:
            rows = connection.execute(query).all()
        fields = [*Summary.model_fields]
        return [Summary(**dict(zip(fields, row, strict=True))) for row in rows]

    def delete(self, id: str) -> str:
        """Delete a verification with all its edits, and return its full id."""
        with self._database.transaction() as connection:
            full_id, entry = self._find(connection, id)
            _hold(connection, full_id, entry)
            connection.execute(revisions.delete().where(revisions.c.id == full_id))
        return full_id

    def contest(
        self, id: str, edits: Edits, *, actor: Actor = "person", author: str | None = None
    ) -> Verification:
        """Make and store edits that need no model, all or none, and return the new revision."""
        parsed = parse_edits(edits)
        return self.update(id, lambda v: v.contest(parsed, actor=actor, author=author), repeatable=True)[1]

    def update(
        self, id: str, change: Revise, *, repeatable: bool = False
    ) -> tuple[Verification, Verification]:
        """Store the edits that `change` makes, and return the revisions just before and after them.

        `change` runs outside any transaction, so it may call a model. It runs once: if someone else
        edits first, its edits are rebased on theirs. A `repeatable` one is run again instead.
        """
        made: builtins.list[StoredEdit] = []

        def revise(latest: Verification) -> Verification:
            if made and not repeatable:
                return latest.rebase(made)
            changed = change(latest)
            if changed.id != latest.id or changed.edits[: latest.revision] != latest.edits:
                raise InputError("An update must return a later revision of the verification it was given.")
            made[:] = changed.edits[latest.revision :]
            return changed if made else latest

        return self._revise(id, revise)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ledger({self._database.name!r})"

    def _revise(self, id: str, revise: Revise) -> tuple[Verification, Verification]:
        entry, before = self._read(id)
        # Each failed round is someone else's success, so the loop needs no limit.
        while True:
            after = revise(before)
            if after.revision == before.revision or self._append(entry, before, after):
                return before, after
            same_record, before = self._read(before.id)
            if same_record != entry:
                raise _deleted(before.id)

    def _insert(self, verifications: builtins.list[Verification]) -> bool:
        rows = [row for v in verifications for row in _rows(v, since=0)]
        try:
            with self._database.transaction() as connection:
                connection.execute(revisions.insert(), rows)
        except IntegrityError:
            return False
        return True

    def _append(self, entry: str, before: Verification, after: Verification) -> bool:
        try:
            with self._database.transaction() as connection:
                connection.execute(revisions.insert(), _rows(after, since=before.revision + 1))
                _hold(connection, after.id, entry)
        except IntegrityError:
            return False
        self._last_seen(entry)[:] = [_unshared(after)]
        return True

    def _read(self, id: str) -> tuple[str, Verification]:
        with self._database.transaction() as connection:
            full_id, entry = self._find(connection, id)
            seen = next(iter(self._last_seen(entry)), None)
            unseen = (revisions.c.id == full_id) & (revisions.c.revision > (seen.revision if seen else -1))
            query = sql.select(revisions.c.body).where(unseen).order_by(revisions.c.revision)
            bodies = [*connection.scalars(query)]
        if seen is None:
            if not bodies:
                raise _deleted(full_id)
            seen = Verification.load(bodies.pop(0))
        latest = seen.replay(
            [validated(StoredEdit, parse_json(body, "An edit"), "An edit") for body in bodies]
        )
        self._last_seen(entry)[:] = [latest]
        return entry, _unshared(latest)

    def _find(self, connection: sql.Connection, id: str) -> tuple[str, str]:
        """The full id that a prefix stands for, and its first row's entry."""
        prefix = words.one_line(id, 80)
        for start in dict.fromkeys([prefix, prefix.lower()] if prefix else []):
            # Adding 0 keeps the planner off the time index, which would visit every record.
            matching = revisions.c.id.between(start, f"{start}~") & (revisions.c.revision + 0 == 0)
            query = sql.select(revisions.c.id, revisions.c.entry).where(matching).order_by(revisions.c.id)
            found = connection.execute(query.limit(4)).all()
            if len(found) == 1 or (found and found[0].id == start):
                return found[0].id, found[0].entry
            if found:
                some = ", ".join(row.id for row in found[:3]) + (", ..." if found[3:] else "")
                raise NotFoundError(f'Several ids start with "{prefix}" ({some}). Give more of the id.')
        raise NotFoundError(
            f'No verification "{prefix}" in {self._database.name}. "argllm list" shows the ids.'
        )


def _hold(connection: sql.Connection, id: str, entry: str) -> None:
    """Lock the record's first row, so that an edit and a deletion cannot cross and leave rows behind."""
    first = sql.select(revisions.c.entry).where(revisions.c.id == id, revisions.c.revision == 0)
    if connection.scalar(first.with_for_update()) != entry:
        raise _deleted(id)


def _deleted(id: str) -> NotFoundError:
    return NotFoundError(f"Verification {id} was deleted in the meantime. Nothing was stored.")


def _unshared(v: Verification) -> Verification:
    """A copy whose lists a caller may sort without disturbing what the ledger remembers."""
    return v.model_copy(update={name: [*getattr(v, name)] for name in ("arguments", "edits", "dropped")})


def _rows(v: Verification, since: int) -> list[dict[str, Any]]:
    rows = []
    for revision in range(since, v.revision + 1):
        if revision == 0:
            row = {
                "entry": new_id(),
                "time": v.created_at,
                "claim": v.claim,
                "body": v.at(0).model_dump_json(),
            }
        else:
            edit = v.edits[revision - 1]
            row = {"entry": edit.id, "time": edit.time, "body": edit.model_dump_json(exclude_none=True)}
        rows.append(
            {"id": v.id, "revision": revision, "claim": None, "verdict": None, "strength": None} | row
        )
    rows[-1] |= {"verdict": v.verdict, "strength": v.strength}
    return rows
