"""Continuous batching: every request in flight, from any thread, advances in the same forward passes."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

import torch
from torch import Tensor

from argllm_graph.models.local.engines import Engine
from argllm_graph.models.local.token_tree import distinct_tokens

# All torch work takes turns on one thread, since two at once fight over the same cores.
TORCH_THREAD = ThreadPoolExecutor(1, thread_name_prefix="argllm-torch")

ROWS_A_PASS = 16
UNSHARED_TOKENS = 1536
# A pass over a few tokens waits for memory, so checking a guess at the next ones is nearly free.
FREE_TOKENS = 8
DRAFT_SOURCE_TOKENS = 96
TEMPERATURE, TOP_P = 0.7, 0.95


@dataclass(eq=False)
class Job:
    """A prompt, extended token by token until `finished` says so. `done` then holds the last logits."""

    prompt: list[int]
    finished: Callable[[list[int]], bool]
    sampler: torch.Generator | None = None
    written: list[int] = field(default_factory=list)
    done: Future[Tensor] = field(default_factory=Future)

    def advance(self, logits: Tensor, draft: list[int]) -> None:
        """Write the next token, and more for as long as the draft guessed them."""
        for scores, guess in zip(logits, [*draft, None], strict=True):
            self.written.append(
                int(scores.argmax()) if self.sampler is None else sample(scores, self.sampler)
            )
            if self.finished(self.written):
                if self.done.set_running_or_notify_cancel():
                    self.done.set_result(scores)
                return
            if self.written[-1] != guess:
                return

    def draft(self, length: int) -> list[int]:
        """What followed the last token in the end of the prompt: arguments often repeat the claim."""
        source = self.prompt[-DRAFT_SOURCE_TOKENS:]
        for width in (2, 1) if self.written else ():
            tail = self.written[-width:]
            for end in range(len(source) - 1, width - 1, -1):
                if source[end - width : end] == tail:
                    return source[end : end + min(length, 2 * width)]
        return []


def sample(logits: Tensor, generator: torch.Generator) -> int:
    probabilities, tokens = (logits / TEMPERATURE).softmax(-1).sort(descending=True)
    nucleus = probabilities[probabilities.cumsum(-1) - probabilities < TOP_P]
    return int(tokens[torch.multinomial(nucleus, 1, generator=generator)])


class Decoder:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    def run(self, jobs: Sequence[Job]) -> list[Tensor]:
        try:
            with self._lock:
                self._jobs += jobs
            TORCH_THREAD.submit(self._drain)
            return [job.done.result() for job in jobs]
        finally:
            for job in jobs:
                job.done.cancel()

    def _drain(self) -> None:
        while jobs := self._next_jobs():
            try:
                self._step(jobs)
            except Exception as error:
                for job in jobs:
                    if not job.done.done() and job.done.set_running_or_notify_cancel():
                        job.done.set_exception(error)

    def _next_jobs(self) -> list[Job]:
        """The oldest jobs, as many as fit one pass."""
        with self._lock:
            self._jobs = [job for job in self._jobs if not job.done.done()]
            jobs = self._jobs[:ROWS_A_PASS]
        prompts = [job.prompt for job in jobs]
        while prompts and distinct_tokens(prompts) > max(map(len, prompts)) + UNSHARED_TOKENS:
            prompts.pop()
        return jobs[: len(prompts)]

    def _step(self, jobs: list[Job]) -> None:
        room = max(0, FREE_TOKENS // len(jobs) - 1) if self.engine.checks_drafts else 0
        drafts = [job.draft(room) if room else [] for job in jobs]
        rows = [job.prompt + job.written + draft for job, draft in zip(jobs, drafts, strict=True)]
        logits = self.engine.logits(rows, [len(draft) + 1 for draft in drafts])
        for job, scores, draft in zip(jobs, logits, drafts, strict=True):
            job.advance(scores, draft)
