"""Documents that a person has retired as evidence. Like edits, retiring and restoring are only appended."""

import re
from functools import lru_cache
from operator import not_

import sqlalchemy as sql
from pydantic import Field

from argllm_graph.errors import InputError, NotFoundError
from argllm_graph.ledger.corrections import sources_of
from argllm_graph.ledger.database import retirements
from argllm_graph.verification import Verification, words
from argllm_graph.verification.fields import Frozen, Note, Time, now, validated

_PAGE = re.compile(r", page [^,]{1,20}\Z")


class Retirement(Frozen):
    source: Note
    """A document's name or title."""
    author: Note | None = None
    reason: Note | None = None
    time: Time
    restored: bool = False
    as_cited: bool = Field(default=False, exclude_if=not_)
    """Arguments cited a document by this very path, so one with a shorter name is another."""

    def covers(self, path: str, title: str | None = None) -> bool:
        asked = asked_as(self.source)
        return not known_as(path, title).isdisjoint(asked[:1] if self.as_cited else asked)

    def cited_in(self, v: Verification) -> list[str]:
        """The arguments that rest on it, and have any strength."""
        cited = ((a.id, sources_of([a])) for a in v.arguments if a.strength)
        return [id for id, sources in cited if any(self.covers(s.name, s.title) for s in sources)]

    def __str__(self) -> str:
        deed = f"{'restored' if self.restored else 'retired'} by {self.author or words.ACTORS['person']}"
        reason = f' Reason: "{words.one_line(self.reason, 1000)}"' if self.reason else ""
        return words.one_line(f'"{self.source:.500}" was {deed:.200} on {self.time[:10]}.{reason}')


def is_named(source: str, path: str, title: str | None) -> bool:
    """Whether a person who says `source` may mean this document: its title, or one path ends with the other.

    >>> [is_named(said, "hr/leave.pdf, page 2", "Leave Policy")
    ...  for said in ("leave policy", "Leave.pdf", "docs/hr/leave.pdf", "it/leave.pdf")]
    [True, True, True, False]
    """
    return not known_as(path, title).isdisjoint(asked_as(source))


def _endings(name: str) -> list[str]:
    parts = _PAGE.sub("", words.one_line(name)).casefold().replace("\\", "/").removeprefix("./").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


@lru_cache(1024)
def known_as(name: str, title: str | None) -> frozenset[str]:
    """The keys of a document in the ledger's index."""
    endings = _endings(name)
    ends = [*endings, _endings(title or name)[0]]
    return frozenset([f"whole {endings[0]}", *(f"end {end}" for end in ends)])


@lru_cache(1024)
def asked_as(source: str) -> tuple[str, ...]:
    """The keys to look for, until one is found. A record names a file only from the folder that was given."""
    first, *shorter = _endings(source)
    return f"end {first}", *(f"whole {end}" for end in shorter)


def retired(connection: sql.Connection) -> list[Retirement]:
    bodies = connection.scalars(sql.select(retirements.c.body).order_by(retirements.c.number))
    latest = {asked_as(event.source): event for event in map(Retirement.model_validate_json, bodies)}
    return [event for event in latest.values() if not event.restored]


def record(
    connection: sql.Connection, source: str, author: str | None, reason: str | None, **how: bool
) -> Retirement:
    fields = {"source": source, "author": author or None, "reason": reason or None, **how}
    event = validated(Retirement, fields | {"time": now()}, "The source", name_field=False)
    if not words.one_line(event.source):
        raise InputError("Name the source: its file name or its title, as arguments cite it.")
    events = [event]
    if event.restored:
        standing = retired(connection)
        events = [
            event.model_copy(update={"source": r.source})
            for r in standing
            if is_named(r.source, source, None)
        ]
        if not events:
            names = words.listed([f'"{words.one_line(r.source, 80)}"' for r in standing])
            raise NotFoundError(
                f'"{words.one_line(source, 80)}" is not retired. Retired are: {names or "none"}.'
            )
    connection.execute(retirements.insert(), [{"body": event.model_dump_json()} for event in events])
    return events[0]
