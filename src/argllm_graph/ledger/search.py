"""Listing and searching claims. The index holds only what can be worked out again from the records."""

import unicodedata
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import accumulate
from math import log, sqrt
from typing import Literal

import sqlalchemy as sql

from argllm_graph.errors import InputError
from argllm_graph.ledger.corrections import personal_edits, sources_of
from argllm_graph.ledger.database import IS_FIRST, claims, keys, revisions, sign_offs
from argllm_graph.ledger.sources import asked_as, known_as
from argllm_graph.sentences import terms, wording
from argllm_graph.verification import Decision, Node, Verdict, Verification, words
from argllm_graph.verification.fields import Frozen

_MOST_WORDS = 400
_MOST_TERMS = 32
_COMMON = 4_000
"""No more records than this are counted for a term, or fetched for all terms together."""
_SHORTLIST = 100
_ONCE = "once "
_COMPLETE = {"key": "complete", "id": ""}
# As stems. Two claims that share only these, or stop words, are not worth a model's time.
_AUXILIARIES = frozenset(
    "been can could did do doe from had has have it may must s should t than were would".split()  # noqa: SIM905
)
# Letters that Unicode does not take apart into a plain one and a mark.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i", "æ": "ae", "œ": "oe"}
)


class Summary(Frozen):
    """A line of the ledger's list. All but the claim and its date are the latest revision's."""

    id: str
    revision: int
    created_at: str
    claim: str
    verdict: Verdict
    strength: float
    sign_off: Decision | Literal["out of date"] | None = None


def folded(text: str) -> str:
    """
    >>> folded("The CAFÉ's Straße, K-3.")
    'the cafe s strasse k 3'
    """
    parts = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    letters = (
        c if unicodedata.category(c)[0] in "LNM" else " " for c in parts if not unicodedata.combining(c)
    )
    return " ".join("".join(letters).split())


def _key(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def _terms(claim: str) -> set[str]:
    """All its words together count as one more, which finds it again however common each is."""
    return {*next(terms([claim])), f"claim {wording(claim)}"} - _AUXILIARIES


def _keys_of(v: Verification) -> set[str]:
    def names(arguments: Iterable[Node]) -> set[str]:
        return {name for source in sources_of(arguments) for name in known_as(source.name, source.title)}

    rests_on = names(argument for argument in v.arguments if argument.strength)
    once = names([*v.arguments, *(node for edit in v.edits for node in edit.before)]) - rests_on
    edited = _terms(v.claim) if personal_edits(v) else set()
    return set(map(_key, rests_on | {_ONCE + name for name in once} | edited))


def index(connection: sql.Connection, verifications: Sequence[Verification]) -> None:
    unindex(connection, [v.id for v in verifications])  # Release 0.1.0 deletes a record and leaves these.
    connection.execute(claims.insert(), [{"id": v.id, "words": folded(v.claim)} for v in verifications])
    if rows := [{"key": key, "id": v.id} for v in verifications for key in _keys_of(v)]:
        connection.execute(keys.insert(), rows)


def reindex(connection: sql.Connection, before: Verification, after: Verification) -> None:
    if connection.scalar(sql.select(claims.c.id).where(claims.c.id == after.id)) is None:
        index(connection, [after])
    elif (new := _keys_of(after)) | (old := _keys_of(before)):
        connection.execute(keys.delete().where(keys.c.id == after.id, keys.c.key.in_(old | new)))
        if new:
            connection.execute(keys.insert(), [{"key": key, "id": after.id} for key in new])


def unindex(connection: sql.Connection, ids: Sequence[str]) -> None:
    if connection.execute(claims.delete().where(claims.c.id.in_(ids))).rowcount:
        connection.execute(keys.delete().where(keys.c.id.in_(ids)))


def unindexed(connection: sql.Connection) -> Sequence[str] | None:
    """The records that the index lacks, or None if it was completed and the newest are all in it."""
    stored = sql.select(revisions.c.id).where(revisions.c.revision == 0)
    newest = connection.scalars(stored.order_by(revisions.c.time.desc()).limit(_SHORTLIST)).all()
    known = connection.scalars(sql.select(claims.c.id).where(claims.c.id.in_(newest))).all()
    if len(known) == len(newest) and connection.execute(keys.select().filter_by(**_COMPLETE)).first():
        return None
    return connection.scalars(stored.where(~sql.exists().where(claims.c.id == revisions.c.id))).all()


def mark_complete(connection: sql.Connection) -> None:
    connection.execute(keys.delete().filter_by(**_COMPLETE))
    connection.execute(keys.insert(), _COMPLETE)


def edited_like(connection: sql.Connection, claim: str) -> list[tuple[str, str, str]]:
    """The id, first entry and claim of records that a person has edited, the most alike first.

    The rarest terms fetch a shortlist, so the time does not grow with the ledger. All terms then rank it.
    """
    wanted = {
        term: _key(term) for term in sorted(_terms(claim), key=lambda term: (-len(term), term))[:_MOST_TERMS]
    }
    holders = [
        sql.select(keys.c.id).where(keys.c.key == key).limit(_COMMON).subquery() for key in wanted.values()
    ]
    counting = sql.select(
        *(sql.select(sql.func.count()).select_from(rows).scalar_subquery() for rows in holders)
    )
    counts = dict(zip(wanted, connection.execute(counting).one(), strict=True))
    weights = {term: log(1 + _COMMON / count) for term, count in counts.items() if count}
    rarest = sorted(weights, key=counts.__getitem__)
    affordable = sum(total <= _COMMON for total in accumulate(counts[term] for term in rarest))
    if not affordable:
        return []
    held = sql.union_all(
        *(
            sql.select(rows.c.id, sql.literal(weights[term]).label("weight"))
            for term, rows in zip(wanted, holders, strict=True)
            if term in rarest[:affordable]
        )
    ).subquery()
    best = sql.select(held.c.id).group_by(held.c.id).order_by(sql.func.sum(held.c.weight).desc(), held.c.id)
    ids = connection.scalars(best.limit(_SHORTLIST)).all()
    columns = (revisions.c.id, revisions.c.entry, revisions.c.claim, revisions.c.time)
    rows = connection.execute(sql.select(*columns).where(revisions.c.id.in_(ids), IS_FIRST)).all()

    def likeness(other: str) -> float:
        theirs = _terms(other)
        return sum(weights.get(term, 0) for term in theirs) / sqrt(sqrt(len(theirs)))

    scores = {claim: likeness(claim) for claim in {row.claim for row in rows}}
    rows = sorted(rows, key=lambda row: (scores[row.claim], row.time), reverse=True)
    return [(row.id, row.entry, row.claim) for row in rows]


def cited_as(connection: sql.Connection, source: str) -> str | None:
    """The closest of the ways to name a source that any argument cites, or once did."""
    for name in asked_as(source)[:_MOST_TERMS]:
        is_cited = sql.exists().where(keys.c.key.in_([_key(name), _key(_ONCE + name)]))
        if connection.scalar(sql.select(is_cited)):
            return name
    return None


def summaries(
    connection: sql.Connection,
    limit: int | None,
    offset: int,
    verdict: Verdict | None,
    search: str,
    waiting: bool,
    source: str | None,
) -> list[Summary]:
    first, last, any_row = revisions, revisions.alias(), revisions.alias()
    latest = sql.select(sql.func.max(any_row.c.revision)).where(any_row.c.id == first.c.id).correlate(first)
    signed = sql.select(sign_offs.c.decision).where(sign_offs.c.id == first.c.id).correlate(first, last)
    current = signed.where(sign_offs.c.covers == last.c.revision)
    sign_off = sql.func.coalesce(
        current.order_by(sign_offs.c.time.desc(), sign_offs.c.entry.desc()).limit(1).scalar_subquery(),
        sql.case((signed.exists(), "out of date")),
    )
    query = (
        sql.select(
            first.c.id,
            last.c.revision,
            first.c.time,
            first.c.claim,
            last.c.verdict,
            last.c.strength,
            sign_off,
        )
        .join_from(first, last, (last.c.id == first.c.id) & (last.c.revision == latest.scalar_subquery()))
        .where(first.c.revision == 0)
        .order_by(first.c.time.desc(), first.c.id.desc())
        .limit(limit)
        .offset(offset)
    )
    if verdict:
        query = query.where(last.c.verdict == verdict)
    if source is not None:
        citing = sql.select(keys.c.id).where(keys.c.key == _key(cited_as(connection, source) or ""))
        query = query.where(first.c.id.in_(citing))
    if waiting:
        query = query.where(~current.exists())
    if wanted := set(folded(search).split()):
        if len(wanted) > _MOST_WORDS:
            raise InputError(f"A search takes at most {_MOST_WORDS} words, not {len(wanted):,}.")
        holding = sql.select(claims.c.id).where(*(claims.c.words.like(f"%{word}%") for word in wanted))
        query = query.where(first.c.id.in_(holding))
    elif signs := words.one_line(search):
        query = query.where(first.c.claim.contains(signs, autoescape=True))
    return [Summary(**dict(zip(Summary.model_fields, row, strict=True))) for row in connection.execute(query)]
