"""Keep a bounded number of rows in flight, on threads or on a cluster."""

import logging
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from queue import SimpleQueue
from typing import Protocol

from argllm_graph.batch.results import Result
from argllm_graph.batch.rows import Row
from argllm_graph.errors import ArgLLMError, ModelUnavailableError, needs_extra
from argllm_graph.jobs import AT_ONCE
from argllm_graph.state import Event
from argllm_graph.verifier import Verifier

HEAD_START = 2.0
LOOKAHEAD = 16

logger = logging.getLogger(__name__)


class Runner(Protocol):
    @property
    def width(self) -> int:
        """How many rows to keep in flight."""

    def submit(self, row: Row) -> Future[Result]:
        """The future raises only what must stop the whole run."""

    def close(self) -> None: ...


class RowVerifier:
    """Turns rows into results, for any number of threads."""

    def __init__(self, verifier: Verifier) -> None:
        verifier.resources.load()
        self._verifier = verifier
        self._first = threading.Lock()
        self._answered = threading.Event()
        self._stop: Exception | None = None

    def __call__(self, row: Row) -> Result:
        # The first row goes ahead alone for one round trip, so a bad key costs a few requests, not hundreds.
        if not self._first.acquire(blocking=False) and not self._answered.wait(HEAD_START):
            self._answered.set()
        try:
            v = self._verifier.verify(row.claim, row.context, row.evidence, on_event=self._begin)
            return Result(row.input_id, v)
        except (ModelUnavailableError, CancelledError) as error:
            self.stop(error)
            raise
        except ArgLLMError as error:
            return Result(row.input_id, error=str(error))
        except Exception as error:
            # One row must not block all those after it. The words of a foreign error may hold a key.
            logger.debug("Row %r failed", row.input_id, exc_info=True)
            return Result(row.input_id, error=f"Unexpected {type(error).__name__}. Verify this claim alone.")
        finally:
            self._answered.set()

    def stop(self, reason: Exception) -> None:
        """Rows in flight end before their next request to the model."""
        self._stop = self._stop or reason
        self._answered.set()

    def _begin(self, event: Event) -> None:
        stage = event["stage"]
        if self._stop and stage != "semantics":
            raise type(self._stop)(*self._stop.args)
        if stage == "score":
            self._answered.set()


class Threads:
    def __init__(self, verifier: Verifier) -> None:
        from argllm_graph.models.chat import ChatModel

        self._verify = RowVerifier(verifier)
        resources = verifier.resources
        remote = isinstance(resources.model, ChatModel) or isinstance(resources.scorer, ChatModel)
        concurrency = resources.connection.concurrency
        self.width = concurrency if remote else min(concurrency, AT_ONCE)
        self._pool = ThreadPoolExecutor(self.width, thread_name_prefix="argllm-batch")

    def submit(self, row: Row) -> Future[Result]:
        return self._pool.submit(copy_context().run, self._verify, row)

    def close(self) -> None:
        self._verify.stop(CancelledError())
        self._pool.shutdown(wait=False, cancel_futures=True)


def run(
    rows: Iterable[tuple[int, Row]], verifier: Verifier, scheduler: str | None, *, in_order: bool
) -> Iterator[tuple[int, Result]]:
    """Each row's result under the row's number. Those that had finished come before any error."""
    finished: SimpleQueue[int] = SimpleQueue()
    held: dict[int, Future[Result]] = {}
    done: dict[int, None] = {}

    def collect() -> Iterator[tuple[int, Result]]:
        number = finished.get()
        if error := held[number].exception():
            raise error
        done[number] = None
        while done and (number := next(iter(held if in_order else done))) in done:
            del done[number]
            yield number, held.pop(number).result()

    with closing(_runner(verifier, scheduler)) as runner:
        try:
            for number, row in rows:
                held[number] = runner.submit(row) if row.error is None else _refused(row)
                held[number].add_done_callback(lambda _, number=number: finished.put(number))  # type: ignore[misc]
                while (
                    not finished.empty()
                    or len(held) - len(done) >= runner.width
                    or len(held) >= runner.width * LOOKAHEAD
                ):
                    yield from collect()
            while held:
                yield from collect()
        except ArgLLMError:
            yield from ((n, f.result()) for n, f in held.items() if f.done() and not f.exception())
            raise


def _runner(verifier: Verifier, scheduler: str | None) -> Runner:
    if scheduler is None:
        return Threads(verifier)
    with needs_extra("dask"):
        from argllm_graph.batch.cluster import Cluster
    return Cluster(verifier, scheduler)


def _refused(row: Row) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_result(Result(row.input_id, error=row.error))
    return future
