"""Run the review graph inside a tool call, so that the caller's graph pauses and resumes it.

Calls in one `ToolNode` share a task. LangGraph numbers their subgraphs in order of arrival, and gives a bare
resume value to whichever asks first, so claims would swap verdicts and answers. Preventing that takes three
private keys of the run's config. tests/tools/test_review.py fails if they change.
"""

import hashlib
import threading
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver

from argllm_graph.errors import ArgLLMError
from argllm_graph.tools.calls import Verify
from argllm_graph.verification import Verification

CHECKPOINTER, SCRATCHPAD, RESUME_MAP = "__pregel_checkpointer", "__pregel_scratchpad", "__pregel_resume_map"

_running: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
_starting = threading.Lock()


class CannotPauseError(ArgLLMError):
    """Review was asked for where nothing could resume it. The developer has to hear this, not the agent."""


def reviewed(
    graph: Runnable[Any, Any], call: Verify, call_id: str | None, config: RunnableConfig
) -> Verification:
    run = config.get("configurable", {})
    if not isinstance(run.get(CHECKPOINTER), BaseCheckpointSaver):
        raise CannotPauseError(
            "review=True pauses for a person, and nothing here could resume it. Run the tool in an agent or "
            "graph that has a checkpointer, such as checkpointer=InMemorySaver(), or leave out review."
        )
    digest = hashlib.sha256(ascii((call_id, call)).encode()).hexdigest()[:32]
    namespace = f"{run['checkpoint_ns']}|review:{digest}"
    # An async ToolNode pauses at its first interrupt and leaves the other calls running, so a resume waits.
    with _starting:
        turn = _running.setdefault(namespace, threading.Lock())
    with turn:
        scratchpad = replace(run[SCRATCHPAD], subgraph_counter=lambda: 0)
        if scratchpad.get_null_resume(False) is not None and not _is_being_answered(run, namespace):
            scratchpad = replace(scratchpad, get_null_resume=lambda consume=False: None)
        own = config.copy()
        own["configurable"] = run | {"checkpoint_ns": namespace, SCRATCHPAD: scratchpad}
        output = graph.invoke(
            {"claim": call.claim, "context": call.context, "evidence": call.passages()}, own
        )
    return Verification.load(output["verification"])


def _is_being_answered(run: dict[str, Any], namespace: str) -> bool:
    """Whether a resume value that names no interrupt is for this review: it was the one on show."""
    if run.get(RESUME_MAP):
        return False
    caller = run["checkpoint_ns"].rpartition("|")[0]
    shown = _interrupts(run, caller, run.get("checkpoint_map", {}).get(caller))
    return bool(shown & _interrupts(run, namespace, None))


def _interrupts(run: dict[str, Any], namespace: str, checkpoint_id: str | None) -> set[str]:
    where = {"thread_id": str(run["thread_id"]), "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}
    saved = run[CHECKPOINTER].get_tuple({"configurable": where})
    writes = saved.pending_writes if saved else []
    return {pause.id for _, channel, pauses in writes if channel == "__interrupt__" for pause in pauses}
