"""Verify rows on threads of this process, which may be a worker of a cluster."""

import logging
import threading
from concurrent.futures import Future

from langchain_core.runnables import RunnableConfig

from argllm_graph.batch.rows import Result, Row
from argllm_graph.errors import ArgLLMError, ModelUnavailableError
from argllm_graph.state import Event
from argllm_graph.threads import AT_ONCE, Cancellation, Cancelled, DaemonPool
from argllm_graph.verifier import Verifier

HEAD_START = 2.0

logger = logging.getLogger(__name__)


class Threads:
    """`width` rows at a time. A row's future raises only what must stop the whole run."""

    def __init__(self, verifier: Verifier, config: RunnableConfig | None = None) -> None:
        resources = verifier.resources
        resources.load()
        local = all("quantization" in model.details for model in (resources.model, resources.scorer))
        concurrency = resources.connection.concurrency
        self.width = min(concurrency, AT_ONCE) if local else concurrency
        self._verifier, self._config = verifier, (config or {}).copy()
        self._config.pop("run_id", None)  # Each row is a run of its own.
        self._pool, self._scope = DaemonPool(self.width, "argllm-batch"), Cancellation()
        self._first, self._answered = threading.Lock(), threading.Event()
        self._unavailable: ModelUnavailableError | None = None

    def submit(self, row: Row) -> Future[Result]:
        return self._pool.submit(self.verify, row)

    def verify(self, row: Row) -> Result:
        # The first row goes ahead alone for one round trip, so a bad key costs a few requests, not hundreds.
        if not self._first.acquire(blocking=False) and not self._answered.wait(HEAD_START):
            self._answered.set()
        try:
            with self._scope:
                v = self._verifier.verify(
                    row.claim,
                    row.context,
                    row.evidence,
                    config=self._config,
                    store=False,
                    on_event=self._hear,
                )
            return Result(row.input_id, v)
        except ModelUnavailableError as error:
            self._unavailable = self._unavailable or error
            self.close()
            raise
        except Cancelled:
            if self._unavailable:
                raise ModelUnavailableError(*self._unavailable.args) from None
            raise
        except ArgLLMError as error:
            return Result(row.input_id, error=str(error))
        except Exception as error:
            # One row must not block all those after it. The words of a foreign error may hold a key.
            logger.debug("Row %r failed", row.input_id, exc_info=True)
            return Result(row.input_id, error=f"Unexpected {type(error).__name__}. Verify this claim alone.")
        finally:
            self._answered.set()

    def close(self) -> None:
        """Rows in flight end before their next request to the model."""
        self._scope.cancel()
        self._answered.set()

    def _hear(self, event: Event) -> None:
        if event["stage"] == "score":
            self._answered.set()
