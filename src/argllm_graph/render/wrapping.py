"""Line breaks for SVG, which has none of its own. Widths are a little over Arial's."""

import unicodedata

from argllm_graph.verification.words import one_line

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
    for character in one_line(text):
        used += width_of(character, size)
        if used > room and line and character != " ":
            full, _, line = line.rpartition(" ") if " " in line else (line, "", "")
            lines.append(full)
            used = width_of(line + character, size)
        line += character
    return [*lines, line] if line else lines
