"""Which way an opinion of an argument, such as "X is not that convincing", would move its score."""

import re

from argllm_graph.objections import lexicon as words
from argllm_graph.objections.lexicon import SCORE, VERY
from argllm_graph.objections.phrases import NEGATION, any_of, has

DOWN, UP, NEITHER = -1, 1, 0

_MERIT = (
    f"(?:{words.SOUND}|{words.AGREEABLE}|{words.NICE}|{words.GOOD}|{SCORE}|heavily|seriously|highly|weighty)"
)
_FAULT = f"(?:{words.DOUBTFUL}|{words.POOR})"
_COUNTS = (
    r"\b(?:counts?|weighs?|weight|weighted|score|rank|matters?|worth|deserves?|trust|believe|value"
    r"|rate|rely on)\b"
    r"(?: \S+){0,6}?"
)
_MORE = (
    rf"\b(?:stronger|higher|better|heavier|greater)\b|\b(?:more|extra) {_MERIT}|\bless {_FAULT}"
    rf"|{_COUNTS} more\b(?! like| or less)|\b(?:go|come|move|X) up(?:wards?)?\b"
    rf"(?! with| to date)|\ba (?:boost|bump)\b"
)
_LESS = (
    rf"\b(?:weaker|lower|lighter)\b|\b(?:less|fewer) {_MERIT}|\bmore {_FAULT}"
    rf"|{_COUNTS} less\b|\b(?:go|come|move|X) down(?:wards?)?\b|\ba downgrade\b"
)
_OVER = any_of("""
    over(?:rat|stat|valu|weight|estimat|play|sell|sold|scor|confiden|emphasi|hyp)\\w*, inflated, generous,
    too much of,
    (?:too|overly) (?:high|highly|strong|strongly|heavy|heavily|big|kind|easy|confident|certain|sure
    |seriously|optimistic), too much
""")
_UNDER = any_of("""
    under(?:rat|stat|valu|weight|estimat|play|sell|sold|scor|appreciat)\\w*,
    too (?:low|little|lightly|hard on|tough on), harsh, harshly, stingy, short-?chang\\w+, unfair to,
    too (?:dismissive|s[ck]eptical|pessimistic)
""")
_OF_REASONING = f"{SCORE}|{words.SOUND}|{words.AGREEABLE}|" + any_of("""
    (?:over|under)\\w{4,}, weaker, stronger, counts?, matters?, weighs?, weighted, seriously, deserves?,
    inflated, rate[ds]?, (?:should|needs? to|must) (?:go|come) (?:up|down), too much of, too hard on,
    to be (?:trusted|believed)
""")
_WANTED = (
    r"\b(?:should|ought|must|needs?|make|rate|score|set|give|deserves?|want|mark|put|confidence|faith"
    r"|trust)\b.*"
)

# Each row: a pattern, its direction, and its direction under "not". The first that matches decides.
_OF_SCORES: list[tuple[str, int, int]] = [
    (rf"(?:{_MORE}|\bmore\b).* than (?:it|they) (?:should|deserve|ought|merit|warrant)", DOWN, NEITHER),
    (rf"(?:{_LESS}|\bless\b).* than (?:it|they) (?:should|deserve|ought|merit|warrant)", UP, NEITHER),
    (r"\b(?:scored|rated|weighted|ranked) too weak", UP, NEITHER),
    (r"\btoo weak\b(?! to| an?\b| for)", NEITHER, NEITHER),
    (r"\bcould be (?:stronger|better)", NEITHER, NEITHER),
    (
        r"\btoo \w+ (?:for \w+ )?to (?:\w+ly )?(?:matter|count|be|mean|trust|rely|take|carry|deserve)",
        DOWN,
        NEITHER,
    ),
    (r"\bs[eo]l[ld]\w* X short", UP, NEITHER),
    (_OVER, DOWN, NEITHER),
    (_UNDER, UP, NEITHER),
    (rf"\b(?:high|highly|seriously|heavily) enough\b|\benough {SCORE}|{SCORE} it deserves", NEITHER, UP),
    (r"\bway down$", DOWN, NEITHER),
    (r"\bway up$", UP, NEITHER),
    (_LESS, DOWN, NEITHER),
    (_MORE, UP, NEITHER),
    (rf"{_WANTED}\b(?:low|bottom)\b", DOWN, UP),
    (rf"{_WANTED}\b(?:high|highly|top)\b", UP, DOWN),
    (r"\bhigh(?: side| to me| for X)?$", DOWN, NEITHER),
    (r"\blow(?: side| to me| for X)?$", UP, NEITHER),
    (rf"\blittle {SCORE}|{_COUNTS} (?:little|nothing)\b", DOWN, NEITHER),
    (rf"\b(?:much|a lot of|any) {SCORE}|{_COUNTS} (?:much|a lot)\b|\bno {SCORE}", UP, DOWN),
    (r"\bdeserves? (?:such|that|an?|its|\d)", NEITHER, DOWN),
]


def about_the_score(text: str, *, named: bool = True) -> int | None:
    """For "should count for more" or "is too high". Unless an argument is `named`, a cost may be too high."""
    if not named and not has(_OF_REASONING, text):
        return None
    for pattern, usually, negated in _OF_SCORES:
        if match := re.search(pattern, text):
            excess = (
                pattern == _OVER
                and has(r"\bnot\b", text)
                and (match[0] == "too much" or text.startswith("do not"))
            )
            return DOWN if excess else negated if has(NEGATION, text) else usually
    return None


def about_the_argument(text: str, *, named: bool) -> int | None:
    """For "is flimsy" or "does not convince me". Unless it is `named`, "bad" may be about its subject."""
    faults = f"{words.FALSE}|{words.DOUBTFUL}" + (f"|{words.POOR}" if named else "")
    merits = words.SOUND + (f"|{words.GOOD}" if named else "")
    nods = words.AGREEABLE + (f"|{words.NICE}" if named else "")
    if doubted := re.match(r"i (?:\w+ly )?doubt (?=.* (?:is|are)\b)", text):
        text = "not " + text[doubted.end() :]
    praise = re.search(merits, text)
    fault = re.search(faults, re.sub(merits, "", text))
    negations = len(re.findall(NEGATION, re.sub(f"{merits}|{faults}", "", text)))
    if fault:
        return NEITHER if negations or praise else DOWN
    if praise or has(nods, text):
        if negations:
            return DOWN if negations == 1 else NEITHER
        return UP if praise or has(rf"{VERY} (?:an? )?(?:{nods})|(?:{nods}) .*{VERY}$", text) else NEITHER
    return None
