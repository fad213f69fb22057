"""Carry out a call and word its result, for LangChain and MCP alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from argllm_graph.errors import InputError, NotFoundError
from argllm_graph.render import to_text
from argllm_graph.tools.calls import Contest, Explain
from argllm_graph.verification import Change, Explanation, Verification, compare, words
from argllm_graph.verifier import Verifier

LISTED = 20


class Heading(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def claim(self) -> str: ...
    @property
    def verdict(self) -> str: ...


class Records(Protocol):
    """Where earlier verifications are: a `Ledger` or a `Conversation`."""

    def get(self, id: str) -> Verification: ...
    def update(
        self, id: str, change: Callable[[Verification], Verification]
    ) -> tuple[Verification, Verification]: ...
    def list(self, limit: int) -> Sequence[Heading]: ...


@dataclass(frozen=True)
class Result:
    text: str
    verification: Verification
    explanation: Explanation | None = None
    change: Change | None = None


def verified(v: Verification, *, reviewed: bool = False) -> Result:
    lines = [_shown(v)]
    if reviewed and v.edits:
        lines.append("A person reviewed this, changed it and approved it. Do not verify it again.")
    elif reviewed:
        lines.append("A person reviewed this and approved it unchanged.")
    return Result("\n".join(lines), v)


def explain(call: Explain, records: Records) -> Result:
    known = [] if call.id else _newest(records)
    v = records.get(call.id or known[0].id)
    explanation = v.explain()
    lines = [_shown(v), explanation.what_mattered(), *map(str, explanation.flips)]
    if known[1:]:
        lines += ["Other verifications, the newest first:", index(known[1:])]
    return Result("\n".join(lines), v, explanation=explanation)


def contest(call: Contest, records: Records, verifier: Verifier, author: str | None) -> Result:
    known = [] if call.id else _newest(records)
    if known[1:]:
        # Nearly every verification has an A1, so a guess would quietly edit the wrong one.
        raise InputError(f"There are several verifications. Call again with the id of one:\n{index(known)}")
    id = call.id or known[0].id

    def edited(v: Verification) -> Verification:
        return verifier.contest(v, call.parsed(), actor="agent", author=author)

    if call.dry_run:
        v = records.get(id)
        change = compare(v, edited(v))
        supposed = "; ".join(map(words.request, call.parsed()))
        text = f"Nothing was changed: verification {v.id} is still {words.headline(v)}.\nIf you {supposed}:"
        return Result("\n".join([text, *_effects(change)]), v, change=change)
    before, after = records.update(id, edited)
    change = compare(before, after)
    owning_up = "An agent made this change, not a person and not the verifier. Tell the user so."
    return Result("\n".join([_shown(after), *_effects(change), owning_up]), after, change=change)


def index(known: Sequence[Heading]) -> str:
    lines = [f"- {v.id} ({v.verdict}): {words.one_line(v.claim, 120)}" for v in known[:LISTED]]
    return "\n".join(lines + ["- and older ones"] * (len(known) > LISTED))


def _newest(records: Records) -> Sequence[Heading]:
    if known := records.list(LISTED + 2):
        return known
    raise NotFoundError("Nothing has been verified yet. Call verify_claim first.")


def _shown(v: Verification) -> str:
    """A context can decide the verdict, so it is never out of sight."""
    return to_text(v) + (f"\nTaken as true: {words.one_line(v.context, 300)}" if v.context else "")


def _effects(change: Change) -> list[str]:
    return [change.summary, *change.why, *map(str, change.flips)]
