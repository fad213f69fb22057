"""Labelled claims and answers, from files or from the folders that Hugging Face's `save_to_disk` writes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from argllm_graph.batch.inputs import read_rows
from argllm_graph.batch.rows import Row, as_rows
from argllm_graph.errors import InputError, needs_extra
from argllm_graph.verification import Source, Verdict

POOLED = "pooled"
_SPELLINGS: dict[Verdict, tuple[str, ...]] = {
    "true": ("true", "1", "1.0", "yes"),
    "false": ("false", "0", "0.0", "no"),
    "undecided": ("undecided",),
}
# The ArgLLMs authors keep a MedClaim row's context inside its claim.
_CONDITIONED = re.compile(
    r"\s*Consider the following background information:(.+)"
    r"Given the background information,? the following is correct:(.+)",
    re.DOTALL | re.IGNORECASE,
)


@dataclass(frozen=True)
class Example:
    """A claim, or with `is_answer` a whole text to check, and the verdict that it should get."""

    id: str
    text: str
    label: Verdict
    context: str | None = None
    evidence: Sequence[Source] | None = None
    is_answer: bool = False


def read_examples(
    paths: Sequence[Path], limit: int | None = None, encoding: str | None = None
) -> dict[str, list[Example]]:
    """The first `limit` rows of each data set, under its name. A bad row is refused before any model runs."""
    places = [place for path in paths for place in (_saved_sets(path) if path.is_dir() else [path])]
    places = list(dict.fromkeys(places))
    names = ["/".join(place.resolve().parts[-2:]) if place.is_dir() else place.stem for place in places]
    if len({*names, POOLED}) <= len(names):
        names = [str(place) for place in places]
    data = {}
    for name, place in zip(names, places, strict=True):
        rows = as_rows(_saved_rows(place)) if place.is_dir() else read_rows(place, encoding)
        data[name] = [_example(place, row) for row in islice(rows, limit)]
        if not data[name]:
            raise InputError(f'{place} has no rows. Each needs a "claim" or an "answer", and a "label".')
    return data


def _saved_sets(folder: Path) -> list[Path]:
    if found := sorted({file.parent for file in folder.rglob("data-*.arrow")}):
        return found
    raise InputError(f"{folder} holds no data set written by save_to_disk. Name the files in it instead.")


def _saved_rows(folder: Path) -> Iterator[dict[str, Any]]:
    with needs_extra("eval"):
        import pyarrow

    rows = []
    for file in sorted(folder.glob("data-*.arrow")):
        try:
            with pyarrow.ipc.open_stream(file) as stream:
                rows += stream.read_all().to_pylist()
        except (pyarrow.ArrowException, OSError):
            raise InputError(f"{file} is not an Arrow file. Fetch or save the data set again.") from None
    for fields in rows:
        if parts := _CONDITIONED.match(str(fields.get("claim"))):
            fields |= {"context": parts[1], "claim": parts[2]}
        yield fields


def _example(place: Path, row: Row) -> Example:
    name, answer = row.input_id, row.fields.get("answer")
    is_answer = not row.claim and not row.fields.get("claim") and isinstance(answer, str)
    if is_answer:
        # An answer may be far longer than a claim, so the rest of its row is read around a stand-in.
        (row,) = as_rows([row.fields | {"claim": "answer"}])
    try:
        if row.error:
            raise InputError(row.error)
        label = _label(row.fields.get("label", row.fields.get("valid")))
    except InputError as error:
        raise InputError(f"{place}, row {name}: {error}") from None
    return Example(name, str(answer) if is_answer else row.claim, label, row.context, row.evidence, is_answer)


def _label(value: object) -> Verdict:
    for verdict, spellings in _SPELLINGS.items():
        if str(value).strip().casefold() in spellings:
            return verdict
    found = "and this row has none" if value in (None, "") else f"not {value!r:.40}"
    raise InputError(f'A "label" is true, false or undecided, {found}.')
