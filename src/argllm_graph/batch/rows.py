"""A claim with its id, context and evidence, from whatever holds them, and what became of it."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.evidence import text_evidence
from argllm_graph.verification import Source, Verdict, Verification, clean_claim, clean_context
from argllm_graph.verification.fields import parse_json, storable

MAX_ID = 1_000

CLAIM_COLUMNS = ("claim", "claims", "claim_text", "statement", "text")
_ID_COLUMNS = ("id", "input_id", "claim_id")
COLUMNS = (CLAIM_COLUMNS, _ID_COLUMNS, ("context",), ("evidence",))
"""The names of each column that is read. The first that a row has counts."""

_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Row:
    """A claim to verify or, with `error`, why this part of the input holds none.

    `input_id` is the row's id, else its number from 1. `fields` has every column, named in lower case.
    """

    input_id: str
    claim: str = ""
    context: str | None = None
    evidence: list[Source] | None = None
    fields: dict[str, Any] = field(default_factory=dict)
    error: str | None = None

    @property
    def ignored(self) -> list[str]:
        """The columns that do not reach the model."""
        read = {next((name for name in names if name in self.fields), None) for names in COLUMNS}
        return [name for name in self.fields if name not in read]


@dataclass(frozen=True)
class Result:
    """Either a `verification` or an `error`. A row that failed has no verdict and no strength."""

    input_id: str
    verification: Verification | None = None
    error: str | None = None

    @property
    def verdict(self) -> Verdict | None:
        return None if self.verification is None else self.verification.verdict

    @property
    def strength(self) -> float | None:
        return None if self.verification is None else self.verification.strength

    def to_dict(self) -> dict[str, Any]:
        """A row of JSON Lines output: `input_id`, and the record or the `error`."""
        rest = {"error": self.error} if self.verification is None else self.verification.to_dict()
        return {"input_id": self.input_id, **rest}


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def as_rows(items: Iterable[object]) -> Iterator[Row]:
    """Rows from claims, or from mappings with a claim and perhaps an id, a context and evidence.

    >>> [(row.input_id, row.claim) for row in as_rows(["Bats see.", {"ID": "b", "Claim": "Bats fly."}])]
    [('1', 'Bats see.'), ('b', 'Bats fly.')]
    """
    has_ids = False
    for number, item in enumerate(items, start=1):
        # Beside rows with ids of their own, a bare number might be one of those.
        row = item if isinstance(item, Row) else _row(item, f"row {number}" if has_ids else str(number))
        has_ids = has_ids or any(name in row.fields for name in _ID_COLUMNS)
        yield row


def _row(item: object, input_id: str) -> Row:
    if isinstance(item, InputError):
        return Row(input_id, error=str(item))
    given = item if isinstance(item, Mapping) else {"claim": item}
    fields = {column_name(str(name)): None if _is_nan(value) else value for name, value in given.items()}
    try:
        input_id = _id(fields) or input_id
        if _UNDECODED.search(_text(fields)):
            raise InputError("This row is not UTF-8. Save the file as UTF-8, or give --encoding cp1252.")
        column = next((name for name in CLAIM_COLUMNS if name in fields), None)
        if column is None:
            raise InputError('This row has no "claim".')
        for name in ("context", "evidence"):
            if fields.get(name) in (None, "") and (near := _near_miss(name, tuple(fields))) and fields[near]:
                raise InputError(
                    f'The column "{near:.40}" is not read. Name it "{name}", or something unlike that.'
                )
        claim = clean_claim("" if fields[column] is None else fields[column])
        return Row(
            input_id, claim, _context(fields.get("context")), _evidence(fields.get("evidence")), fields
        )
    except InputError as error:
        return Row(input_id, fields=fields, error=str(error))


@lru_cache(maxsize=64)
def _near_miss(name: str, columns: tuple[str, ...]) -> str | None:
    """
    >>> _near_miss("evidence", ("claim", "evidences")), _near_miss("evidence", ("claim", "confidence"))
    ('evidences', None)
    """
    others = [column for column in columns if column != name and column not in CLAIM_COLUMNS]
    return next(iter(get_close_matches(name, others, n=1, cutoff=0.75)), None)


def _is_nan(value: object) -> bool:
    """That is how a data frame gives an empty cell."""
    return isinstance(value, float) and math.isnan(value)


def _id(fields: Mapping[str, Any]) -> str:
    value = next((fields[name] for name in _ID_COLUMNS if fields.get(name) is not None), "")
    if isinstance(value, Mapping | list) or len(str(value)) > MAX_ID:
        raise InputError(f"An id is a number, or a text of up to {MAX_ID:,} characters.")
    return storable(str(value)).strip()


def _context(value: object) -> str | None:
    """An object, such as {"speaker": null, "date": "2020"}, becomes a line for each field with a value."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = _cell_as_json(value)
    if isinstance(value, Mapping):
        value = [f"{name}: {_text(part)}" for name, part in value.items() if part not in (None, "")]
    if isinstance(value, list):
        value = "\n".join(map(_text, value))
    return None if value is None else clean_context(_text(value))


def _evidence(value: object) -> list[Source] | None:
    """A blank cell is no evidence field. An empty list is evidence that shows nothing."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        value = _cell_as_json(value)
    return None if value is None or (isinstance(value, str) and not value.strip()) else text_evidence(value)


def _cell_as_json(cell: str) -> object:
    with suppress(InputError):
        return parse_json(cell, "The cell")
    return cell


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    except RecursionError:
        raise InputError("This row is nested too deeply to be read.") from None
