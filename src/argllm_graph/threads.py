"""Run blocking work on threads, side by side, and stop it when its caller has gone."""

import asyncio
import contextvars
import threading
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Executor, Future, as_completed, wait
from contextlib import suppress
from functools import partial, wraps
from queue import Empty, SimpleQueue
from typing import Any, ParamSpec, Self, TypeVar

from argllm_graph.errors import ArgLLMError, InputError, ModelError, ModelUnavailableError

P = ParamSpec("P")
T = TypeVar("T")
Item = TypeVar("Item")

IDLE_SECONDS = 0.5

_scopes: contextvars.ContextVar[tuple["Cancellation", ...]] = contextvars.ContextVar("scopes", default=())


class Cancelled(BaseException):
    """Like asyncio's, it is no `Exception`, so that no retry or fallback takes it for a failure."""


class Cancellation:
    """A thread cannot be stopped from outside, so work in this scope asks before it spends or stores.

    The scope reaches every thread that the work starts through `DaemonPool` or LangGraph.

    >>> with Cancellation() as scope:
    ...     scope.cancel()
    ...     check_cancelled()
    Traceback (most recent call last):
    argllm_graph.threads.Cancelled
    """

    cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def run(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self:
            check_cancelled()
            return work(*args, **kwargs)

    def __enter__(self) -> Self:
        _scopes.set((*_scopes.get(), self))
        return self

    def __exit__(self, *error: object) -> None:
        _scopes.set(_scopes.get()[:-1])


def check_cancelled() -> None:
    if any(scope.cancelled for scope in _scopes.get()):
        raise Cancelled


def _settle(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


class DaemonPool(Executor):
    """Up to `size` threads, which work in the submitter's context and end when they are idle.

    Python waits at exit for a `ThreadPoolExecutor`, so one silent server would outlast Ctrl-C by minutes.
    """

    def __init__(self, size: int, name: str) -> None:
        self._size, self._name = size, name
        self._tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads = self._unfinished = 0

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        call = partial(work, *args, **kwargs)
        with self._lock:
            self._tasks.put(partial(contextvars.copy_context().run, _settle, future, call))
            self._unfinished += 1
            if self._threads >= min(self._unfinished, self._size):
                return future
            self._threads += 1
        threading.Thread(target=self._serve, name=self._name, daemon=True).start()
        return future

    def _serve(self) -> None:
        while True:
            try:
                self._tasks.get(timeout=IDLE_SECONDS)()
            except Empty:
                with self._lock:
                    if self._threads > self._unfinished:
                        self._threads -= 1
                        return
            else:
                with self._lock:
                    self._unfinished -= 1


# These threads only wait for a model. The event loop's own pool has about six, which would cap concurrency.
_WAITING = DaemonPool(256, "argllm")


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    scope = Cancellation()
    try:
        return await asyncio.wrap_future(_WAITING.submit(scope.run, work, *args, **kwargs))
    except asyncio.CancelledError:
        scope.cancel()
        raise


def async_twin(work: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """`work` with the same parameters, run on a thread."""

    @wraps(work)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return await in_thread(work, *args, **kwargs)

    return twin


def fan_out(
    pool: Executor, work: Callable[[Item], T], items: Sequence[Item], head_start: float
) -> list[Future[T]]:
    """Start `work` on every item. One thread has `head_start` seconds to do them all before others join it.

    Work that waits for nothing is slower on several threads, which only pass the interpreter's lock around.
    """
    if not head_start or not items:
        return [pool.submit(work, item) for item in items]
    futures: list[Future[T]] = [Future() for _ in items]
    queue = deque(zip(futures, items, strict=True))

    def drain() -> None:
        with suppress(IndexError):
            while True:
                future, item = queue.popleft()
                _settle(future, partial(work, item))

    wait([pool.submit(drain)], head_start)
    for _ in range(len(queue)):
        pool.submit(drain)
    return futures


AT_ONCE = 16
"""So many claims fill the forward passes of local weights. More would only be more to lose."""


def side_by_side(jobs: Sequence[Callable[[], T]], on_done: Callable[[int], object] | None = None) -> list[T]:
    """The results in order. `on_done` hears how many are done. An error cancels the other jobs."""
    pool, scope = DaemonPool(AT_ONCE, "argllm-job"), Cancellation()
    futures = [pool.submit(scope.run, job) for job in jobs]
    try:
        for count, future in enumerate(as_completed(futures), start=1):
            future.result()
            if on_done:
                on_done(count)
        return [future.result() for future in futures]
    finally:
        scope.cancel()


def tried(work: Callable[..., T], *arguments: object) -> T | ArgLLMError:
    """The result, or an error that concerns this job alone."""
    try:
        return work(*arguments)
    except ModelUnavailableError:
        raise
    except (ModelError, InputError) as error:
        return error
