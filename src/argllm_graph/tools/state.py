"""The verifications of one conversation, as plain records in agent state and in tool artifacts."""

import builtins
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from langchain_core.messages import ToolMessage
from langgraph.prebuilt import ToolRuntime

from argllm_graph.errors import InputError, NotFoundError
from argllm_graph.state import Json
from argllm_graph.tools.calls import LISTED, Contest, Verify, index
from argllm_graph.verification import Verification, find_id

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

KEY = "verifications"
UNAPPLIED = "unapplied_edits"
_REMEMBERED_STEPS = 256


def merge_records(kept: Sequence[Json], new: Sequence[Json]) -> list[Json]:
    """The state's reducer. A record that is there already gains the edits it lacks, and loses none."""
    records = {record["id"]: record for record in kept}
    for record in new:
        earlier = records.get(record["id"])
        records[record["id"]] = record if earlier is None else _joined(earlier, record)
    return list(records.values())


def _joined(kept: Json, new: Json) -> Json:
    unapplied = list(kept.get(UNAPPLIED, []))
    seen = {edit["id"] for edit in kept["edits"] + unapplied}
    missing = [edit for edit in new["edits"] if edit["id"] not in seen]
    signed, newly_signed = kept.get("sign_offs", []), new.get("sign_offs", [])
    if not missing and all(sign_off in signed for sign_off in newly_signed):
        return kept
    if new["edits"] == kept["edits"] + missing and all(sign_off in newly_signed for sign_off in signed):
        return new | ({UNAPPLIED: unapplied} if unapplied else {})  # Replaying a long history is slow.
    v = Verification.load(kept)
    try:
        v = v.merge(Verification.load(new))
    except InputError:
        for edit in missing:
            try:
                v = v.rebase([edit])
            except InputError:
                # Such as a score for a removed argument. A reducer that raises ends the thread.
                unapplied.append(edit)
    return v.to_dict() | ({UNAPPLIED: unapplied} if unapplied else {})


def record_in(message: object) -> Json | None:
    """The record that a tool made or changed, if this message is the result of one."""
    ours = isinstance(message, ToolMessage) and message.name in (Verify.name, Contest.name)
    artifact = getattr(message, "artifact", None)
    return artifact if ours and isinstance(artifact, dict) and {"id", "edits"} <= artifact.keys() else None


@dataclass(frozen=True)
class _Heading:
    """Enough to list a record without replaying its edits."""

    id: str
    claim: str
    verdict: str


@dataclass
class _Draft:
    """One verification during one step."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    latest: Verification | None = None
    by_call: dict[Hashable, tuple[Verification, Verification]] = field(default_factory=dict)


class Steps:
    """Parallel calls all read the state as it was before their step. Here they see each other's edits.

    Without it two calls would both report adding A2, or one would report an edit to what the other removed.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: dict[Hashable, tuple[object, defaultdict[str, _Draft]]] = {}

    def draft(self, checkpoint_id: str | None, last_message: object, verification_id: str) -> _Draft:
        # A run that starts again from a checkpoint loads new message objects, so a fork inherits no draft.
        # The message is kept only so that its identity cannot be reused.
        with self._lock:
            step = (checkpoint_id, id(last_message))
            _, drafts = self._recent.setdefault(step, (last_message, defaultdict(_Draft)))
            if len(self._recent) > _REMEMBERED_STEPS:
                del self._recent[next(iter(self._recent))]
            return drafts[verification_id]


def state_of(runtime: ToolRuntime[Any, Any]) -> Mapping[str, Any]:
    state = {"messages": runtime.state} if isinstance(runtime.state, list) else runtime.state
    return state if isinstance(state, Mapping) else vars(state)


class Conversation:
    """What one tool call can see. Artifacts count too, for callers who keep the messages and nothing else."""

    def __init__(self, runtime: ToolRuntime[Any, Any], steps: Steps, ledger: "Ledger | None") -> None:
        state, self._ledger = state_of(runtime), ledger
        messages = state.get("messages") or [runtime.state]
        records = merge_records(state.get(KEY) or [], [*filter(None, map(record_in, messages))])
        self._records = {record["id"]: record for record in records}
        self._runtime, self._steps, self._last_message = runtime, steps, messages[-1]

    def get(self, id: str) -> Verification:
        known = self.list(LISTED + 1)
        way_out = f"It has:\n{index(known)}" if known else "It has none yet."
        v = Verification.load(self._records[find_id(id, self._records, "this conversation", way_out)])
        with suppress(NotFoundError):  # A person may have edited it in the ledger since.
            return v if self._ledger is None else self._ledger.get(v.id).merge(v)
        return v

    def list(self, limit: int) -> builtins.list[_Heading]:
        newest = [*reversed(self._records.values())][:limit]
        return [_Heading(record["id"], record["claim"], record["verdict"]) for record in newest]

    def update(
        self, id: str, change: Callable[[Verification], Verification]
    ) -> tuple[Verification, Verification]:
        stored, info = self.get(id), self._runtime.execution_info
        draft = self._steps.draft(info.checkpoint_id if info else None, self._last_message, stored.id)
        call = self._runtime.tool_call_id
        with draft.lock:
            if call not in draft.by_call:  # A retried node makes its calls again.
                before = draft.latest or stored
                draft.latest = change(before)
                if self._ledger is not None:
                    before, draft.latest = self._ledger.save_change(draft.latest)
                draft.by_call[call] = before, draft.latest
            return draft.by_call[call]

    def unapplied(self, id: str) -> builtins.list[Json]:
        return [*self._records[id].get(UNAPPLIED, [])]
