"""Documents that a person has retired as evidence. Like edits, retiring and restoring are only appended."""

import re
from functools import lru_cache

import sqlalchemy as sql

from argllm_graph.errors import InputError, NotFoundError
from argllm_graph.ledger.database import retirements
from argllm_graph.verification import words
from argllm_graph.verification.fields import Frozen, Note, Time, now, validated

_PAGE = re.compile(r", page [^,]{1,20}\Z")


class Retirement(Frozen):
    source: Note
    """A document's name or title."""
    author: Note | None = None
    reason: Note | None = None
    time: Time
    restored: bool = False

    def covers(self, name: str, title: str | None = None) -> bool:
        return is_named(self.source, name, title)

    def __str__(self) -> str:
        deed = f"{'restored' if self.restored else 'retired'} by {self.author or words.ACTORS['person']}"
        reason = f' Reason: "{words.one_line(self.reason, 1000)}"' if self.reason else ""
        return words.one_line(f'"{self.source:.500}" was {deed:.200} on {self.time[:10]}.{reason}')


def is_named(source: str, name: str, title: str | None) -> bool:
    """Whether a person who says `source` means the document of this name and title."""
    return not asked_as(source).isdisjoint(known_as(name, title))


def _endings(name: str) -> list[str]:
    parts = _PAGE.sub("", words.one_line(name)).casefold().replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


@lru_cache(1024)
def known_as(name: str, title: str | None) -> frozenset[str]:
    """Keys that meet those of `asked_as` if it is the title, or if one path ends with the whole of the other.

    A file's name depends on whether it was given alone or in a folder.

    >>> [bool(known_as("hr/leave.pdf, page 2", "Leave") & asked_as(name))
    ...  for name in ("leave", "Leave.pdf", "docs/hr/leave.pdf", "it/leave.pdf")]
    [True, True, True, False]
    """
    endings = _endings(name)
    return frozenset(
        [f"whole {endings[0]}", *(f"end {end}" for end in endings + _endings(title or name)[:1])]
    )


@lru_cache(1024)
def asked_as(source: str) -> frozenset[str]:
    endings = _endings(source)
    return frozenset([f"end {endings[0]}", *(f"whole {end}" for end in endings)])


def retired(connection: sql.Connection) -> list[Retirement]:
    bodies = connection.scalars(sql.select(retirements.c.body).order_by(retirements.c.number))
    latest = {asked_as(event.source): event for event in map(Retirement.model_validate_json, bodies)}
    return [event for event in latest.values() if not event.restored]


def record(
    connection: sql.Connection, source: str, author: str | None, reason: str | None, restored: bool
) -> Retirement:
    fields = {"source": source, "author": author or None, "reason": reason or None, "restored": restored}
    event = validated(Retirement, fields | {"time": now()}, "The source", name_field=False)
    if not words.one_line(event.source):
        raise InputError("Name the source: its file name or its title, as arguments cite it.")
    events = [event]
    if restored:
        standing = retired(connection)
        events = [event.model_copy(update={"source": r.source}) for r in standing if r.covers(source)]
        if not events:
            names = words.listed([f'"{words.one_line(r.source, 80)}"' for r in standing])
            raise NotFoundError(
                f'"{words.one_line(source, 80)}" is not retired. Retired are: {names or "none"}.'
            )
    connection.execute(retirements.insert(), [{"body": event.model_dump_json()} for event in events])
    return events[0]
