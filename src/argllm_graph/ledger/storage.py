"""The record at revision 0, then one row for each edit and each sign-off.

Writers hold no lock while they think. They make their edits on the revision that they saw, and the
record is locked only while those are appended after any that others have made meanwhile.
"""

from __future__ import annotations

import builtins
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from typing import Self, TypeVar

import sqlalchemy as sql

from argllm_graph.errors import InputError, NotFoundError
from argllm_graph.ledger import search as searching
from argllm_graph.ledger import sources, writing
from argllm_graph.ledger.corrections import Correction, corrections_in
from argllm_graph.ledger.database import IS_FIRST, Database, deleted, locate, revisions, sign_offs
from argllm_graph.ledger.search import Summary
from argllm_graph.ledger.sources import Retirement
from argllm_graph.verification import (
    Actor,
    Decision,
    Edits,
    SignOff,
    StoredEdit,
    Verdict,
    Verification,
    find_id,
    words,
)
from argllm_graph.verification.fields import parse_json, validated

T = TypeVar("T")

_REMEMBERED = 32
_BATCH = 500
_BY_WORDS, _BY_RANK, _MOST_RANKED = 5, 3, 60
_MOST_CORRECTIONS = 20


class Ledger:
    """Open a SQLite file or a Postgres URL; by default `ARGLLM_DB`, else a file in the user's data folder.

    Any number of threads and processes may share a ledger. Any unique prefix will do for an id.
    """

    def __init__(self, url_or_path: str | os.PathLike[str] | None = None) -> None:
        self.database = Database(locate(url_or_path))
        # The revision last seen of each recent record, so that a read replays only the rows added since.
        self._last_seen = lru_cache(_REMEMBERED)(lambda entry: builtins.list[Verification]())
        self._indexed = False
        weakref.finalize(self, self.database.close)

    def connect(self) -> Self:
        """Reach the database now and not on first use, so that no work is done that could not be kept."""
        with self.database.transaction():
            return self

    def save(self, verification: Verification, *, merge: bool = True) -> Verification:
        """Store whatever the ledger lacks of this verification, and return the latest stored revision.

        Its new edits go after any that others have stored meanwhile. They are all refused if one no longer
        applies, or if the record has been deleted. Without `merge` it is stored as it is or not at all,
        which also brings a deleted record back.
        """
        return self.save_change(verification, merge=merge)[1]

    def save_change(
        self, verification: Verification, *, merge: bool = True
    ) -> tuple[Verification, Verification]:
        """`save`, returning the stored revisions just before and just after."""
        return self.database.write(lambda connection: self._store(connection, [verification], merge))[0]

    def save_many(self, verifications: Iterable[Verification], *, merge: bool = True) -> None:
        """`save` each, with one transaction for hundreds."""
        for batch in _batches(verifications):
            self.database.write(partial(self._store, batch=batch, merge=merge))

    def import_all(self, read: Callable[[], Iterable[Verification]]) -> builtins.list[tuple[str, bool]]:
        """Store all that `read` gives, as it is, or nothing. Returns each id, and whether it brought news."""

        def store(connection: sql.Connection) -> builtins.list[tuple[str, bool]]:
            pairs = (pair for batch in _batches(read()) for pair in self._store(connection, batch, False))
            return [(after.id, before is not after) for before, after in pairs]

        return self.database.write(store)

    def get(self, id: str) -> Verification:
        """The latest revision. Use `.at(revision)` for an earlier one."""
        with self.database.transaction() as connection:
            return self._read(connection, *self._find(connection, id))

    def list(
        self,
        limit: int | None = None,
        *,
        offset: int = 0,
        verdict: Verdict | None = None,
        search: str = "",
        waiting: bool = False,
        source: str | None = None,
    ) -> builtins.list[Summary]:
        """The newest first: perhaps only those with a verdict, with each word of `search` in the claim,
        `waiting` for a person to approve or reject their latest revision, or resting on a `source`.
        """
        if search or source:
            self._complete_index()
        with self.database.transaction() as connection:
            return searching.summaries(connection, limit, offset, verdict, search, waiting, source)

    def corrections(
        self, claim: str, ranked: Callable[[builtins.list[str]], builtins.list[str]] = builtins.list
    ) -> builtins.list[Correction]:
        """People's standing corrections to the few claims whose words are most like this one's.

        If more claims share a word with it, a few of those join them, in the order that `ranked` gives.
        """
        self._complete_index()
        records: dict[str, builtins.list[tuple[str, str]]] = {}
        with self.database.transaction() as connection:
            for id, entry, other in searching.edited_like(connection, claim):
                records.setdefault(other, []).append((id, entry))

        def first(most: int, claims: Iterable[str]) -> builtins.list[Correction]:
            """Those of the first claims that have any. Each claim that is read leaves `records`."""
            with self.database.transaction() as connection:
                each = (self._corrections_in(connection, records.pop(other)) for other in claims)
                return [correction for some in islice(filter(None, each), most) for correction in some]

        found = first(_BY_WORDS, [*records])
        if unread := [*records][:_MOST_RANKED]:
            found += first(_BY_RANK, ranked(unread) if len(unread) > _BY_RANK else unread)
        return found

    def retire(self, source: str, *, author: str | None = None, reason: str | None = None) -> Retirement:
        """Leave the document of this name or title out of the evidence for all later claims."""
        self._complete_index()

        def retire(connection: sql.Connection) -> Retirement:
            as_cited = searching.cited_as(connection, source) == sources.asked_as(source)[0]
            return sources.record(connection, source, author, reason, as_cited=as_cited)

        return self.database.write(retire)

    def restore(self, source: str, *, author: str | None = None, reason: str | None = None) -> Retirement:
        return self.database.write(
            lambda connection: sources.record(connection, source, author, reason, restored=True)
        )

    def retired(self) -> builtins.list[Retirement]:
        with self.database.transaction() as connection:
            return sources.retired(connection)

    def delete(self, id: str) -> str:
        """Delete a verification with all its edits and sign-offs, and return its full id."""

        def delete(connection: sql.Connection) -> str:
            full_id, _ = self._find(connection, id)
            first = revisions.select().where(revisions.c.id == full_id, revisions.c.revision == 0)
            if (row := connection.execute(first.with_for_update()).first()) is None:
                raise writing.was_deleted(full_id)
            traces = {writing.fingerprint(row.time, row.claim)}
            for table in revisions, sign_offs:
                traces.update(connection.scalars(sql.select(table.c.entry).where(table.c.id == full_id)))
            searching.unindex(connection, [full_id])
            writing.erase_from_answers(connection, full_id)
            for table in revisions, sign_offs, deleted:
                connection.execute(table.delete().where(table.c.id == full_id))
            connection.execute(deleted.insert(), [{"id": full_id, "entry": trace} for trace in traces])
            return full_id

        return self.database.write(delete)

    def contest(
        self,
        id: str,
        edits: Edits,
        *,
        actor: Actor = "person",
        author: str | None = None,
        group: str | None = None,
    ) -> Verification:
        """Make and store edits that need no model, all or none, unless their `group` is there already."""
        v = self.get(id)
        return (
            v if v.has_group(group) else self.save(v.contest(edits, actor=actor, author=author, group=group))
        )

    def update(
        self, id: str, change: Callable[[Verification], Verification]
    ) -> tuple[Verification, Verification]:
        """`save_change` what `change` makes of the latest revision. It runs once, and may call a model."""
        latest = self.get(id)
        changed = change(latest)
        if changed.id != latest.id or changed.edits[: latest.revision] != latest.edits:
            raise InputError("An update must return a later revision of the verification it was given.")
        return self.save_change(changed)

    def sign(
        self,
        id: str,
        decision: Decision,
        *,
        author: str | None = None,
        revision: int | None = None,
        reason: str | None = None,
    ) -> Verification:
        """Store a person's decision on the `revision` that they saw, by default the latest."""
        v = self.get(id)
        return self.save(
            (v if revision is None else v.at(revision)).sign(decision, author=author, reason=reason)
        )

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ledger({self.database.name!r})"

    def _store(
        self, connection: sql.Connection, batch: Sequence[Verification], merge: bool
    ) -> builtins.list[tuple[Verification, Verification]]:
        """For each, the revisions before and after. They are one object if it brought nothing new."""
        entries = writing.locked(connection, [v.id for v in batch])
        new = {v.id: v for v in reversed(batch) if v.id not in entries}
        if new:
            writing.insert(connection, [*new.values()], restore=not merge)
        pairs, latest = [], dict(new)
        for v in batch:
            if new.pop(v.id, None):
                pairs.append((v.at(0).model_copy(), v))
                continue
            before = latest.get(v.id) or self._read(connection, v.id, entries[v.id])
            latest[v.id] = after = writing.append(connection, before, v, merge)
            pairs.append((before, after))
        return pairs

    def _read(self, connection: sql.Connection, id: str, entry: str) -> Verification:
        # Sign-offs come first, so that none is for an edit that was stored between the two queries.
        signed = connection.scalars(sql.select(sign_offs.c.body).where(sign_offs.c.id == id)).all()
        seen = next(iter(self._last_seen(entry)), None)
        unseen = (revisions.c.id == id) & (revisions.c.revision > (seen.revision if seen else -1))
        bodies = [
            *connection.scalars(sql.select(revisions.c.body).where(unseen).order_by(revisions.c.revision))
        ]
        if seen is None:
            if not bodies:
                raise writing.was_deleted(id)
            seen = Verification.load(bodies.pop(0))
        latest = seen.replay(
            [validated(StoredEdit, parse_json(body, "An edit"), "An edit") for body in bodies]
        )
        if not connection.get_execution_options().get("writes"):  # Those rows may yet be rolled back.
            self._last_seen(entry)[:] = [latest]
        # A copy, whose lists a caller may sort without disturbing what the ledger remembers.
        copy = latest.model_copy(update={name: [*value] for name, value in latest if isinstance(value, list)})
        return copy.with_sign_offs(
            validated(SignOff, parse_json(body, "A sign-off"), "A sign-off") for body in signed
        )

    def _corrections_in(
        self, connection: sql.Connection, records: Iterable[tuple[str, str]]
    ) -> builtins.list[Correction]:
        found: builtins.list[Correction] = []
        for id, entry in records:
            with suppress(NotFoundError):  # It was deleted a moment ago.
                found += corrections_in(self._read(connection, id, entry))
            if sum(not correction.precedent.fell_short for correction in found) >= _MOST_CORRECTIONS:
                break
        return found

    def _find(self, connection: sql.Connection, id: str) -> tuple[str, str]:
        """The full id that a prefix stands for, and its first row's entry."""
        prefix = words.one_line(id, 80)
        found: dict[str, str] = {}
        for start in {prefix, prefix.lower()}:
            query = sql.select(revisions.c.id, revisions.c.entry).where(
                IS_FIRST, revisions.c.id.between(start, f"{start}~")
            )
            found.update(connection.execute(query.order_by(revisions.c.id).limit(4)).all())
        full_id = find_id(prefix, found, self.database.name, '"argllm list" shows the ids.')
        return full_id, found[full_id]

    def _complete_index(self) -> None:
        """Index the records that release 0.1.0 stored. It can be interrupted, and goes on the next time."""
        if self._indexed:
            return
        with self.database.transaction() as connection:
            missing = searching.unindexed(connection)
        if missing is not None:
            for ids in _batches(missing):
                self.database.write(partial(self._index, ids))
            self.database.write(searching.mark_complete)
        self._indexed = True

    def _index(self, ids: Sequence[str], connection: sql.Connection) -> None:
        if entries := writing.locked(connection, ids):
            searching.index(connection, [self._read(connection, *first) for first in entries.items()])


class ReadOnlyLedger(Ledger):
    """Lends its corrections and retired sources to an evaluation, and keeps none of the results."""

    def _store(
        self, connection: sql.Connection, batch: Sequence[Verification], merge: bool
    ) -> builtins.list[tuple[Verification, Verification]]:
        return [(v, v) for v in batch]


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    waiting = iter(items)
    while batch := [*islice(waiting, _BATCH)]:
        yield batch
