"""The commands that are read without a model. docs/contesting.md shows the usual ones.

A message counts only if commands account for every word of it. So "remove all but A1" is not "remove A1"
with something left over: it is no command at all, and goes to the model. Unquoted text is the rest of the
line: one sentence, with no id or further command in it. A position, such as "the second point", is a command
only if counting nested arguments gives the same one.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from argllm_graph.errors import InputError
from argllm_graph.verification import CLAIM, Edit, Verification, parse_edits
from argllm_graph.verification.fields import clean_score
from argllm_graph.verification.words import name, one_line

ID = r"[a-z]\d+(?:\.[a-z]?\d+)*"
"""What looks like an argument's id, whether or not the tree has it."""
SCORE = r"(?:-?\d{1,9}(?:[.,]\d{1,9})?|-?\.\d{1,9})(?: ?%| percent)?"

# How far "weaker" and "stronger" go: a step, or a share of the room left if that is less.
_STEPS = {"a bit": (0.1, 0.4), "a little": (0.1, 0.4), "slightly": (0.1, 0.4), "": (0.25, 0.6)}
_STEPS |= dict.fromkeys(["much", "far", "a lot"], (0.5, 0.85))
_DOWN, _UP = (
    ("lower", "reduce", "decrease", "weaken", "weaker"),
    ("raise", "increase", "strengthen", "stronger"),
)
PLACES = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "sixth": 5, "last": -1}
NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 5}
_SIDES = dict.fromkeys(["objection", "attack", "argument against", "point against", "against"], "attack")
_SIDES |= dict.fromkeys(
    ["support", "supporting argument", "argument in favour", "point in favour"], "support"
)
_SIDES |= dict.fromkeys(["argument in favor", "point in favor", "in support of", "for"], "support")

STEP = "|".join(filter(None, _STEPS))
_SIDE = "objection|attack|support|supporting argument|(?:argument|point) (?:against|in favou?r)"
_POSITION = rf"the (?P<place>{'|'.join(PLACES)}) (?P<noun>{_SIDE}|argument|point)"
_THEN = re.compile(r"(?:[,;.]? and(?: then)?|[,;.] then|[,;.]) |; ?|[.;]?\n", re.IGNORECASE)
_WITH_SCORE = rf"(?:[,.]? (?:score it|(?:with )?(?:a )?score(?: of)?|scored) (?P<late_score>{SCORE}))?"

# In these, ONE is an argument, MANY is a list of them, and TEXT is a quotation or the rest of the message.
_ADDITION = rf"(?:an? )?(?:new )?(?P<side>{_SIDE})(?: (?:to|on|of|for|under|against) ONE)?"
_FORMS = [
    ("undo", rf"undo(?: that| the last (?:edit|change|(?P<times>{'|'.join(NUMBERS)}) (?:edits|changes)))?"),
    ("undo", "take that back"),
    ("set_score", rf"(?:set|make|give|put|score|change) MANY(?: to| at| on| a| =)? (?P<score>{SCORE})"),
    ("set_score", rf"(?P<bare>)MANY(?: to | at | ?(?:=|:|->|→) ?| )(?P<score>{SCORE})"),
    (
        "set_score",
        rf"(?P<way>{'|'.join(_DOWN[:-1] + _UP[:-1])}) MANY"
        rf"(?: to (?P<score>{SCORE})| by (?P<by>0?[.,]\d{{1,9}})| (?P<step>{STEP}))?",
    ),
    ("set_score", rf"make MANY(?: (?P<step>{STEP}))? (?P<way>weaker|stronger)"),
    ("remove", "(?:remove|delete|drop) MANY"),
    ("remove", "ONE is irrelevant"),
    ("expand", "(?:expand|dig deeper into) MANY"),
    ("set_relation", rf"make ONE an? (?P<side>{_SIDE})"),
    ("set_relation", "ONE (?:really )?counts (?P<side>for|against) (?P<of_claim>the claim)"),
    ("reword", "reword ONE(?: (?:as|to):| (?:as|to)(?= QUOTE)|:?(?= QUOTE)) TEXT"),
    (
        "add",
        rf"(?:add |(?=an? |new )){_ADDITION}(?: (?:with score |\()(?P<score>{SCORE})\)?)?"
        rf"(?::|(?= QUOTE)) TEXT{_WITH_SCORE}",
    ),
    ("add", rf"add (?=QUOTE)TEXT as {_ADDITION}{_WITH_SCORE}"),
    ("add", rf"(?P<side>against|in support of) ONE(?:[:,]|(?= QUOTE)) TEXT{_WITH_SCORE}"),
]

_VERBS = "|".join([*_DOWN, *_UP, "set|make|give|put|score|change|remove|delete|drop|expand|reword|add|undo"])
_MORE_THAN_TEXT = re.compile(
    rf"[.!] \S|\?|(?<![\w.]){ID}(?!\w)|{_POSITION}|(?:%|(?<!\d)0?[.,]\d+)\W*$"
    rf"|(?:,| and| then) (?:{_VERBS})\b",
    re.IGNORECASE,
)


def parse(words: str, v: Verification, *, it: str | None = None) -> list[Edit] | None:
    """The edits that `words` spell, or `None` if they are not all commands. `it` is what "it" stands for.

    Commands that cannot be carried out raise `InputError`.

    >>> attack = {"id": "A1", "parent": "C", "relation": "attack", "text": "Bats see.", "base_score": 0.9}
    >>> v = Verification.load({"claim": "Bats are blind.", "arguments": [attack]})
    >>> parse("make the first objection much weaker", v)
    [SetScore(op='set_score', target='A1', score=0.4, reason=None)]
    >>> parse("remove all but A1", v)
    """
    reader = _Reader(v, it)
    commands = reader.commands("\n".join(filter(None, map(one_line, words.splitlines()))))
    return None if commands is None else reader.edits(commands)


def parse_supposition(words: str, v: Verification) -> list[Edit] | None:
    """The edits of "what if A1 were false?" or "what if I remove A1?"."""
    if not (supposed := re.fullmatch(r"(?is)(?:what if|suppose) (?:(?:i|we|you) )?(.+?)[?.]?", words)):
        return None
    commands = re.sub(r"(?i) (?:were|was|is) (?:false|wrong)\b", " to 0", supposed[1])
    commands = re.sub(r"(?i) (?:were|was|is) (?:true|right)\b", " to 1", commands)
    return parse(re.sub(r"(?i) (?:were|was|is) (?=[\d.])", " to ", commands), v)


def is_json(words: str) -> bool:
    """Unlike "[citation needed] A1 is weak"."""
    return re.match(r"\s*(\{|\[\s*[{\]])", words) is not None


def mentioned(words: str, v: Verification) -> list[str]:
    """The ids in `words`, in the tree's spelling where it has them. C is too common a letter to count."""
    found = re.findall(rf"(?<![\w.]){ID}(?!\w)", words, re.IGNORECASE)
    return list(dict.fromkeys(v[label].id if label in v else label.upper() for label in found))


def positions(words: str, v: Verification) -> list[str]:
    """The ids that `words` give by position, as in "the second objection", where that is unambiguous."""
    found = re.finditer(rf"\b{_POSITION}\b(?! (?:of|under|to|on|against|for)\b)", words, re.IGNORECASE)
    return [label for said in found if (label := _Reader(v, None).label(said[0]))]


@lru_cache(maxsize=32)
def _compiled(other_names: tuple[str, ...]) -> tuple[re.Pattern[str], list[tuple[str, re.Pattern[str]]]]:
    unnamed = re.sub(r"\?P<\w+>", "?:", _POSITION)
    one = rf"(?<!\w)(?:{'|'.join([ID, unnamed, 'the claim', *map(re.escape, other_names), CLAIM])})(?!\.?\w)"
    gaps = {
        "ONE": f"(?P<targets>{one})",
        # Without its "and", "drop A2, A3" may be someone correcting a slip.
        "MANY": f"(?P<targets>{one}(?:(?:, {one})*+,? and {one})*)",
        "TEXT": r"(?:[\"“](?P<quoted>[^\"“”]+)[\"”]"
        r"|(?P<rest>[^\"“”;\n]+?)(?=(?:[,.]? (?:score|with) .*)?(?:\n|$)))",
        "QUOTE": '["“]',
    }
    ends = rf"(?=[.!]?$|{_THEN.pattern})"
    forms = [(op, re.sub("|".join(gaps), lambda gap: gaps[gap[0]], form) + ends) for op, form in _FORMS]
    flags = re.IGNORECASE | re.ASCII  # Or a long s would pass for an s.
    return re.compile(one, flags), [(op, re.compile(form, flags)) for op, form in forms]


Command = tuple[str, dict[str, str]]


class _Reader:
    def __init__(self, v: Verification, it: str | None) -> None:
        self.v = v
        self.pronouns = dict.fromkeys(["that one", "this one", "it", "that", "this"], it) if it else {}
        labels = [a.id for a in v.arguments[1:] if not re.fullmatch(ID, a.id, re.IGNORECASE)]
        self.one, self.forms = _compiled((*sorted(labels, key=len, reverse=True), *self.pronouns))

    def commands(self, text: str) -> list[Command] | None:
        found: list[Command] = []
        while command := self._first(text, found[-1] if found else None):
            op, match = command
            found.append((op, {part: said for part, said in match.groupdict().items() if said is not None}))
            text = text[match.end() :]
            if text in ("", ".", "!"):
                return found
            text = _THEN.sub("", text, count=1)
        return None

    def _first(self, text: str, previous: Command | None) -> tuple[str, re.Match[str]] | None:
        for op, form in self.forms:
            if not (match := form.match(text)):
                continue
            parts = match.groupdict()
            # "Drop A1 and S1 to 0.3" does not remove A1.
            if "bare" in parts and previous and not (previous[0] == "set_score" and "score" in previous[1]):
                continue
            if all(map(self.label, self.one.findall(parts.get("targets") or ""))) and (
                not parts.get("rest") or self._is_only_text(parts["rest"])
            ):
                return op, match
        return None

    def _is_only_text(self, rest: str) -> bool:
        """Unquoted text must be one sentence, in which nothing could be a further command or a score."""
        return bool(re.search(r"\w", rest)) and not _MORE_THAN_TEXT.search(rest)

    def label(self, said: str) -> str | None:
        """`None` for a position that depends on whether nested arguments are counted."""
        if said.lower() == "the claim":
            return CLAIM
        if not (position := re.fullmatch(_POSITION, said.lower())):
            return self.pronouns.get(said.lower()) or said
        place, side = PLACES[position["place"]], _SIDES.get(position["noun"])
        every = [a for a in self.v.arguments[1:] if side in (None, a.relation)]
        top = [a for a in every if a.parent == CLAIM]
        return top[place].id if top[place:] and top[place] == every[place] else None

    def edits(self, commands: list[Command]) -> list[Edit]:
        """Each is tried on a copy, so that "undo and lower A1" starts from the right score."""
        made: list[Edit] = []
        now, changed = self.v, set()
        for op, parts in commands:
            for fields in self._fields(op, parts, now):
                (edit,) = parse_edits({"op": op, **fields})
                if op not in ("add", "undo") and (op, fields["target"]) in changed:
                    raise InputError(
                        f"That changes {name(fields['target'])} twice. Which change do you want?"
                    )
                changed.add((op, fields.get("target")))
                made.append(edit)
            now = self.v.contest([edit for edit in made if edit.op not in ("add", "expand")])
        return made

    def _fields(self, op: str, parts: dict[str, str], now: Verification) -> Iterator[dict[str, Any]]:
        if op == "undo":
            yield from [{}] * NUMBERS.get(parts.get("times", "").lower(), 1)
            return
        named = self.one.findall(parts.get("targets", CLAIM))
        labels = [now[self.label(said) or said].id for said in named]
        side, text = _SIDES.get(parts.get("side", "").lower()), parts.get("quoted") or parts.get("rest")
        if "score" in parts and "late_score" in parts:
            raise InputError("That gives two scores. Which do you want?")
        given = parts.get("score", parts.get("late_score"))
        score = None if given is None else clean_score(given.lower().replace(" percent", "%"))
        for label in labels:
            if op == "add":
                yield {"parent": label, "relation": side, "text": sentence(text or ""), "score": score}
            elif op == "set_score":
                yield {"target": label, "score": _new_score(label, now[label].base_score, score, parts)}
            elif "of_claim" in parts and now[label].parent != CLAIM:
                raise InputError(
                    f"{label} is not about the claim itself. Should it be a support or an attack?"
                )
            elif op != "remove" or not _is_under(label, labels, now):
                yield {"target": label, "relation": side, "text": text}


def sentence(text: str) -> str:
    """
    >>> sentence("fruit bats see"), sentence("iPads float!")
    ('Fruit bats see.', 'iPads float!')
    """
    text = text.strip()
    first = text.partition(" ")[0]
    return (text[:1].upper() + text[1:] if first.islower() else text) + ("." if text[-1:].isalnum() else "")


def _is_under(label: str, labels: list[str], v: Verification) -> bool:
    parents = {argument.id: argument.parent for argument in v.arguments}
    above = parents[label]
    while above and above not in labels:
        above = parents[above]
    return above is not None


def _new_score(label: str, old: float, given: float | None, parts: dict[str, str]) -> float:
    way = parts.get("way", "").lower()
    sign = -1 if way in _DOWN else 1
    if given is not None:
        new = given
    elif "by" in parts:
        new = clean_score(round(old + sign * clean_score(parts["by"]), 9))
    else:
        step, share = _STEPS[parts.get("step", "").lower()]
        room = old if sign < 0 else 1 - old
        new = old + sign * min(step, share * room)
        new = round(new, 2) if sign * (round(new, 2) - old) > 0 else old + sign * room
    if way and sign * (new - old) <= 0:
        verb = "lower" if sign < 0 else "raise"
        raise InputError(f"{label} is at {old:.2f}, so {new:.2f} would not {verb} it. What should it be?")
    return new
