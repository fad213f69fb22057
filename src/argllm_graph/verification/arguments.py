"""An argument, from a draft to its place in the tree."""

import re
from collections.abc import Container, Iterator
from itertools import count
from operator import not_
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from argllm_graph.errors import InputError
from argllm_graph.verification.fields import (
    Actor,
    Frozen,
    Note,
    Origin,
    Passage,
    RecordId,
    Relation,
    Score,
    Side,
    Text,
    Time,
    Verdict,
)

CLAIM = "C"

_LABEL = re.compile(r"\w[\w.-]{0,3999}")
OUR_LABEL = re.compile(r"C|[SA]\d+(\.[SA]\d+)*", re.IGNORECASE)


def _label(value: object) -> str:
    label = str(value).strip() if type(value) in (str, int) else ""
    if not _LABEL.fullmatch(label):
        raise InputError(f"An argument's id is letters, digits and dots, such as A1.S1, not {value!r:.40}.")
    return label


def _reference(value: object) -> str:
    label = _label(value)
    return label.upper() if OUR_LABEL.fullmatch(label) else label


Label = Annotated[str, BeforeValidator(_label)]
Reference = Annotated[str, BeforeValidator(_reference), Field(description="An id, such as C, S1 or A1.S1.")]


class Source(Frozen):
    """Where an argument from evidence was found, and the passage's own words."""

    name: Note
    """The document, with the page if it has pages."""
    quote: Passage
    title: Note | None = Field(default=None, exclude_if=not_)
    headings: tuple[Note, ...] = Field(default=(), exclude_if=not_)
    date: Note | None = Field(default=None, exclude_if=not_)
    also: tuple["Source", ...] = Field(default=(), exclude_if=not_)
    """Further passages that the argument rests on."""

    @property
    def place(self) -> str:
        """
        >>> Source(name="fares.md", quote="Free.", title="Fares", headings=["Dogs"], date="2025").place
        'fares.md, Fares > Dogs, 2025'
        """
        path = " > ".join(part for part in (self.title, *self.headings) if part and part != self.name)
        return ", ".join(filter(None, [self.name, path, self.date]))


class Precedent(Frozen):
    """An earlier verification, and the verdict to which a person corrected it."""

    id: RecordId
    claim: Text
    verdict: Verdict
    author: Note | None = None
    time: Time
    denied: bool = False
    """The later claim is its denial, so the sides are swapped."""
    fell_short: bool = Field(default=False, exclude_if=not_)
    """They added arguments, but `verdict` is not their doing."""


class Draft(Frozen):
    """An argument that has no place in a tree yet."""

    relation: Side
    text: Text
    base_score: Score
    origin: Origin
    raw_score: Score | None = None
    source: Source | None = None
    truncated: bool = False
    asked_for: Relation | None = None


class Node(Frozen):
    """An argument as an edit stores it: without a strength, which depends on the rest of the tree."""

    id: Label
    parent: Label | None = None
    relation: Side | None = None
    text: Text
    base_score: Score
    origin: Origin = "person"
    raw_score: Score | None = None
    """The model's score before calibration."""
    source: Source | None = None
    truncated: bool = False
    """The model's text was cut off at its limit."""
    asked_for: Relation | None = None
    """The side the model was asked to argue, which `relation` may contradict."""
    edited_by: Actor | None = None
    """Who last changed its score, text or side."""
    precedent: Precedent | None = Field(default=None, exclude_if=not_)
    """The correction that it carries over or, for a passage, that set it aside."""


class Argument(Node):
    strength: float = 0.0


class Dropped(Frozen):
    """An argument that was asked for or found, and left out of the tree."""

    parent: Label
    relation: Relation | None = None
    reason: Literal["declined", "repeat", "surplus", "irrelevant", "instruction", "unfinished"]
    text: Passage | None = None
    source: Source | None = None


def without_strength(node: Node) -> Node:
    if not isinstance(node, Argument):
        return node
    return Node.model_construct(**{name: value for name, value in vars(node).items() if name != "strength"})


def with_strength(node: Node, strength: float) -> Argument:
    if not isinstance(node, Argument):
        return Argument.model_construct(**vars(node), strength=strength)
    return node if node.strength == strength else node.model_copy(update={"strength": strength})


def next_id(parent: str, relation: Relation, taken: Container[str]) -> str:
    """The first free label for a child of `parent`. `taken` must hold removed arguments' labels too.

    >>> next_id("C", "attack", {"C", "A1"}), next_id("A1", "support", {"C", "A1"})
    ('A2', 'A1.S1')
    """
    return next(free_ids(parent, relation, taken))


def free_ids(parent: str, relation: Relation, taken: Container[str]) -> Iterator[str]:
    stem = ("" if parent == CLAIM else f"{parent}.") + ("S" if relation == "support" else "A")
    return (label for number in count(1) if (label := f"{stem}{number}") not in taken)
