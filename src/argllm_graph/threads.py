"""Run blocking work from async code."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# These threads only wait for a model. The event loop's own pool has about six, which would cap concurrency.
_WAITING = ThreadPoolExecutor(256, thread_name_prefix="argllm")


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    call = partial(work, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_WAITING, contextvars.copy_context().run, call)
