"""Listing and searching claims. The index holds only what can be worked out again from the records."""

import unicodedata
from collections.abc import Sequence
from typing import Literal

import sqlalchemy as sql

from argllm_graph.errors import InputError
from argllm_graph.ledger.database import claims, revisions, sign_offs
from argllm_graph.verification import Decision, Verdict, Verification, words
from argllm_graph.verification.fields import Frozen

_MOST_WORDS = 400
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


def index(connection: sql.Connection, verifications: Sequence[Verification]) -> None:
    connection.execute(claims.insert(), [{"id": v.id, "words": folded(v.claim)} for v in verifications])


def summaries(
    connection: sql.Connection,
    limit: int | None,
    offset: int,
    verdict: Verdict | None,
    search: str,
    waiting: bool,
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
