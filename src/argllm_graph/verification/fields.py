"""The values a record is made of, their limits and one-line errors, and the verdict that settings give."""

import json
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from operator import not_
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    ValidationError,
)

from argllm_graph.errors import InputError, NotFoundError, first_problem
from argllm_graph.qbaf import Semantics

MAX_CLAIM = 2_000
MAX_ARGUMENT = 4_000
MAX_CONTEXT = 50_000
MAX_NOTE = 2_000
MAX_ARGUMENTS = 10_000

Relation = Literal["support", "attack"]
Verdict = Literal["true", "false", "undecided"]
Reason = Literal["conflict", "weak"]
Actor = Literal["person", "agent"]
Decision = Literal["approved", "rejected"]
Origin = Literal["model", "evidence", "person", "agent", "neutral", "precedent"]

_RECORD_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


class Frozen(BaseModel):
    # A deferred schema is built on first use, which keeps the command line's start short.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        """This value as plain JSON types."""
        return self.model_dump(mode="json")


def new_id() -> str:
    """80 random bits, in letters that are hard to mistake for one another."""
    return "".join(_ID_LETTERS[byte % 32] for byte in secrets.token_bytes(16))


def find_id(prefix: str, ids: Iterable[str], where: str, way_out: str = "") -> str:
    """The one of `ids` that starts with `prefix`. A whole id, then the same letter case, go first.

    >>> find_id("K3", ["k3f9", "x7"], "this chat")
    'k3f9'
    """
    start = "".join(filter(str.isprintable, prefix)).strip()[:80]
    alike = [id for id in dict.fromkeys(ids) if start and id.lower().startswith(start.lower())]
    alike = [id for id in alike if id.startswith(start)] or alike
    found = [id for id in alike if len(id) == len(start)] or alike
    if not found:
        raise NotFoundError(f'No verification "{start}" in {where}. {way_out}'.strip())
    if len(found) > 1:
        some = ", ".join(found[:3]) + (", ..." if found[3:] else "")
        raise NotFoundError(f'Several ids start with "{start}" ({some}). Give more of the id.')
    return found[0]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def storable(text: str) -> str:
    """Without NULs, which Postgres cannot store, and lone surrogates, which UTF-8 cannot encode."""
    return text.encode(errors="ignore").decode().replace("\0", "")


def _clean(text: object, name: str, limit: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"The {name} must be text, not {type(text).__name__}.")
    cleaned = storable(text).strip()
    if len(cleaned) > limit:
        raise InputError(f"The {name} has {len(cleaned):,} characters. Shorten it to {limit:,} or fewer.")
    return cleaned


def clean_claim(text: object) -> str:
    """The claim as it is stored, or an `InputError` if it is empty or too long.

    >>> clean_claim(" Bats are blind. ")
    'Bats are blind.'
    """
    if claim := _clean(text, "claim", MAX_CLAIM):
        return claim
    raise InputError('The claim is empty. Give a statement, such as "Bats are blind."')


def clean_argument(text: object) -> str:
    if argument := _clean(text, "argument", MAX_ARGUMENT):
        return argument
    raise InputError("The argument is empty. Give its text.")


def clean_context(text: object) -> str | None:
    """The context as it is stored; an empty one is no context."""
    return None if text is None else _clean(text, "context", MAX_CONTEXT) or None


def clean_note(text: object) -> str:
    return _clean(text, "text", MAX_NOTE)


def clean_score(value: Any) -> float:
    try:
        if isinstance(value, str):
            number = float(value.strip().removesuffix("%").replace(",", "."))
            value = number / 100 if value.strip().endswith("%") else number
        if not isinstance(value, bool) and 0 <= value <= 1:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"A score is a number from 0 to 1, such as 0.3 or 30%, not {value!r:.40}.")


def _side(value: object) -> str:
    if (side := str(value).strip().lower()) in ("support", "attack"):
        return side
    raise InputError(f'An argument\'s side is "support" or "attack", not {value!r:.40}.')


def _record_id(text: str) -> str:
    if not _RECORD_ID.fullmatch(text := text.strip()):
        raise InputError(f"An id is up to 64 ASCII letters, digits, - and _, not {text!r:.40}.")
    return text


def _in_utc(time: str) -> str:
    moment = datetime.fromisoformat(time)
    try:
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise InputError(f"The time {time} is out of range.") from None
    return moment.isoformat(timespec="microseconds")


Score = Annotated[float, Field(ge=0, le=1), BeforeValidator(clean_score)]
Side = Annotated[Relation, BeforeValidator(_side)]
Text = Annotated[str, BeforeValidator(clean_argument)]
Passage = Annotated[str, BeforeValidator(lambda text: _clean(text, "passage", MAX_CONTEXT))]
Note = Annotated[str, BeforeValidator(clean_note)]
Time = Annotated[str, AfterValidator(_in_utc)]
RecordId = Annotated[str, AfterValidator(_record_id)]

M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], data: object, what: str, *, name_field: bool = True) -> M:
    """`model.model_validate`, with the first problem told in one line.

    Our own sentences about a value suit a person who typed it: without `name_field` they stand alone.
    """
    try:
        return model.model_validate(data)
    except ValidationError as error:
        kind, (place, cause) = error.errors()[0]["type"], first_problem(error)
    if kind == "missing":
        raise InputError(f'{what} needs "{place}".')
    if kind == "extra_forbidden":
        raise InputError(f'{what} takes no "{place}". It takes {", ".join(model.model_fields)}.')
    alone = not place or (kind == "value_error" and not name_field)
    raise InputError(f"{cause}." if alone else f'{what} has a bad "{place}": {cause}.')


def parse_json(text: str | bytes, what: str) -> Any:
    with _reading_json(what):
        return json.loads(text)


def json_values(text: str, what: str) -> Iterator[Any]:
    """The values that follow one another in a text, on one line each or on many.

    >>> list(json_values('{"a":\\n 1}\\n[2]', "The file"))
    [{'a': 1}, [2]]
    """
    decoder, end = json.JSONDecoder(), 0
    while start := _NEXT_VALUE.search(text, end):
        with _reading_json(what):
            value, end = decoder.raw_decode(text, start.start())
        yield value


_NEXT_VALUE = re.compile(r"[^\s,]")


@contextmanager
def _reading_json(what: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"{what} is nested too deeply to be read.") from None
    except ValueError as error:
        raise InputError(f"{what} is not valid JSON: {error}.") from None


class Settings(Frozen):
    """The first three fields decide the verdict. The rest only describe: nothing is loaded from them."""

    semantics: Semantics = "dfquad"
    margin: float = Field(default=0.1, ge=0, lt=0.5)
    two_way: bool = False
    """The paper's verdict: true above 0.5, else false."""

    preset: Note | None = None
    depth: int | Literal["auto"] | None = None
    breadth: int | None = None
    claim_score: Note | None = None
    model: Note | None = None
    scoring_model: Note | None = None
    scoring: Note | None = None
    entailment_model: Note | None = None
    dtype: Note | None = None
    quantization: Note | None = None
    calibration: Note | None = None
    prompts: Note | None = None
    evidence: bool = False
    unread_passages: NonNegativeInt = 0
    """Passages of the evidence that ranked too low to be judged."""
    unread_files: tuple[Note, ...] = Field(default=(), exclude_if=not_)
    """A sentence for each file or page of the evidence that could not be read."""


class Usage(Frozen):
    calls: NonNegativeInt = 0
    input_tokens: NonNegativeInt = 0
    output_tokens: NonNegativeInt = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: count + getattr(other, name) for name, count in self})

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(**{name: max(0, count - getattr(other, name)) for name, count in self})


# A strength that is exactly on a threshold must not cross it through floating-point error.
ROUNDING = 1e-12


def thresholds(settings: Settings) -> tuple[float, float]:
    """The strengths below which a claim is false, and above which it is true."""
    margin = 0.0 if settings.two_way else settings.margin
    return 0.5 - margin, 0.5 + margin


def verdict_of(strength: float, settings: Settings) -> Verdict:
    """
    >>> [verdict_of(strength, Settings()) for strength in (0.39, 0.4, 0.6, 0.61)]
    ['false', 'undecided', 'undecided', 'true']
    """
    low, high = thresholds(settings)
    if strength > high + ROUNDING:
        return "true"
    return "false" if settings.two_way or strength < low - ROUNDING else "undecided"
