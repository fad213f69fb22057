"""A verification as a picture.

It is plain shapes and text on its own background, so it shows the same in an `<img>`, on a light or a
dark page. This module places things, and `templates/picture.svg` paints them.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from argllm_graph.render.drawing import Card, Drawing
from argllm_graph.render.html import in_ascii, templates
from argllm_graph.verification import Relation, Verification, words

WIDTH = 880
MARGIN = 24
PADDING = 14
INDENT = 20
GAP = 12
GAUGE_WIDTH = 270
FIGURES_HEIGHT = 34

# Font size and line height.
_TYPE = {"claim": (23, 30), "text": (14, 20), "role": (12.5, 18), "small": (11.5, 16), "note": (12.5, 19)}
# Bold and serif letters are wider than those that `wrap` measures.
_WIDER = {"claim": 1.04, "role": 1.1}


@dataclass
class Box:
    """A rectangle that grows downward as lines are written in it."""

    x: float
    y: float
    width: float
    height: float = PADDING - 2
    lines: list[tuple[str, float, str]] = field(default_factory=list)
    """The style, baseline and text of each."""

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def write(self, text: str, style: str, *, gap: float = 0, reserved: float = 0) -> None:
        size, leading = _TYPE[style]
        lines = wrap(text, size * _WIDER.get(style, 1), self.width - 2 * PADDING - reserved)
        self.height += gap if lines else 0
        for line in lines:
            self.lines.append((style, self.bottom + size + 1, line))
            self.height += leading


def to_svg(v: Verification) -> str:
    drawing = Drawing.of(v)
    claim = _claim(drawing)
    sides = {side: cards for side, cards in drawing.columns.items() if cards}
    placed = list(_columns(sides, claim))
    notes = _notes(v, top=max([claim.bottom, *(box.bottom for _, box, _ in placed)]))
    picture = templates().get_template("picture.svg")
    sizes = {"width": WIDTH, "height": notes.bottom + MARGIN - 6, "pad": PADDING, "indent": INDENT}
    parts = {"claim": claim, "placed": placed, "notes": notes, "gauge_width": GAUGE_WIDTH}
    return in_ascii(picture.render(v=v, drawing=drawing, type=_TYPE, **sizes, **parts))


def _claim(drawing: Drawing) -> Box:
    box, reserved = Box(MARGIN, MARGIN, WIDTH - 2 * MARGIN, height=PADDING + 2), GAUGE_WIDTH + 40
    box.write("C claim", "role")
    box.write(drawing.claim.text, "claim", gap=4, reserved=reserved)
    box.write(f"Context: {drawing.context}" if drawing.context else "", "note", gap=4, reserved=reserved)
    base_score = drawing.claim.base_score and drawing.claim.base_score.shown
    box.write(f"Base score {base_score} · {drawing.claim.source}", "small", gap=8, reserved=reserved)
    box.height = max(box.height + PADDING, 112)
    return box


def _columns(sides: dict[Relation | None, list[Card]], claim: Box) -> Iterator[tuple[Card, Box, float]]:
    """Each card, its box, and the height from which its line comes down."""
    for number, cards in enumerate(sides.values()):
        pitch = (claim.width + GAP) / len(sides)
        left, y = claim.x + number * pitch + GAP, claim.bottom + 2 * GAP
        line_from = {1: claim.bottom}
        for card in cards:
            inset = card.level * INDENT
            box = Box(left + inset, y, pitch - 2 * GAP - inset)
            box.write(f"{card.id} {card.role}", "role")
            box.write(card.text, "text", gap=3)
            box.write(card.source, "small", gap=3)
            box.height += FIGURES_HEIGHT + GAP
            yield card, box, line_from[card.level]
            line_from |= {card.level: box.y + GAP, card.level + 1: box.bottom}
            y = box.bottom + GAP


def _notes(v: Verification, top: float) -> Box:
    box = Box(MARGIN - PADDING, top, WIDTH - 2 * (MARGIN - PADDING), height=18)
    explanation = v.explain()
    for sentence in [
        explanation.summary,
        explanation.what_mattered(),
        *explanation.flips,
        *words.sign_offs(v)[-1:],
    ]:
        box.write(str(sentence), "note")
    for note in [*words.notes(v), words.provenance(v)]:
        box.write(note, "small", gap=4)
    return box


# SVG has no line breaks of its own. These widths are a little over Arial's.
_EMS = {
    **dict.fromkeys(" .,:;!|'/ijlftI[]", 0.28),
    **dict.fromkeys('r()-"', 0.35),
    **dict.fromkeys("ckszvxyJ", 0.51),
    **dict.fromkeys("abdeghnopqu0123456789", 0.56),
    **dict.fromkeys("mw", 0.84),
    **dict.fromkeys("MW@%\N{EM DASH}\N{HORIZONTAL ELLIPSIS}", 1.0),
}


def width_of(text: str, size: float) -> float:
    return size * sum(_EMS.get(character) or _other(character) for character in text)


def _other(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05 if character.isalpha() else 1.25
    return 0.76 if character.isupper() else 0.64


def wrap(text: str, size: float, room: float) -> list[str]:
    """All of `text`, broken at spaces, or inside a word that is longer than a line.

    >>> wrap("Bats can see in the dark.", size=10, room=60)
    ['Bats can see', 'in the dark.']
    """
    lines, line, used = [], "", 0.0
    for character in words.one_line(text):
        used += width_of(character, size)
        if used > room and line and character != " ":
            full, _, line = line.rpartition(" ") if " " in line else (line, "", "")
            lines.append(full)
            used = width_of(line + character, size)
        line += character
    return [*lines, line] if line else lines
