"""Scores as people give them: 0.3, 30%, three out of ten, by a third, much weaker."""

import re
from dataclasses import dataclass
from typing import Literal

from argllm_graph.objections.lexicon import MUCH, SCORE, SLIGHTLY
from argllm_graph.objections.phrases import any_of, has
from argllm_graph.objections.reading import Unclear

Degree = Literal["slightly", "plainly", "much"]
# A score moves by the step, or by that share of the room left if that is less: words never make it 0 or 1.
STEPS: dict[Degree, tuple[float, float]] = {
    "slightly": (0.1, 0.4),
    "plainly": (0.25, 0.6),
    "much": (0.5, 0.85),
}

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split())}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), start=2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_WORD = "|".join(_VALUES)

NUMBER = r"(?<![\w.,/])[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:%|/\d+)?(?![\w/])"
_AFTER = any_of("""
    sure, confident, certain, likely, true, right, reliable, credible, instead, please,
    at (?:best|most|least), tops, or so, each, both, now, then, thanks, too, max, for, to X, on X, off, from,
    higher, lower, points?, chance(?! in), as well,
    (?:seems|sounds|feels|would be|is) (?:about |more |much )?(?:right|fair|fairer|better|reasonable|like it
    |enough|plenty)
""")
_BEFORE = any_of("""
    X, it, them, that, to, at, be, by, worth, deserves?, merits?, gets?, like, around, about, roughly,
    approximately, near, nearer, say, maybe, only, of, with, is, a, an, score, try, use, give, assign, add,
    subtract, take, knock, shave, am, up, down, than, just, perhaps, probably, put
""")


@dataclass(frozen=True)
class Amount:
    """A score to go `to`, a distance to move `by`, a `share` of the score to move by, or a factor."""

    kind: Literal["to", "by", "share", "times"]
    value: float
    sign: int = 0

    def applied(self, score: float, direction: int) -> float:
        if self.kind == "to":
            return self.value
        if self.kind == "times":
            return round(min(1.0, score * self.value), 4)
        if not (direction := direction or self.sign):
            raise Unclear(f"Up or down by {self.value:g}?")
        distance = self.value * (score if self.kind == "share" else 1)
        return round(min(1.0, max(0.0, score + direction * distance)), 4)


def degree_of(text: str) -> Degree:
    if has(MUCH, text) or "quite a bit" in text:
        return "much"
    return "slightly" if has(SLIGHTLY, text) else "plainly"


def stepped(score: float, direction: int, degree: Degree) -> float:
    """
    >>> stepped(0.8, -1, "plainly"), stepped(0.8, -1, "much"), stepped(0.8, +1, "plainly")
    (0.55, 0.3, 0.92)
    """
    step, share = STEPS[degree]
    distance = max(0.01, min(step, share * (score if direction < 0 else 1 - score)))
    return min(1.0, max(0.0, round(score + direction * distance, 2)))


def in_digits(text: str) -> str:
    """
    >>> in_digits("twenty-five% or point three or two thirds or 8 out of ten")
    '25% or 0.3 or 2/3 or 8/10'
    """
    text = re.sub(r"\b(?:fifty[ -]fifty|50[/-]50|a coin (?:flip|toss)|a toss-?up)\b", "50%", text)
    text = re.sub(r"\b(?:a|one) hundred\b", "100", text)
    text = re.sub(
        rf"\b({_TENS.replace(' ', '|')})[ -]({_WORD})\b", lambda m: str(_VALUES[m[1]] + _VALUES[m[2]]), text
    )
    text = re.sub(rf"\b(?:{_WORD})\b(?! out\b(?! of)| X| it\b)", lambda m: str(_VALUES[m[0]]), text)
    text = re.sub(r"\b(?:0 |nought )?point (\d+)(?: (\d))?\b", r"0.\1\2", text)
    parts = rf"\b(?:(?:a|(\d))[ -]({'|'.join(_PARTS)})s?|(?:(?<=to )|(?<=by )|(?<=at ))half)\b"
    text = re.sub(parts, lambda m: f"{m[1] or 1}/{_PARTS[m[2] or 'half']}", text)
    return re.sub(r"(\d) (?:out of|(?:chances? )?in) (\d+)\b", r"\1/\2", text)


def value_of(number: str) -> float:
    """A bare whole number above ten is a percentage; one from two to ten could be on any scale."""
    top, _, bottom = number.rstrip("%").replace(",", ".").partition("/")
    value = float(top)
    if bottom:
        value = value / int(bottom) if int(bottom) else -1
    elif number.endswith("%") or (top.isdigit() and value > 10):
        value /= 100
    if not 0 <= value <= 1:
        raise Unclear(f"Which score is {number:.20}? Give one from 0 to 1, such as 0.3 or 30%.")
    return round(value, 4)


def amount_in(text: str) -> Amount | None:
    """The score that a clause gives, if any. The 30% of "X covers 30% of bats" is none."""
    if has(
        r"^halve\b|^half (?:X|that|it)|\bin half\b"
        r"|\bhalf (?:as|of )?(?:\w+ )?(?:strong|much|high|weight|score)",
        text,
    ):
        return Amount("times", 0.5)
    if factor := re.search(r"^(double|triple)\b(?![ -]check)|\btwice (?:as|the)\b", text):
        return Amount("times", 3 if factor[1] == "triple" else 2)
    if has(
        rf"^(?:zero|nullify)\b(?! ?\.| point)|\b(?:give|deserves?|gets?|carry|have) .*\b(?:no|zero) {SCORE}",
        text,
    ):
        return Amount("to", 0)
    if has(rf"^max\b|\b(?:full|maximum|top) {SCORE}|\bto (?:the )?max(?:imum)?\b", text):
        return Amount("to", 1)
    text = re.sub(rf"\b(?:from|not|instead of|rather than) {NUMBER}|{NUMBER} ?(?=->|→)", "", in_digits(text))
    found = [
        match
        for match in re.finditer(NUMBER, text)
        if has(rf"(?:^|[=>→@~]|{_BEFORE}|{SCORE}) ?$", text[: match.start()]) or has(r"^0?\.\d", match[0])
        if has(rf"^\W*$|^ (?:{_AFTER}|{SCORE})", text[match.end() :])
        if not has(r"^(?:1[5-9]|20)\d\d$", match[0])
    ]
    if len(found) > 1:
        raise Unclear('Which score goes with which argument? Say, for example, "A1 to 0.3 and S1 to 0.8".')
    if not found:
        return None
    number, before, after = found[0][0], text[: found[0].start()], text[found[0].end() :]
    sign = {"+": 1, "-": -1}.get(number[0], 0) if has(r"(?:^|X |by )$", before) else 0
    moves = has(r"\b(?:by(?: \w+)?|add|subtract|up|down) $", before) or has(
        r"^ (?:off|higher|lower)\b", after
    )
    if sign or moves or has(r"^ points?\b", after):
        kind: Literal["share", "by"] = "share" if "/" in number else "by"
        number = number.lstrip("+-") + ("%" if has(r"^ points", after) and number.isdigit() else "")
        return Amount(kind, value_of(number), sign or int(before.startswith("add")))
    return Amount("to", value_of(number))
