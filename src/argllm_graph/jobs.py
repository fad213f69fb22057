"""Many claims in flight at once, where one that fails does not stop the rest."""

from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from typing import TypeVar

from argllm_graph.errors import ArgLLMError, InputError, ModelError, ModelUnavailableError
from argllm_graph.threads import Cancellation, DaemonPool

AT_ONCE = 16
"""So many claims fill the forward passes of local weights. More would only be more to lose."""

T = TypeVar("T")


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
