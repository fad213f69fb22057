"""Pair what each clause asks for with the arguments that it is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from argllm_graph.objections import lexicon
from argllm_graph.objections.amounts import NUMBER
from argllm_graph.objections.clauses import Clause
from argllm_graph.objections.intents import ORDER, Intent, intent_of
from argllm_graph.objections.mentions import Mention
from argllm_graph.objections.phrases import any_of, content_words, has, without_lead_in
from argllm_graph.objections.reading import Unclear
from argllm_graph.objections.referee import Referee
from argllm_graph.objections.targets import Targets, which
from argllm_graph.verification import CLAIM

_PRONOUN = any_of("it, its, them, they, their, both, which, (?:that|this|those|these)(?! \\w+ (?:is|are))")
_REASONS = ("because", "since", "as", "given that")
_SECOND_THOUGHTS = any_of(
    "i meant?, no wait, wait no, on second thoughts?, just kidding, scratch that, or rather"
)
_EXCEPTIONS = any_of("except, apart from, other than, (?:all|everything) but, respectively")
_OUR_WORDS = "|".join(
    getattr(lexicon, name)
    for name in (
        *(
            "SCORE",
            "MUCH",
            "VERY",
            "SLIGHTLY",
            "FALSE",
            "DOUBTFUL",
            "SOUND",
            "AGREEABLE",
            "IRRELEVANT",
            "KEEP",
        ),
        *("CHANGE", "SCALE"),
    )
)


@dataclass(frozen=True)
class Wish:
    intent: Intent
    target: str | None
    """An undo need not have one."""


@dataclass
class _Part:
    clause: Clause
    intent: Intent | None
    mentions: list[Mention] = field(default_factory=list)
    echoed: bool = False
    """It names no argument, but shares words with one."""

    @property
    def meant(self) -> bool:
        return self.clause.mood == "meant"

    @property
    def bare(self) -> bool:
        return (
            re.fullmatch(r"(?:about |as for |re |for |i mean )?X", without_lead_in(self.clause.text))
            is not None
        )


def wishes(clauses: Sequence[Clause], targets: Targets, referee: Referee) -> list[Wish]:
    parts = [_part(clause, targets) for clause in clauses]
    if not any(part.intent and part.meant and part.intent.kind != "vague" for part in parts):
        _ask_about_comments(parts, referee)
    elif strays := [
        p for p in parts if p.clause.joint in ("", "and", "but", "while", "whereas") and _stray(p, parts)
    ]:
        _ask_about_comments(strays, referee)
    _refuse_muddles(parts)
    found: list[Wish] = []
    for index, part in enumerate(parts):
        if part.intent is None or not _counts(index, parts):
            continue
        if part.intent.kind == "undo":
            found += _undoing(part, targets)
            continue
        hint = " ".join(_own_words(other.clause.text) for other in parts)
        named = [wish.target for wish in found if wish.target]
        mentions = _subjects(index, parts, targets)
        labels = [label for m in mentions for label in _resolved(m, parts, targets, hint, named)]
        if part.intent.kind == "side":
            _check_side(part, labels, targets)
        found += [Wish(part.intent, label) for label in labels]
        if not mentions and part.intent.kind == "keep":
            found.append(Wish(part.intent, None))
    return found


def _own_words(text: str) -> str:
    """What is left of a clause without the vocabulary of editing."""
    text = re.sub(rf"^(?:{ORDER})(?<!\w \w\w)", lambda verb: verb[0].partition(" ")[2], without_lead_in(text))
    return " ".join(
        content_words(
            re.sub(rf"{_OUR_WORDS}|(?:0?[.,]\d+|\b[01]\b)|\b(?:high|low|strong|weak)er\b", "", text)
        )
    )


def _part(clause: Clause, targets: Targets) -> _Part:
    groups = [group for group in clause.mentions if group[0].label != CLAIM] or list(clause.mentions)
    if groups:
        intent = intent_of(clause.text, named=True)
        if groups[0][0].label == CLAIM and not (intent and intent.kind != "side" and intent.ordered):
            opinion_of_the_claim = not has(r"^(?:it|that|this|which|they)\b", clause.text)
            return _Part(clause, None if opinion_of_the_claim else intent)
        return _Part(clause, intent, list(groups[0]))
    own = _own_words(clause.text)
    points_back = has(rf"^(?:{_PRONOUN})|{_PRONOUN}(?: \w+)?$", without_lead_in(clause.text))
    if not points_back and (echo := targets.sharing_words(own)):
        # "The fan is broken" only repeats an argument that says so.
        said = set(re.findall(r"\w{4,}", echo.text.lower()))
        text = " ".join("_" if word in said else word for word in clause.text.split())
        intent = intent_of(re.sub(r"^_ ", clause.text.split()[0] + " ", text), named=False)
        names = {name.lower() for name in re.findall(r"(?<=\w )[A-Z0-9]\w+", echo.text)}
        definite = has(r"\b(?:the|that|those|your)\b", clause.text) or names & set(own.split())
        # "The survey is unreliable" is about an argument, and "coal is unreliable" is about coal.
        counts = intent and (definite or intent.ordered or has(lexicon.SCORE, text))
        return _Part(clause, intent if counts else None, [Mention(label=echo.id)], echoed=True)
    return _Part(clause, intent_of(clause.text, named=points_back or not own))


def _stray(part: _Part, parts: list[_Part]) -> bool:
    """A comment on one argument, in the midst of edits to others."""
    later = parts[parts.index(part) + 1 :]
    return bool(part.mentions) and not part.echoed and not any(p.intent and not p.mentions for p in later)


def _ask_about_comments(parts: list[_Part], referee: Referee) -> None:
    subject_known = False
    for part in parts:
        text = part.clause.text
        if part.echoed:
            text = _with_x(part)
        elif not part.mentions:
            text = re.sub(_PRONOUN, "X", text, count=1) if subject_known else ""
        subject_known |= bool(part.mentions)
        if part.meant and part.intent is None and not part.bare and text.count("X") == 1:
            part.intent = referee.opinion(text)


def _with_x(part: _Part) -> str:
    """ "the survey is on thin ice" as a comment on X. Without "the", it is more likely a fact about the world."""
    return re.sub(
        r"\b(?:the|that|those) (?!about)[\w%-]+(?: (?:study|trial|figure|result|finding|review))?",
        "X",
        part.clause.text,
        count=1,
    )


def _refuse_muddles(parts: list[_Part]) -> None:
    asked = False
    for part in parts:
        text, intent = part.clause.text, part.intent
        if asked and (has(_SECOND_THOUGHTS, text) or (intent and intent.kind == "undo")):
            raise Unclear("You changed your mind along the way. What should change, in the end?")
        if not (intent and part.meant) or intent.kind in ("keep", "nod", "undo"):
            continue
        asked |= intent.ordered and intent.kind != "vague"
        others = [group for group in part.clause.mentions[1:] if group[0].label != CLAIM]
        if has(_EXCEPTIONS, text) or (
            others and intent.kind != "side" and not has("repeats|restates|duplicate", text)
        ):
            raise Unclear('Which argument should change, and how? Say, for example, "lower A1 to 0.3".')


def _counts(index: int, parts: list[_Part]) -> bool:
    """Whether a clause asks for an edit of its own, and is not a reason or a concession."""
    part, later = parts[index], parts[index + 1 :]
    assert part.intent
    if not part.meant:
        return False
    if part.intent.ordered or part.intent.kind == "keep":
        return True
    if any(p.clause.mood == "reported" and has(ORDER, p.clause.text) for p in parts[:index]):
        return False
    orders = [p for p in parts if p.meant and p.intent and p.intent.ordered and p.intent.kind != "vague"]
    if orders and (part.echoed or not part.mentions or part.clause.joint in _REASONS):
        return False
    if part.intent.kind == "undo":
        return not any(p.mentions for p in parts)
    conceded = part.intent.direction > 0 and any(p.clause.joint == "but" for p in later[:1])
    return not conceded and part.clause.joint not in ("although", "though")


def _subjects(index: int, parts: list[_Part], targets: Targets) -> list[Mention]:
    part = parts[index]
    assert part.intent
    if part.mentions:
        return part.mentions + _listed_beside(index, parts)
    text, own = without_lead_in(part.clause.text), _own_words(part.clause.text)
    later = [p for p in parts[index + 1 :] if part.intent.ordered or not p.echoed]
    nearest = [p for p in [*reversed(parts[:index]), *later] if p.mentions]
    if has(_PRONOUN, text) or not own or (len(text.split()) < 3 and not part.intent.ordered):
        if nearest:
            return (next((p for p in nearest if not p.echoed), nearest[0])).mentions
        if part.intent.ordered and part.intent.kind != "keep":
            raise which(targets.v.arguments[1:])
        return []
    of_a_score = (
        part.intent.ordered or (has(r"\b(?:over|under)(?:rat|valu|weight|estimat)", text) and not nearest)
    )
    if of_a_score and part.intent.kind not in ("keep", "vague") and has(r"\b(?:the|that)\b", text):
        if has(r"\b(?:verdict|result|outcome|conclusion|everything|all|rest)\b", text):
            raise which(targets.v.arguments[1:])
        return [Mention(topic=own)]
    if part.intent.ordered and part.intent.kind != "keep" and nearest:
        raise which(targets.v.arguments[1:])
    return []


def _listed_beside(index: int, parts: list[_Part]) -> list[Mention]:
    """The "and the survey" of "drop the point about cost and the survey"."""
    listed = []
    for part in parts[index + 1 :]:
        short = part.bare or (part.echoed and re.fullmatch(r"the \w+(?: \w+)?|X too", part.clause.text))
        if part.intent or not (
            short
            or has(r"^(?:(?:the )?same (?:goes )?(?:for|with)|so is) X|^X (?:too|as well)$", part.clause.text)
        ):
            break
        if part.clause.joint in ("and", "plus") or not short:
            listed += part.mentions
    return listed


def _resolved(
    mention: Mention, parts: list[_Part], targets: Targets, hint: str, named: list[str]
) -> list[str]:
    answer = parts[-1]
    if (
        answer.bare
        and answer.clause.joint in ("", ":")
        and answer.mentions
        and mention not in answer.mentions
    ):
        mention = answer.mentions[0]  # "Drop the attack. A2."
    return targets.of(mention, hint=hint, named=named)


def _check_side(part: _Part, labels: list[str], targets: Targets) -> None:
    """An argument can change its side, but not its parent."""
    objects = [m for group in part.clause.mentions for m in group if m not in part.mentions]
    parents = {label for mention in objects for label in targets.of(mention)}
    for label in labels:
        if parents - {parent := targets.v[label].parent}:
            raise Unclear(
                f"{label} is about {parent}, and cannot be moved. Should it be removed, or change sides?"
            )


def _undoing(part: _Part, targets: Targets) -> list[Wish]:
    assert part.intent
    undone = {edit.undoes for edit in targets.v.edits}
    standing = [edit for edit in targets.v.edits if edit.op != "undo" and edit.id not in undone]
    text = part.clause.text
    counted = re.search(
        rf"(?:last|previous|back|undo) ({NUMBER}|two|three)|\b(twice|both)|\b(all|everything)\b", text
    )
    times = 1
    if counted:
        word = counted[1] or "two"
        times = len(standing) if counted[3] else int(word) if word.isdigit() else 3 if word == "three" else 2
    if standing and part.mentions and not part.echoed:
        latest = [*standing[-1].before, *standing[-1].after]
        label, topic = part.mentions[0].label, part.mentions[0].topic
        if (label or topic) and not any(
            node.id.lower() == label or any(word in node.text.lower() for word in content_words(topic))
            for node in latest
        ):
            raise Unclear("Undo takes back the latest edit, which was about another argument. Undo that one?")
    return [Wish(replace(part.intent, ordered=True), None)] * max(1, min(times, len(standing) + 1))
