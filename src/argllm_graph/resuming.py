"""An answer to a review is taken, or its sender is told.

Left alone, LangGraph lets two resumes of one pause fork the thread and both report success, and it drops an
answer that comes when nothing is asked.
"""

import hashlib
import re
import time
import uuid
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from functools import partial
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.config import get_config
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Command, StateSnapshot

from argllm_graph.errors import ArgLLMError
from argllm_graph.threads import check_cancelled

ABANDONED_SECONDS = 300
"""A process that died with an answer in hand holds up other answers for this long."""

_INTERRUPT_ID = re.compile(r"[0-9a-f]{32}")
_WRITES = ("answer", "given up")
G = TypeVar("G", bound=CompiledStateGraph[Any, Any, Any, Any])


class LateAnswerError(ArgLLMError):
    """Someone else answered first. Nothing of this answer was stored."""


def checkpointer_in(config: RunnableConfig) -> BaseCheckpointSaver[Any] | None:
    """The one that a node runs under, which may belong to a graph around ours."""
    values = config.get("configurable", {}).values()
    return next((value for value in values if isinstance(value, BaseCheckpointSaver)), None)


@contextmanager
def taking_turn(answer: object) -> Iterator[None]:
    """Enter this as `interrupt` returns. Of different answers to one pause, only the first passes.

    One that is cancelled or fails has changed nothing, so it makes way for the next.
    """
    make_way = _take_turn(answer)
    try:
        yield
        check_cancelled()
    except BaseException:
        make_way()
        raise


def _take_turn(answer: object) -> Callable[[], None]:
    """A checkpointer keeps the first write that is made under a task's id, which makes it a lock."""
    config, info = get_config(), get_runtime().execution_info
    if not (saver := checkpointer_in(config)) or info is None:
        return lambda: None
    pause: RunnableConfig = {
        "configurable": {
            "thread_id": info.thread_id,
            "checkpoint_ns": info.checkpoint_ns.rpartition("|")[0],
            "checkpoint_id": info.checkpoint_id,
        }
    }
    mine = hashlib.sha256(ascii(answer).encode()).hexdigest()
    turn = 0
    while True:
        task, given_up = (str(uuid.uuid5(uuid.NAMESPACE_OID, f"argllm {what} {turn}")) for what in _WRITES)
        try:
            saver.put_writes(pause, [("argllm:answer", [mine, time.time()])], task)
            saved = saver.get_tuple(pause)
        except NotImplementedError:
            return lambda: None  # A server's checkpointer may be async only. It runs one resume at a time.
        writes = {id: value for id, _, value in (saved and saved.pending_writes) or []}
        first, since = writes.get(task, (mine, 0))
        if given_up not in writes:
            if first == mine:
                return partial(saver.put_writes, pause, [("argllm:answer", None)], given_up)
            if time.time() - since < ABANDONED_SECONDS:
                raise _came_second()
        turn += 1


def guarded(graph: G) -> G:
    graph.__class__ = GuardedGraph  # type: ignore[assignment]  # `compile` cannot be given a class to make.
    return graph


class GuardedGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """It refuses an answer that nothing waits for, and checkpoints a resume once, at its end.

    Every checkpoint holds the whole record. One for each step would also show a second answer a thread that
    is half-way through the first.
    """

    def stream(self, input: Any, config: RunnableConfig | None = None, **how: Any) -> Iterator[Any]:
        if _answers(input) and config:
            _refuse_if_late(input.resume, self.get_state(config))
            how["durability"] = how.get("durability") or "exit"
        yield from super().stream(input, config, **how)

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **how: Any
    ) -> AsyncIterator[Any]:
        if _answers(input) and config:
            _refuse_if_late(input.resume, await self.aget_state(config))
            how["durability"] = how.get("durability") or "exit"
        async with aclosing(super().astream(input, config, **how)) as parts:  # type: ignore[type-var]
            async for part in parts:
                yield part


def _answers(input: object) -> bool:
    return isinstance(input, Command) and input.resume is not None


def _refuse_if_late(answer: object, thread: StateSnapshot) -> None:
    if not thread.next:
        raise LateAnswerError(
            "No review is waiting on this thread, so the answer changed nothing. "
            "To change a verification after its review, contest it."
        )
    if "review" not in thread.next:
        raise LateAnswerError(
            "This thread is busy, so the answer changed nothing. Wait for the review, "
            "or if its run was stopped, carry that on with invoke(None, config)."
        )
    if any(task.result is not None for task in thread.tasks):  # LangGraph would give the old answer again.
        raise LateAnswerError(
            "The review at this checkpoint was answered already, so this answer changed nothing. "
            "To fork from there, run that checkpoint with no input, then answer."
        )
    by_id = isinstance(answer, Mapping) and answer and all(_INTERRUPT_ID.fullmatch(str(id)) for id in answer)
    if by_id and not any(pause.id in answer for pause in thread.interrupts):  # type: ignore[operator]
        raise _came_second()


def _came_second() -> LateAnswerError:
    return LateAnswerError(
        "Another answer to this review came first, so this one changed nothing. "
        "Look at the review as it stands now, and answer again."
    )
