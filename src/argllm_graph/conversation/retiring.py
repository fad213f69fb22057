"""The commands that retire and restore a source. They are about the ledger, and about no one verdict."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from argllm_graph.verification import Source, StoredEdit, Verification, words

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

HELP = (
    '"retire" and a document\'s name leaves it out of all later claims. "restore" and its name undoes that.'
)
_MOST_LISTED = 5
_COMMAND = re.compile(
    r'/?(?P<deed>retire|restore)(?: "?(?P<source>[^"\n]{1,500}?)"?(?:\.|: +(?P<reason>.+))?)?',
    re.IGNORECASE | re.DOTALL,
)


def carry_out(said: str, v: Verification | None, ledger: "Ledger", author: str | None) -> list[str]:
    """The reply, or nothing if no known source is named: "Retire early to live longer" is a claim."""
    if not (command := _COMMAND.fullmatch(said)):
        return []
    from argllm_graph.ledger.sources import is_named

    source, reason = command["source"], command["reason"]
    if source is None:
        return [*map(str, ledger.retired())] or ["No source is retired.", HELP]
    if command["deed"].lower() == "restore":
        is_retired = any(is_named(retirement.source, source, None) for retirement in ledger.retired())
        return [str(ledger.restore(source, author=author, reason=reason))] if is_retired else []

    def cited(sources: Iterable[Source | None]) -> bool:
        return any(
            is_named(source, s.name, s.title) for one in filter(None, sources) for s in (one, *one.also)
        )

    resting = ledger.list(_MOST_LISTED + 1, source=source)
    ever = [*v.arguments, *(node for edit in v.edits for node in edit.before)] if v else []
    if not (resting or cited(node.source for node in ever)):
        return []
    lines = [f"{ledger.retire(source, author=author, reason=reason)} Later claims leave it out."]
    if resting:
        lines.append("These verdicts rest on it, and stay as they are:")
        lines += [f"{line.id[:6]} ({line.verdict}): {line.claim}" for line in resting[:_MOST_LISTED]]
        lines += [f'For the rest: argllm list --all --source "{source}"'] * (len(resting) > _MOST_LISTED)
    if v and (here := [a.id for a in v.arguments if a.strength and cited([a.source])]):
        lines.append(f'To take it out of this one, say "remove {words.listed(here, most=len(here))}".')
    return [*map(words.one_line, lines)]


def offers(made: Iterable[StoredEdit]) -> list[str]:
    """For each document whose quote these edits took out, how to be rid of it altogether."""
    gone = (e.before[0] for e in made if e.op == "remove" or (e.op, e.score) == ("set_score", 0))
    # A text without a file name or a title is called by its place, such as "passage 1".
    names = (s.name if "." in s.name else s.title for node in gone if (s := node.source))
    return [
        words.one_line(f'If that document no longer applies to any claim, say "retire {name}".')
        for name in dict.fromkeys(filter(None, names))
    ]
