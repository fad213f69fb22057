"""What one clause asks for, going by its words alone."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from argllm_graph.objections import lexicon
from argllm_graph.objections.amounts import NUMBER, Amount, Degree, amount_in, degree_of
from argllm_graph.objections.judgements import DOWN, NEITHER, UP, about_the_argument, about_the_score
from argllm_graph.objections.phrases import NEGATION, has, without_lead_in
from argllm_graph.verification import Relation

Kind = Literal["score", "remove", "side", "expand", "undo", "reword", "keep", "vague", "nod"]

_ORDERS: list[tuple[str, Kind, int]] = [
    (lexicon.UNDO, "undo", 0),
    (lexicon.EXPAND, "expand", 0),
    (lexicon.REWORD, "reword", 0),
    (lexicon.LOWER, "score", DOWN),
    (lexicon.RAISE, "score", UP),
    (lexicon.REMOVE, "remove", 0),
]
ORDER = "|".join(pattern for pattern, _, _ in _ORDERS)
_COMMON = [
    "remove",
    "delete",
    "lower",
    "raise",
    "weaken",
    "strengthen",
    "increase",
    "decrease",
    "reduce",
    "expand",
]
_IRREGULAR = {"taken": "take", "thrown": "throw", "struck": "strike", "stricken": "strike", "given": "give"}
_IRREGULAR |= {"brought": "bring", "left": "leave", "undone": "undo", "withdrawn": "withdraw", "made": "make"}
_IRREGULAR |= {"got": "get", "gotten": "get", "forgotten": "forget", "kept": "keep", "rewritten": "rewrite"}
_PASSIVES = [
    r"(?P<subject>.+?) (?:\w+ly )?(?:should|must|can|could|ought to|needs? to|has to|have to"
    r"|deserves to)(?P<no> not)?"
    r"(?: \w+ly| just)? (?:be|get)(?: \w+ly)? (?P<verb>\w+)(?P<rest>.*)",
    r"(?P<subject>.+?) (?:needs?|could do with|could use|is worth) (?P<no>)(?P<verb>\w+ing)\b(?P<rest>.*)",
    r"(?:i (?:would )?)?(?:want|like|need|see|have|get) (?P<no>)(?P<subject>X|it|them) (?:to be )?"
    r"(?P<verb>\w+)"
    r"(?P<rest>.*)",
]


@dataclass(frozen=True)
class Intent:
    kind: Kind
    ordered: bool = False
    """It was asked for outright, and is not just what an opinion implies."""
    direction: int = 0
    degree: Degree = "plainly"
    amount: Amount | None = None
    relation: Relation | None = None
    spares: Kind | None = None
    """For `keep`, the kind of edit that is refused, or `None` for any."""


def intent_of(clause: str, *, named: bool) -> Intent | None:
    """`named` says that the clause is surely about an argument, and does not only share words with one."""
    text = imperative(clause)
    text = re.sub(rf"\b(?:no (?:more|higher|less|lower) than|at (?:most|least)) (?={NUMBER})", "at ", text)
    order = next((row for row in _ORDERS if re.match(row[0], text)), None)
    if order and has(r"\b(?:neither|nothing|none)\b", text):
        return Intent("keep")
    changes = re.match(f"{lexicon.CHANGE}|{lexicon.SCALE}", text) is not None
    negated = not order and has(NEGATION, re.sub(rf"\bnot {NUMBER}|\bzero\b|\bno {lexicon.SCORE}", "", text))
    if not negated and (amount := amount_in(text)) and (order or changes or named or _gives_a_score(text)):
        direction = DOWN if order and order[1] == "remove" else order[2] if order else about_the_score(text)
        # "X is at 0.9" may only say how things stand, so any order outranks it.
        ordered = bool(order) or changes or not has(r"\b(?:is|are|has|was|got|gave)\b", text)
        return Intent("score", ordered, direction or 0, amount=amount)
    if order:
        return _order(order[1], order[2], text)
    if side := _side(text, ordered=changes, negated=negated):
        return side
    if has(lexicon.REGRET, text):
        return Intent("undo")
    if has(lexicon.IRRELEVANT, text):
        if has(NEGATION, re.sub(lexicon.IRRELEVANT, "", text)):
            return Intent("nod")
        return Intent("remove", ordered=has(r"\b(?:go|goes|out|gone|should|include|count|use)\b", text))
    if negated and (refusal := _refusal(text)):
        return refusal
    if not changes and _speaks_of_an_edit(text):
        return Intent("nod")
    if (direction := about_the_score(text, named=named or changes)) is not None:
        ordered = changes or has(r"\b(?:should|ought|must|needs?|want)\b|^(?:X )?(?:\w+ )?\w+er$", text)
        return Intent("score", ordered, direction, degree_of(text)) if direction else Intent("nod")
    if has(lexicon.KEEP, text) and not negated:
        return Intent(
            "keep", spares="remove" if re.fullmatch(r"(?:keep|retain) \w+|leave \w+ in", text) else None
        )
    if has(lexicon.NONCOMMITTAL, text) and not has(
        f"{lexicon.FALSE}|{lexicon.DOUBTFUL}|{lexicon.SOUND}", text
    ):
        return Intent("nod")
    if (direction := about_the_argument(text, named=named)) is not None:
        utterly = has(f"{lexicon.FALSE}|{lexicon.VERY}|not true|at all", text) and not has(
            lexicon.SLIGHTLY, text
        )
        degree = "much" if utterly and not has(f"not {lexicon.VERY}", text) else degree_of(text)
        if has(
            r"^(?:treat|mark|take) .* as (?:true|certain|proven|correct)$|^i am (?:sure|certain) .* true$",
            text,
        ):
            direction, degree = UP, "much"
        return Intent("nod") if direction == NEITHER else Intent("score", changes, direction, degree)
    return Intent("vague", True) if changes and has(r"\b(?:X|it|that|this|them|scores?)\b", text) else None


def _order(kind: Kind, direction: int, text: str) -> Intent:
    by_degrees = has(f"{lexicon.SCORE}|{lexicon.SLIGHTLY}|{lexicon.MUCH}|\\b(?:lower|below|to)\\b", text)
    if kind == "remove" and by_degrees and re.match(r"drop|cut|take", text):
        kind, direction = "score", DOWN
    elif kind == "remove" and has(rf"{lexicon.SCORE}|\b(?:words?|typo|part of|half of|from X)\b", text):
        kind = "vague"
    return Intent(kind, True, direction, degree_of(text))


def _speaks_of_an_edit(text: str) -> bool:
    """In "it would be wrong to remove X", it is not X that is wrong."""
    first, *rest = text.split() or [""]
    gerund = first.endswith("ing") and re.match(ORDER, " ".join([base_form(first, rest), *rest]))
    return bool(gerund) or (has(rf"\bto (?:{ORDER})", text) and has(r"\bto \w+ (?:X|it)\b", text))


def _gives_a_score(text: str) -> bool:
    return has(rf"{lexicon.SCORE}|\b(?:should|deserves?|worth|sure|confident)\b|(?:^|\s|=)0?\.\d", text)


def _side(text: str, *, ordered: bool, negated: bool) -> Intent | None:
    if has(r"^(?:flip|invert|switch|swap|change|reverse|move)\b|\bside\b", text) and has(
        lexicon.TURN_OVER, text
    ):
        return Intent("keep", spares="side") if negated else Intent("side", True)
    text = (
        re.sub(r"\bnot (?:an? \w+|against\b.*|for\b.*)$", "", text)
        if has(r"\w not (?:an?|against|for) ", text)
        else text
    )
    supports, attacks = has(lexicon.FOR, text), has(lexicon.AGAINST, text)
    if supports == attacks or not has(
        r"^(?:(?:make|count|treat|turn|change|put|mark|move|switch) )?(?:X|it|that|this)\b", text
    ):
        return None
    if about_the_argument(re.sub("evidence", "", text), named=True) is not None or about_the_score(text):
        return None
    if has(NEGATION, text):
        return Intent("score", direction=DOWN) if has(r"^\w+ does not", text) else None
    return Intent("side", ordered or "should" in text, relation="support" if supports else "attack")


def _refusal(text: str) -> Intent | None:
    """For "do not remove X", and "there is no point in lowering it"."""
    if has(lexicon.DOUBTFUL, text) and not has(r"^(?:do not|never)\b", text):
        return None
    tail = text[next(re.finditer(NEGATION, text)).end() :].split()
    for start, word in enumerate(tail):
        rest = " ".join([base_form(word, tail[start + 1 :]), *tail[start + 1 :]])
        for pattern, kind, direction in _ORDERS:
            if re.match(pattern, rest):
                return Intent("keep", direction=direction, spares=kind)
    if has(
        r"^(?:do )?not$|^not X$|\b(?:touch|change|alter|edit)\b|^never mind$|^(?:do not|never) (?:set|make)",
        text,
    ):
        return Intent("keep")
    return None


def imperative(clause: str) -> str:
    """
    >>> [imperative(text) for text in ("X should be toned down", "would you mind dropping X", "delte X")]
    ['tone X down', 'drop X', 'delete X']
    """
    text = without_lead_in(clause)
    text = re.sub(
        r"^i do not (?:think|believe|feel)(?: that)? (.+?) (should|is|are|needs to)\b", r"\1 \2 not", text
    )
    text = re.sub(rf"^(\w+ly) ((?:{ORDER}).*)", r"\2 \1", text)
    text = re.sub(r"^(?=(?:should|must|can|ought|needs?|deserves?|has to) )", "it ", text)
    for passive in _PASSIVES:
        if (match := re.fullmatch(passive, text)) and match["verb"] not in ("lower", "up", "correct", "half"):
            rest = f"{match['subject']}{match['rest']}"
            if _is_verb(verb := base_form(match["verb"], rest.split()), rest.split()):
                return f"{'do not ' if match['no'] else ''}{verb} {rest}"
    first, *others = text.split() or [""]
    requested = first.endswith("ing") or clause.startswith("please")
    inflected = requested and not has(r"\b(?:would|will|is|could)\b", text)
    if text != clause and inflected:
        first = base_form(first, others)
    elif others[:1] == ["X"] and not _is_verb(first, others) and not first.endswith(("ed", "ing", "s")):
        alike = [verb for verb in _COMMON if verb[0] == first[:1] and abs(len(verb) - len(first)) < 2]
        first = next(iter(get_close_matches(first, alike, cutoff=0.8)), first)
    return " ".join([first, *others])


def _is_verb(word: str, rest: list[str]) -> bool:
    return bool(
        re.match(f"{ORDER}|{lexicon.CHANGE}|{lexicon.SCALE}|keep|leave|flip", " ".join([word, *rest]))
    )


def base_form(word: str, rest: list[str]) -> str:
    """The verb of which `word` is a form, if it is one of ours."""
    stem = re.sub(r"(?:ing|ed)$", "", word)
    forms = [_IRREGULAR.get(word, stem), f"{stem}e", stem[:-1]] if stem != word or word in _IRREGULAR else []
    return next((form for form in forms if _is_verb(form, rest)), word)
