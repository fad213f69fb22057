"""Continuous batching: every request in flight, from any thread, advances in the same forward passes."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from argllm_graph.models.local.engines import Engine
from argllm_graph.models.local.slots import Row, distinct_tokens
from argllm_graph.threads import check_cancelled

T = TypeVar("T")

# All torch work takes turns on one thread, since two at once fight over the same cores. It is no daemon,
# because Python aborts if it exits in the middle of a pass.
TORCH_THREAD = ThreadPoolExecutor(1, thread_name_prefix="argllm-torch")

DRAFT_SOURCE_TOKENS = 96
TEMPERATURE, TOP_P, TOP_K = 0.7, 0.95, 256


def results(futures: Sequence[Future[T]]) -> list[T]:
    """Wait for work on the torch thread. A cancel or Ctrl-C withdraws whatever its next pass would do."""
    try:
        while wait(futures, timeout=0.05).not_done:
            check_cancelled()
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


@dataclass(eq=False)
class Job:
    """A prompt, extended token by token until `finished` says so. `done` then holds the last logits."""

    prompt: Row
    finished: Callable[[list[int]], bool]
    sampler: torch.Generator | None = None
    banned: Sequence[int] = ()
    written: list[int] = field(default_factory=list)
    done: Future[Tensor] = field(default_factory=Future)

    def advance(self, logits: Tensor, likeliest: list[int], draft: list[int]) -> None:
        """Write the next token, and more for as long as the draft guessed them."""
        for i, (token, guess) in enumerate(zip(likeliest, [*draft, None], strict=True)):
            self.written.append(self._choice(logits[i], token))
            if self.finished(self.written):
                if self.done.set_running_or_notify_cancel():
                    self.done.set_result(logits[i].clone())
                return
            if self.written[-1] != guess:
                return

    def _choice(self, logits: Tensor, likeliest: int) -> int:
        if self.sampler is None and likeliest not in self.banned:
            return likeliest
        allowed = logits.cpu().float().clone()
        allowed[list(self.banned)] = -torch.inf
        return int(allowed.argmax()) if self.sampler is None else sample(allowed, self.sampler)

    def draft(self, length: int) -> list[int]:
        """What followed the last token in the end of the prompt: arguments often repeat the claim's words."""
        source: list[int] = self.prompt[-DRAFT_SOURCE_TOKENS:].tolist()
        for width in (2, 1) if self.written else ():
            tail = self.written[-width:]
            for end in range(len(source) - 1, width - 1, -1):
                if source[end - 1] == tail[-1] and source[end - width : end] == tail:
                    return source[end : end + min(length, 2 * width)]
        return []


def sample(logits: Tensor, generator: torch.Generator) -> int:
    probabilities, tokens = (logits / TEMPERATURE).softmax(-1).topk(min(TOP_K, len(logits)))
    nucleus = probabilities[probabilities.cumsum(-1) - probabilities < TOP_P]
    return int(tokens[torch.multinomial(nucleus, 1, generator=generator)])


class Decoder:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._jobs: list[Job] = []
        self._admitted: list[Job] = []
        self._changed = False
        self._lock = threading.Lock()

    def run(self, jobs: Sequence[Job]) -> list[Tensor]:
        check_cancelled()
        with self._lock:
            self._jobs += jobs
            self._changed = True
        TORCH_THREAD.submit(self._drain)
        return results([job.done for job in jobs])

    def _drain(self) -> None:
        while jobs := self._next_jobs():
            try:
                self._step(jobs)
            except Exception as error:
                for job in jobs:
                    if not job.done.done() and job.done.set_running_or_notify_cancel():
                        job.done.set_exception(error)

    def _next_jobs(self) -> list[Job]:
        """The oldest jobs, as many as fit one pass and half the cache."""
        with self._lock:
            waiting = [job for job in self._jobs if not job.done.done()]
            if not self._changed and len(waiting) == len(self._jobs):
                return self._admitted
            self._jobs, self._changed, sizes = waiting, False, self.engine.sizes
            jobs = waiting[: sizes.rows]
        prompts = [job.prompt for job in jobs]
        while prompts and distinct_tokens(prompts) > max(map(len, prompts)) + sizes.cached // 2:
            prompts.pop()
        self._admitted = jobs[: len(prompts)]
        return self._admitted

    def _step(self, jobs: list[Job]) -> None:
        room = self.engine.sizes.free // len(jobs) - 1
        drafts = [job.draft(room) if room > 0 else [] for job in jobs]
        rows = [
            np.concatenate([job.prompt, np.array(job.written + draft, np.int64)])
            for job, draft in zip(jobs, drafts, strict=True)
        ]
        logits = self.engine.logits(rows, [len(draft) + 1 for draft in drafts])
        # On an accelerator this is the only wait of the pass, and the logits stay there.
        likeliest = (
            (logits.numpy() if logits.is_cpu and logits.dtype == torch.float32 else logits)
            .argmax(-1)
            .tolist()
        )
        start = 0
        for job, draft in zip(jobs, drafts, strict=True):
            own = slice(start, start := start + len(draft) + 1)
            job.advance(logits[own], likeliest[own], draft)
