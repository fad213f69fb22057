"""The plain sentences that every interface uses for verdicts, arguments and edits."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from argllm_graph.verification.arguments import CLAIM, Argument, Node, Precedent
from argllm_graph.verification.edits import (
    Add,
    Edit,
    Expand,
    Remove,
    Reword,
    SetRelation,
    SetScore,
    StoredEdit,
)
from argllm_graph.verification.fields import thresholds, verdict_of

if TYPE_CHECKING:
    from argllm_graph.verification.fields import Settings
    from argllm_graph.verification.record import Verification

# Indenting further than this would leave no room for the text.
DEEPEST_INDENT = 12

ACTORS = {"person": "a person", "agent": "an agent"}
VERBS = {"support": "supports", "attack": "attacks"}
NOUNS = {"support": "a support for", "attack": "an attack on"}
_DROPPED = {
    "declined": "declined by the model",
    "repeat": "repeated",
    "surplus": "on a side that had its argument",
    "irrelevant": "irrelevant",
    "unfinished": "unfinished",
}
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")


def one_line(text: str, most: int | None = None) -> str:
    """`text` without line breaks, escapes, direction overrides or lone surrogates, cut with … at `most`."""
    line = _CONTROLS.sub(" ", _COLOURS.sub("", text)).strip()
    return line if most is None or len(line) <= most else line[: most - 1].rstrip() + "…"


def listed(items: Sequence[str], most: int = 8) -> str:
    """
    >>> listed(["C", "S1", "A1"]), listed(["C", "S1", "A1", "A2"], most=2)
    ('C, S1 and A1', 'C, S1 and 2 more')
    """
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name(label: str | None) -> str:
    return "the claim" if label == CLAIM else str(label)


def who(actor: str, author: str | None) -> str:
    return ACTORS[actor] + (f" ({one_line(author)})" if author else "")


def when(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"


def claim_strength(strength: float, settings: Settings) -> str:
    """Two decimals, or more where rounding would contradict the verdict: 0.603 is true, and 0.60 is not."""
    verdict = verdict_of(strength, settings)
    digits = next((n for n in range(2, 13) if verdict_of(round(strength, n), settings) == verdict), 13)
    return f"{strength:.{digits}f}"


def grounds(v: Verification) -> str:
    """How the strength gives the verdict."""
    low, high = (
        f"{bound:.2f}" if round(bound, 2) == round(bound, 9) else f"{bound:g}"
        for bound in thresholds(v.settings)
    )
    strength = f"strength {claim_strength(v.strength, v.settings)}"
    if v.verdict == "true":
        return f"{strength}, above {high}"
    if v.verdict == "false":
        return f"{strength}, {'not above' if v.settings.two_way else 'below'} {low}"
    if v.reason == "conflict":
        return f"{strength}, between {low} and {high}: strong arguments conflict"
    why = "there are no arguments" if len(v.arguments) == 1 else "the case is too weak either way"
    return f"{strength}, between {low} and {high}: {why}"


def headline(v: Verification) -> str:
    return f"{v.verdict.upper()} ({grounds(v)})"


def remarks(argument: Node) -> list[str]:
    """What a reader should know about where an argument came from."""
    found = []
    if argument.origin in ACTORS:
        found.append(f"by {ACTORS[argument.origin]}")
    if argument.origin == "precedent":
        found.append("carried over")
    elif (earlier := argument.precedent) and not argument.base_score:
        found.append(
            f"set aside, as {one_line(earlier.author or ACTORS['person'])} decided against it in {earlier.id}"
        )
    if argument.edited_by:
        found.append(f"edited by {ACTORS[argument.edited_by]}")
    elif argument.origin == "neutral":
        found.append("neutral start")
    elif argument.asked_for not in (None, argument.relation):
        found.append(f"written to {argument.asked_for}, but takes the other side")
    if argument.truncated:
        found.append("cut off")
    return found


def with_depths(v: Verification) -> Iterator[tuple[int, Argument]]:
    depths: dict[str | None, int] = {None: -1}
    for argument in v.arguments:
        depths[argument.id] = depths[argument.parent] + 1
        yield depths[argument.id], argument


def text_of(v: Verification, argument: Argument) -> str:
    return argument.text if argument.parent else v.claim


def strength_of(v: Verification, argument: Argument) -> str:
    return f"{argument.strength:.2f}" if argument.parent else claim_strength(v.strength, v.settings)


def facts(v: Verification, argument: Argument) -> list[str]:
    """The argument's role, then its scores and remarks."""
    role = f"{VERBS[argument.relation]} {argument.parent}" if argument.relation else "claim"
    scores = [f"base score {argument.base_score:.2f}", f"strength {strength_of(v, argument)}"]
    return [role, *scores, *remarks(argument)]


def citation(argument: Argument) -> str:
    """Each source's place, with its words unless the argument already has those words."""
    if argument.source is None:
        return ""
    text, sources = one_line(argument.text), (argument.source, *argument.source.also)
    quoted = ((one_line(source.place), one_line(source.quote)) for source in sources)
    return "From " + "; and ".join(
        place + ("" if quote in text else f': "{quote}"') for place, quote in quoted
    )


def unread(settings: Settings) -> list[str]:
    """What of the evidence had no part in the verdict."""
    ranked = f"Ranked too low to be read: {counted(settings.unread_passages, 'passage')}."
    files = [f"Not read: {one_line(problem)}" for problem in settings.unread_files]
    return [*files, ranked] if settings.unread_passages else files


def finding(earlier: Precedent) -> str:
    person = one_line(earlier.author or "A person")
    where = f"on {earlier.time[:10]}, in verification {earlier.id}"
    if earlier.fell_short:
        return f'{person} argued about "{one_line(earlier.claim)}" {where}, which stayed {earlier.verdict}.'
    return f'{person} corrected "{one_line(earlier.claim)}" to {earlier.verdict} {where}.'


def planted(v: Verification) -> list[str]:
    return [
        f'Not obeyed, as it speaks to the checker: "{one_line(d.text)}" ({one_line(d.source.place)})'
        for d in v.dropped
        if d.reason == "instruction" and d.text and d.source
    ]


def not_drawn_on(earlier: Precedent) -> str:
    return f"Not drawn on, as it may not apply here: {finding(earlier)}"


def notes(v: Verification) -> list[str]:
    """All that had no part in the verdict, and that a reader should know of."""
    return [*planted(v), *filter(None, [left_out(v)]), *unread(v.settings), *map(not_drawn_on, v.related)]


def outline(v: Verification, most_text: int | None = None) -> list[str]:
    """One indented line for the claim and for each argument."""
    lines = []
    for depth, a in with_depths(v):
        about = facts(v, a) + ([f"from {one_line(a.source.name, most_text)}"] if a.source else [])
        text = one_line(text_of(v, a), most_text)
        lines.append(f"{'  ' * min(depth, DEEPEST_INDENT)}{a.id} ({', '.join(about)}): {text}")
    return lines


def provenance(v: Verification) -> str:
    parts = [f"id {v.id}", v.revision and f"revision {v.revision}", v.settings.semantics, v.settings.model]
    return one_line(", ".join(part for part in parts if part))


def left_out(v: Verification) -> str | None:
    counts = Counter(dropped.reason for dropped in v.dropped if dropped.reason in _DROPPED)
    parts = [f"{number} {_DROPPED[reason]}" for reason, number in counts.items()]
    return f"Left out: {listed(parts)}." if parts else None


def rescoring(label: str, old: float, new: float) -> str:
    target = "the claim's own base score" if label == CLAIM else label
    return f"{target} from {old:.2f} to {new:.2f}"


def request(edit: Edit) -> str:
    """An edit that has not been made yet, as an order: "set A1 to 0.30"."""
    match edit:
        case SetScore():
            return f"set {name(edit.target)} to {edit.score:.2f}"
        case Add():
            score = "for the model to score" if edit.score is None else f"scored {edit.score:.2f}"
            return f'add "{one_line(edit.text)}" as {NOUNS[edit.relation]} {name(edit.parent)}, {score}'
        case Remove():
            return f"remove {edit.target}"
        case Reword():
            return f'reword {edit.target} to "{one_line(edit.text)}"'
        case SetRelation():
            return f"make {edit.target} {edit.relation} its parent"
        case Expand():
            return f"have the model argue about {name(edit.target)}"
    return "undo the latest edit"


def history(v: Verification, since: int = 0, most_text: int | None = None) -> list[str]:
    """A sentence for each edit after revision `since`, with who made it and any text that it took out."""
    revisions = {edit.id: number for number, edit in enumerate(v.edits, start=1)}
    sentences = []
    for edit in v.edits[since:]:
        deed = _deed(edit, most_text)
        if number := revisions.get(edit.undoes or ""):
            deed = f"undid edit {number}, which {_deed(v.edits[number - 1], most_text)}"
        reason = f' Reason: "{one_line(edit.reason)}"' if edit.reason else ""
        stop = "" if deed.endswith('"') else "."
        sentences.append(f"A{who(edit.actor, edit.author)[1:]} {deed}{stop}{reason}")
    return sentences


def sign_offs(v: Verification) -> list[str]:
    """A sentence for each approval or rejection. The last one counts, unless it is out of date."""
    sentences = []
    for s in v.sign_offs:
        signer = one_line(s.author or ACTORS["person"])
        sentence = f"{s.decision.capitalize()} by {signer} at revision {s.revision}, {when(s.time)}."
        if unseen := v.revision - s.revision + s.missed:
            sentence += f" That is out of date: it does not cover {counted(unseen, 'other edit')}."
        sentences.append(sentence + (f' Reason: "{one_line(s.reason)}"' if s.reason else ""))
    return sentences


def _deed(edit: StoredEdit, most_text: int | None) -> str:
    """Told from what the edit took out and put in, so that it cannot say one thing and do another."""

    def quoted(node: Node) -> str:
        return f'"{one_line(node.text, most_text)}"'

    match edit.op, edit.before, edit.after:
        case "set_score", [old], [new] if old.base_score == new.base_score:
            return f"kept {name(new.id)} at {new.base_score:.2f}"
        case "set_score", [old], [new]:
            verb = "raised" if new.base_score > old.base_score else "lowered"
            return f"{verb} {rescoring(new.id, old.base_score, new.base_score)}"
        case "reword", [old], [new]:
            return f"reworded {new.id} from {quoted(old)} to {quoted(new)}"
        case "set_relation", [_], [new]:
            return f"made {new.id} {new.relation} {name(new.parent)}"
        case "remove", [top, *below], []:
            under = f" and {counted(len(below), 'argument')} under it" if below else ""
            texts = [quoted(top), *(f"{node.id} {quoted(node)}" for node in below if most_text is None)]
            return f"removed {top.id}{under}: {', '.join(texts)}"
        case "add", [], [Node(relation=str(relation)) as new]:
            scorer = "scored" if edit.score is not None else "that the model scored"
            role = f"{NOUNS[relation]} {name(new.parent)} {scorer} {new.base_score:.2f}"
            return f"added {new.id}, {role}: {quoted(new)}"
        case "expand", [], added:
            result = listed([node.id for node in added]) or "nothing"
            return f"had the model argue about {name(edit.target)}, adding {result}"
    return f"changed {listed(sorted({node.id for node in (*edit.before, *edit.after)})) or 'nothing'}"
