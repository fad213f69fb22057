"""English conjunctions, split where each part surely says the same alone. In doubt a sentence stays whole."""

import re
from collections.abc import Iterator

from argllm_graph.answers.pieces import Piece

_MODAL = r"can|cannot|could|will|would|may|might|must|should"
_AUXILIARY = rf"(?:is|are|was|were|has|have|had|does|do|did)(?:n['’]t)?|can['’]t|won['’]t|{_MODAL}"  # noqa: RUF001
_PRESENT = (
    "belongs boils comes consists contains eats flows freezes gives grows holds includes lays lies lives "
    "makes melts orbits owns produces remains serves speaks takes weighs"
).replace(" ", "|")
_PAST = r"became|began|came|fell|flew|gave|grew|ran|rose|took|went|wrote|won|lost|(?:co-)?[a-z]{2,}[^\We]ed"
_SURE_VERB = re.compile(rf"(?<![\w-])(?:{_AUXILIARY}|{_PRESENT})(?![\w-])")
_VERB = re.compile(
    rf"(?<![\w-])(?<!\b[Tt]he )(?<!\b[Aa] )(?<!\b[Aa]n )(?:{_AUXILIARY}|{_PRESENT}|{_PAST})(?![\w-])"
)
_JOINT = re.compile(r";\s+(?:and\s+|but\s+)?|,?\s+(?:and|but)\s+(?:also\s+)?|,\s+whereas\s+")
# After these words a conjunction may be part of a condition, a report or a description.
_SCOPE = re.compile(
    r"\b(?:if|unless|whether|either|neither|both|between|or|when|whenever|where|while|because|although|though"
    r"|until|that|which|who|whose|why|how|what|according|sa(?:y|ys|id)|told|found|kn[eo]ws?|thinks?|thought"
    r"|(?:claim|believ|argu|report|stat|suggest|show|den|fear|hop|suppos|mean|alleg|assum)(?:e?s|ed|e|t|y|ie[sd])?"
    r"|false|myth|perhaps|maybe)\b|[:\"“]",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:if|unless|respectively|provided|according)\b", re.IGNORECASE)
# "Some birds swim and cannot fly" says more than its halves do, and "No bird ..." says less.
_QUANTIFIER = re.compile(
    r"\b(?:no|not|none|nobody|nothing|never|few|some|many|most|several|only|an?|there|\d+)\b", re.IGNORECASE
)
_SETTING = re.compile(r"(?:In|On|At|By|As of|During|Since|After|Before|From) [^,]{1,60},(?: \d{4},)? ")
_MOST_SUBJECT_WORDS = 7


def has_verb(text: str) -> bool:
    return _VERB.search(text) is not None


def clauses(sentence: str) -> Iterator[Piece]:
    """The parts of a sentence, with spans in it. A later part gets the subject and setting that it shares.

    >>> [part.text for part in clauses("In 1990, Ann was a judge and had two sons, but Bo was a cook.")]
    ['In 1990, Ann was a judge', 'In 1990, Ann had two sons', 'In 1990, Bo was a cook.']
    >>> [part.text for part in clauses("Bo said that Ann is a judge and has two sons.")]
    ['Bo said that Ann is a judge and has two sons.']
    """
    start, shared = 0, ""
    for joint in [] if _CONDITION.search(sentence) else _JOINT.finditer(sentence):
        left = shared + sentence[start : joint.start()]
        if (carried := _carried_over(left, joint[0], sentence[joint.end() :])) is not None:
            yield Piece(left, (start, joint.start()))
            start, shared = joint.end(), carried
    yield Piece(shared + sentence[start:], (start, len(sentence)))


def _carried_over(left: str, joint: str, right: str) -> str | None:
    """What `right` needs from `left` to stand alone, or None if they must stay together."""
    setting = match[0] if (match := _SETTING.match(left)) else ""
    clause = left.removeprefix(setting)
    verb, next_verb = _VERB.search(clause), _VERB.search(right)
    if not (verb and next_verb) or _SCOPE.search(left) or left.count("(") != left.count(")"):
        return None
    subject, predicate = clause[: verb.start()], clause[verb.end() :]
    if not (subject and predicate.strip()):
        return None
    surely_a_verb = _SURE_VERB.fullmatch(next_verb[0])
    if not surely_a_verb and right[next_verb.end() :].startswith(" by "):
        return None
    if own_subject := right[: next_verb.start()]:
        # In "Ann lost, but Bo, Cy, and Di won", the last name is not the whole subject.
        in_a_list = "and" in joint and re.search(r",(?: [\w'’.-]+){1,3}$", left)  # noqa: RUF001
        is_clause = _is_plain(own_subject) and not in_a_list and (surely_a_verb or joint[0] in ",;")
        return ("" if _SETTING.match(right) else setting) if is_clause else None
    if _SURE_VERB.search(predicate) or re.search(r", \w+ing\b", predicate):
        return None  # The verb that follows may belong to a later subject.
    # In "was born here and raised there" or "can swim and have young", the second verb leans on the first.
    if surely_a_verb:
        leans = bool(re.fullmatch(_MODAL, verb[0])) and next_verb[0] in ("have", "do")
    else:
        leans = bool(_SURE_VERB.fullmatch(verb[0])) or has_verb(predicate)
    return None if leans or _QUANTIFIER.search(subject) or not _is_plain(subject) else setting + subject


def _is_plain(subject: str) -> bool:
    is_phrase = re.match(
        r"(?:then|later|now|often|still|so|thus|\w+ly|\w+ing|to|in|on|for|with|by)\b", subject
    )
    is_short = len(subject.split()) <= _MOST_SUBJECT_WORDS
    return is_short and not (
        is_phrase or _SCOPE.search(subject) or re.search(r"[,;]|\band\b.*\band\b", subject)
    )
