"""Rows as tasks on a Dask cluster. Only this process reads the input and writes the output."""

import pickle
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import cast

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from langchain_core.rate_limiters import InMemoryRateLimiter
from langchain_core.runnables import RunnableConfig

from argllm_graph.batch.rows import Result, Row
from argllm_graph.batch.runners import Threads
from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.models.failures import without_keys
from argllm_graph.verification.fields import new_id
from argllm_graph.verifier import Verifier

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
RECOUNT_SECONDS = 2


class ClusterError(ArgLLMError):
    """The scheduler cannot be reached, or its workers cannot run the batch."""


class Recipe(WorkerPlugin):
    """Dask hands this to every worker, late and restarted ones too. Each builds its verifier once."""

    def __init__(self, pickled: bytes) -> None:
        self.name = f"argllm-{new_id()}"
        self._pickled = pickled

    def setup(self, worker: object) -> None:
        self._lock = threading.Lock()
        self._limiter = InMemoryRateLimiter(check_every_n_seconds=0.01)
        self._threads: Threads | None = None

    def verify(self, row: Row, rate: float | None) -> Result:
        with self._lock:
            if self._threads is None:
                verifier, config = pickle.loads(self._pickled)
                if rate:
                    resources = verifier.resources
                    resources.connection = replace(resources.connection, rate_limiter=self._limiter)
                self._threads = Threads(verifier, config)
        if rate:
            self._limiter.requests_per_second = rate
        return self._threads.verify(row)


def verify_row(recipe: str, row: Row, rate: float | None) -> Result:
    return cast(Recipe, get_worker().plugins[recipe]).verify(row, rate)


class Cluster:
    def __init__(self, verifier: Verifier, address: str, config: RunnableConfig | None) -> None:
        limiter = verifier.resources.connection.rate_limiter
        self._rate = limiter.requests_per_second if isinstance(limiter, InMemoryRateLimiter) else None
        self._recipe = Recipe(_pickled(verifier, config, without_limiter=self._rate is not None))
        self._address = address
        self._threads, self._counted_at = [1], 0.0
        try:
            # Given no address, Dask would start a cluster of its own.
            self._client = Client(address.strip() or "none://", timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise ClusterError(
                f'Cannot reach a Dask scheduler at "{address}". Give the one that `dask scheduler` prints.'
            ) from None
        try:
            self._client.wait_for_workers(1, WORKER_SECONDS)
            self._client.register_plugin(self._recipe)
        except Exception as error:
            self.close()
            raise self._explained(error) from None
        self._executor = self._client.get_executor(pure=False)

    @property
    def width(self) -> int:
        """A row for every thread of the workers that are there now, and one waiting for each worker."""
        if time.monotonic() - self._counted_at > RECOUNT_SECONDS:
            with suppress(Exception):  # The rows in flight report a lost scheduler.
                self._threads = list(self._client.nthreads().values()) or self._threads
            self._counted_at = time.monotonic()
        return sum(self._threads) + len(self._threads)

    def submit(self, row: Row) -> Future[Result]:
        outcome: Future[Result] = Future()
        _ = self.width
        share = self._rate and self._rate / len(self._threads)
        try:
            task = self._executor.submit(verify_row, self._recipe.name, replace(row, fields={}), share)
        except Exception as error:
            raise self._explained(error) from None
        task.add_done_callback(partial(self._settle, row, outcome))
        return outcome

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(Exception):
                self._client.unregister_worker_plugin(self._recipe.name)
        self._client.close()

    def _settle(self, row: Row, outcome: Future[Result], task: Future[Result]) -> None:
        try:
            outcome.set_result(task.result())
        except KilledWorker:
            outcome.set_result(Result(row.input_id, error="Workers kept dying on this row. See their logs."))
        except Exception as error:
            outcome.set_exception(error if isinstance(error, ArgLLMError) else self._explained(error))

    def _explained(self, error: Exception) -> ClusterError:
        cause = f"{type(error).__name__} {without_keys(str(error))}".strip()
        return ClusterError(
            f"Dask at {self._address} failed ({cause}). Check that it runs and has workers with this release "
            "of argllm-graph, then run the batch again."
        )


def _pickled(verifier: Verifier, config: RunnableConfig | None, *, without_limiter: bool) -> bytes:
    """An equal verifier that has loaded no model. Files are read here, so workers need no shared disk."""
    resources = verifier.resources
    if not isinstance(resources.chosen_model, str) or not isinstance(
        resources.chosen_scoring_model, str | None
    ):
        raise InputError("Each worker loads its own model, so give its name, such as openai:gpt-4o-mini.")
    if resources.evidence is not None:
        resources.evidence.count()
    connection = replace(resources.connection, rate_limiter=None) if without_limiter else resources.connection
    sent = copy(verifier)
    sent.resources, sent.ledger = replace(resources, connection=connection), None
    try:
        return pickle.dumps((sent, config))
    except (pickle.PicklingError, TypeError, AttributeError):
        raise InputError(
            "A retriever, cache, rate limiter or callback must be picklable to reach the workers."
        ) from None
