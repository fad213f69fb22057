"""What the picture, the report and the review page all draw: the claim, and a column of cards a side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from argllm_graph.verification import CLAIM, Argument, Relation, Verification, words
from argllm_graph.verification.explanation import VISIBLE, influences
from argllm_graph.verification.fields import thresholds

# Deeper arguments are indented no further. Each card names its parent.
DEEPEST_LEVEL = 6


@dataclass(frozen=True)
class Figure:
    value: float
    shown: str


@dataclass
class Card:
    """A statement. It has no figures until it is scored, and may have no side until then."""

    id: str
    parent: str | None
    relation: Relation | None
    text: str
    source: str
    base_score: Figure | None = None
    strength: Figure | None = None
    influence: Figure | None = None
    argument: Argument | None = None

    depth: int = 0
    below: int = 0
    """The arguments under this one, at any depth."""
    passing: Sequence[int] = ()
    """The levels whose lines run on past this card, to a later one."""

    @property
    def level(self) -> int:
        return min(self.depth, DEEPEST_LEVEL)

    @property
    def role(self) -> str:
        return (
            f"{words.VERBS[self.relation]} {words.name(self.parent)}" if self.relation else "not judged yet"
        )


@dataclass(frozen=True)
class Gauge:
    verdict: str
    strength: Figure
    grounds: str
    low: float
    high: float


@dataclass
class Drawing:
    claim: Card
    context: str | None
    gauge: Gauge | None = None
    warnings: Sequence[str] = ()
    """About the evidence: what went unread or was not obeyed, and whether any of it bears on the claim."""
    columns: dict[Relation | None, list[Card]] = field(default_factory=lambda: {"support": [], "attack": []})

    @property
    def is_nested(self) -> bool:
        return any(card.below for column in self.columns.values() for card in column)

    @classmethod
    def of(cls, v: Verification) -> Self:
        effects = {influence.id: influence.effect for influence in influences(v)}
        cards = [_card(v, argument, effects.get(argument.id)) for argument in v.arguments]
        strength = Figure(v.strength, words.claim_strength(v.strength, v.settings))
        gauge = Gauge(v.verdict, strength, words.grounds(v), *thresholds(v.settings))
        warnings = [*words.planted(v), *words.unread(v.settings)]
        if v.settings.evidence and len(v.arguments) == 1 and not v.edits:
            warnings.insert(0, "No passage that was read bears on it.")
        return replace(cls.arranged(cards, v.context, gauge), warnings=warnings)

    @classmethod
    def arranged(cls, cards: Sequence[Card], context: str | None, gauge: Gauge | None = None) -> Self:
        """`cards` start with the claim."""
        drawing = cls(cards[0], context, gauge)
        children: dict[str | None, list[Card]] = {card.id: [] for card in cards}
        for card in cards[1:]:
            children[card.parent].append(card)
        for top in children[CLAIM]:
            column, waiting = drawing.columns.setdefault(top.relation, []), [(1, top)]
            while waiting:
                depth, card = waiting.pop()
                card.depth = depth
                column.append(card)
                waiting += [(depth + 1, child) for child in reversed(children[card.id])]
        for column in drawing.columns.values():
            _connect(reversed(column), children)
        drawing.claim.below = len(cards) - 1
        return drawing


def _connect(upwards: Iterable[Card], children: dict[str | None, list[Card]]) -> None:
    awaited: list[int] = []
    for card in upwards:
        card.below = sum(child.below + 1 for child in children[card.id])
        card.passing = [level for level in awaited if level <= card.level]
        awaited = sorted({*card.passing, card.level})


def _card(v: Verification, argument: Argument, effect: float | None) -> Card:
    origin = words.citation(argument) or {"model": "by the model", "evidence": "from evidence"}.get(
        argument.origin
    )
    source = ", ".join(filter(None, [origin, *words.remarks(argument)]))
    return Card(
        id=argument.id,
        parent=argument.parent,
        relation=argument.relation,
        text=words.text_of(v, argument),
        source=source[:1].upper() + source[1:],
        base_score=Figure(argument.base_score, f"{argument.base_score:.2f}"),
        strength=Figure(argument.strength, words.strength_of(v, argument)),
        influence=None if effect is None else Figure(effect, _signed(effect)),
        argument=argument,
    )


def _signed(effect: float) -> str:
    return f"{effect:+.2f}".replace("-", "\N{MINUS SIGN}") if abs(effect) >= VISIBLE else "0.00"
