"""The commands that retire and restore a source. They are about the ledger, and about no one verdict."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from argllm_graph.errors import NotFoundError
from argllm_graph.ledger import Ledger
from argllm_graph.ledger.corrections import sources_of
from argllm_graph.ledger.sources import is_named
from argllm_graph.verification import StoredEdit, Verification, words

HELP = (
    '"retire" and a document\'s name leaves it out of all later claims. "restore" and its name undoes that.'
)
_MOST_LISTED = 5
_COMMAND = re.compile(r"/?(?P<deed>retire|restore)(?: (?P<rest>.{1,2000}))?", re.IGNORECASE | re.DOTALL)


def carry_out(said: str, v: Verification | None, ledger: Ledger, author: str | None) -> list[str]:
    """The reply, or nothing if no known source is named: "Retire early to live longer" is a claim."""
    if not (command := _COMMAND.fullmatch(said)):
        return []
    if command["rest"] is None:
        return [*map(str, ledger.retired())] or ["No source is retired.", HELP]
    act = _restore if command["deed"].lower() == "restore" else partial(_retire, v)
    replies = (act(ledger, source, author, reason) for source, reason in _readings(command["rest"]))
    return [*map(words.one_line, next(filter(None, replies), []))]


def _readings(rest: str) -> Iterator[tuple[str, str | None]]:
    """Each way to take it as a name and a reason, the longest name first. A title may hold a colon.

    >>> list(_readings("Policy: Returns.")), list(_readings('"A: B": Old.'))
    ([('Policy: Returns.', None), ('Policy: Returns', None), ('Policy', 'Returns.')], [('A: B', 'Old.')])
    """
    if quoted := re.fullmatch(r'"([^"]+)"(?:\.?|: +(.+))', rest, re.DOTALL):
        yield quoted[1], quoted[2]
        return
    yield from dict.fromkeys([(rest, None), (rest.removesuffix("."), None)])
    for colon in reversed([*islice(re.finditer(": +", rest), 3)]):
        yield rest[: colon.start()], rest[colon.end() :]


def _restore(ledger: Ledger, source: str, author: str | None, reason: str | None) -> list[str]:
    with suppress(NotFoundError):
        return [str(ledger.restore(source, author=author, reason=reason))]
    return []


def _retire(
    v: Verification | None, ledger: Ledger, source: str, author: str | None, reason: str | None
) -> list[str]:
    resting = ledger.list(_MOST_LISTED + 1, source=source)
    ever = sources_of([*v.arguments, *(node for edit in v.edits for node in edit.before)]) if v else []
    if not (resting or any(is_named(source, cited.name, cited.title) for cited in ever)):
        return []
    retirement = ledger.retire(source, author=author, reason=reason)
    lines = [f"{retirement} Later claims leave it out."]
    if resting:
        lines.append("These verdicts rest on it, and stay as they are:")
        lines += [f"{line.id[:6]} ({line.verdict}): {line.claim}" for line in resting[:_MOST_LISTED]]
        lines += ['"argllm list --source" gives the rest.'] * (len(resting) > _MOST_LISTED)
    if v and (here := retirement.cited_in(v)):
        lines.append(f'To take it out of this one, say "remove {words.listed(here, most=len(here))}".')
    return lines


def offers(made: Iterable[StoredEdit]) -> list[str]:
    """For each document whose quote these edits took out, how to be rid of it altogether."""
    gone = (e.before[0] for e in made if e.op == "remove" or (e.op, e.score) == ("set_score", 0))
    # A text without a file name or a title is called by its place, such as "passage 1".
    names = (s.name if "." in s.name else s.title for node in gone if (s := node.source))
    return [
        words.one_line(f'If that document no longer applies to any claim, say "retire {name}".')
        for name in dict.fromkeys(filter(None, names))
    ]
