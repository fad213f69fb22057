"""Read clauses together: what "it" stands for, which clauses are only reasons, and what is a muddle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from argllm_graph.objections.amounts import NUMBER, in_digits
from argllm_graph.objections.intents import ORDER, Intent
from argllm_graph.objections.mentions import Mention
from argllm_graph.objections.phrases import any_of, content_words, has, without_lead_in
from argllm_graph.objections.reading import Unclear
from argllm_graph.objections.remarks import DEFINITE, PRONOUN, Remark, own_words
from argllm_graph.objections.targets import Targets, which
from argllm_graph.verification import CLAIM, Verification

_REASONS = ("because", "since", "as", "given that")
_SECOND_THOUGHTS = any_of("""
    i meant?, no wait, wait no, on second thoughts?, just kidding, scratch that, or rather
""")
_EXCEPTIONS = any_of("except, apart from, other than, (?:all|everything) but, respectively")
_THE_WHOLE = any_of("verdict, result, outcome, conclusion, answer, analysis, everything, all, rest")
_LIKEWISE = r"^(?:(?:the )?same (?:goes )?(?:for|with)|so is) X|^X (?:too|as well)$"


@dataclass(frozen=True)
class Wish:
    intent: Intent
    target: str | None
    """None for an undo, and for a "don't" that names nothing."""


def wishes_in(remarks: Sequence[Remark], targets: Targets) -> list[Wish]:
    _refuse_muddles(remarks)
    hint = " ".join(own_words(remark.clause.text) for remark in remarks)
    found: list[Wish] = []
    for index, remark in enumerate(remarks):
        before, after = remarks[:index], remarks[index + 1 :]
        if not (intent := remark.intent) or not _counts(remark, intent, before, after):
            continue
        if intent.kind == "undo":
            again = not any(wish.intent.kind == "undo" for wish in found) or "again" in remark.clause.text
            found += [Wish(intent, None)] * (_undos(remark, targets.v) if again else 0)
            continue
        if intent.amount and intent.amount.kind == "by" and not intent.direction and found:
            intent = replace(intent, direction=found[-1].intent.direction)  # "Lower X by 0.1 and Y by 0.2."
        mentions = _subjects(remark, intent, before, after, targets)
        if not intent.ordered and any(mention == Mention(plural=True) for mention in mentions):
            raise which(targets.v.arguments[1:])  # A grumble about "these arguments" rescores none of them.
        named = [wish.target for wish in found if wish.target]
        labels = [label for mention in mentions for label in targets.of(mention, hint=hint, named=named)]
        if intent.kind == "side":
            _refuse_a_move(remark, labels, targets)
        found += [Wish(intent, label) for label in labels]
        if not mentions and intent.kind == "keep":
            found.append(Wish(intent, None))
    return found


def _refuse_muddles(remarks: Sequence[Remark]) -> None:
    asked = False
    for remark in remarks:
        text, kind = remark.clause.text, remark.intent and remark.intent.kind
        if asked and (has(_SECOND_THOUGHTS, text) or kind == "undo"):
            raise Unclear("You changed your mind along the way. What should change, in the end?")
        if remark.meant and kind is None and has(rf"(?:{ORDER}) X", text) and len(remarks) > 1:
            raise Unclear("I followed only part of that. Could you say one change at a time?")
        if not remark.meant or kind in (None, "keep", "nod", "undo"):
            continue
        asked |= remark.orders
        compares = sum(group[0].label != CLAIM for group in remark.clause.mentions) > 1
        if has(_EXCEPTIONS, text) or (compares and kind != "side" and not has("repeats|restates|dupl", text)):
            raise Unclear('Which argument should change, and how? Say, for example, "lower A1 to 0.3".')


def _counts(remark: Remark, intent: Intent, before: Sequence[Remark], after: Sequence[Remark]) -> bool:
    """Whether a clause asks for an edit of its own, and is not a reason or a concession."""
    if not remark.meant or intent.ordered or intent.kind == "keep":
        return remark.meant
    if any(other.clause.mood == "reported" and has(ORDER, other.clause.text) for other in before):
        return False
    others = [*before, *after]
    in_passing = remark.echoed or not remark.mentions or remark.clause.joint in _REASONS
    if in_passing and any(other.orders for other in others):
        return False
    if intent.kind == "undo":
        return not any(other.mentions for other in others)
    conceded = intent.direction > 0 and any(other.clause.joint == "but" for other in after[:1])
    return not conceded and remark.clause.joint not in ("although", "though")


def _subjects(
    remark: Remark, intent: Intent, before: Sequence[Remark], after: Sequence[Remark], targets: Targets
) -> list[Mention]:
    if remark.mentions:
        answer = after[0] if len(after) == 1 and after[0].bare and not after[0].clause.joint else None
        return answer.mentions if answer else remark.mentions + _listed_next(after)  # "Drop the attack. A2."
    text, own = without_lead_in(remark.clause.text), own_words(remark.clause.text)
    nearest = [other for other in reversed(before) if other.mentions]
    nearest += [other for other in after if other.mentions and (intent.ordered or not other.echoed)]
    demands = intent.ordered and intent.kind != "keep"
    opens_with_a_score = has(rf"^{NUMBER} ", text)
    if has(PRONOUN, text) or not own or opens_with_a_score or (len(text.split()) < 3 and not intent.ordered):
        if nearest and has(r"\b(?:both|them|they)\b", text):
            return [mention for other in reversed(nearest) for mention in other.mentions]
        if nearest:
            return next((other for other in nearest if not other.echoed), nearest[0]).mentions
        said = next(filter(None, (own_words(other.clause.text) for other in before if other.meant)), "")
        if demands and said and (meant := targets.perhaps_about(said)):
            return meant  # "Access matters more than that. Raise that point."
    elif not has(_THE_WHOLE, text) and intent.kind != "vague":
        if demands and (has(DEFINITE, text) or (len(own.split()) < 3 and not nearest)):
            return [Mention(topic=own)]
        if intent.kind in ("score", "remove") and has(DEFINITE, text) and not nearest:
            return targets.perhaps_about(own)
        demands &= bool(nearest)  # Else it may be a claim, as "lower taxes increase growth" is.
    if demands:
        raise which(targets.v.arguments[1:])
    return []


def _listed_next(after: Sequence[Remark]) -> list[Mention]:
    """The "and the survey" of "drop the point about cost and the survey"."""
    listed = []
    for other in after:
        short = other.bare or (other.echoed and has(r"^the \w+(?: \w+)?$", other.clause.text))
        joined = short and other.clause.joint in ("and", "plus")
        if other.intent or not (joined or has(_LIKEWISE, other.clause.text)):
            break
        listed += other.mentions
    return listed


def _refuse_a_move(remark: Remark, labels: list[str], targets: Targets) -> None:
    objects = [m for group in remark.clause.mentions for m in group if m not in remark.mentions]
    parents = {label for mention in objects for label in targets.of(mention)}
    for label in labels:
        if parents - {parent := targets.v[label].parent}:
            raise Unclear(f"{label} is about {parent} and cannot be moved. Should it go, or change sides?")


def _undos(remark: Remark, v: Verification) -> int:
    undone = {edit.undoes for edit in v.edits}
    standing = [edit for edit in v.edits if edit.op != "undo" and edit.id not in undone]
    if standing and remark.mentions and not remark.echoed:
        touched = " ".join(f"{n.id} {n.text}" for n in (*standing[-1].before, *standing[-1].after)).lower()
        named = remark.mentions[0]
        clues = [named.label.lower()] if named.label else content_words(named.topic)
        if clues and not set(clues) & set(re.findall(r"\w+(?:\.\w+)*", touched)):
            raise Unclear('The latest edit was about another argument. Say "undo" to take that one back.')
    text = in_digits(remark.clause.text.replace("twice", "2 times").replace("both", "last 2"))
    if has(r"\b(?:all|everything)\b", text):
        return max(1, len(standing))
    counted = re.search(r"\b(?:last|previous|back|undo) ([1-9]\d?)\b(?!\.)|\b([1-9]\d?) times", text)
    return int(counted[1] or counted[2]) if counted else 1
