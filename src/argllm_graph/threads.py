"""Run blocking work on threads."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
Item = TypeVar("Item")

# These threads only wait for a model. The event loop's own pool has about six, which would cap concurrency.
_WAITING = ThreadPoolExecutor(256, thread_name_prefix="argllm")


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    call = partial(work, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_WAITING, contextvars.copy_context().run, call)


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
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(work(item))
                    except BaseException as error:
                        future.set_exception(error)

    wait([pool.submit(drain)], head_start)
    for _ in range(len(queue)):
        pool.submit(drain)
    return futures
