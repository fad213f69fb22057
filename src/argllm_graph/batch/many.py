"""Results for a stream of claims."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing
from os import PathLike
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from langchain_core.runnables import RunnableConfig

from argllm_graph.batch.inputs import read_rows
from argllm_graph.batch.rows import Result, Row, as_rows
from argllm_graph.batch.runners import Threads
from argllm_graph.errors import ArgLLMError, InputError, needs_extra
from argllm_graph.models import ModelLike
from argllm_graph.threads import Cancellation, in_thread
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.batch.cluster import Cluster
    from argllm_graph.ledger import Ledger

LOOKAHEAD = 16

Claim: TypeAlias = str | Mapping[str, Any] | Row
Claims: TypeAlias = Iterable[Claim] | Path


def rows_of(claims: Claims, encoding: str | None = None) -> Iterator[Row]:
    if isinstance(claims, PathLike):
        return read_rows(Path(claims), encoding)
    # A data frame iterates over its column names, which would be verified as claims.
    if (
        isinstance(claims, str | bytes | Mapping)
        or hasattr(claims, "columns")
        or not hasattr(claims, "__iter__")
    ):
        raise InputError(
            f"Give a list of claims or of dicts, or the Path of a file, not a {type(claims).__name__}."
        )
    return as_rows(claims)


def verify_many(
    claims: Claims,
    model: ModelLike = None,
    *,
    in_order: bool = True,
    scheduler: str | None = None,
    ledger: "Ledger | None" = None,
    config: RunnableConfig | None = None,
    **settings: Unpack[VerifierSettings],
) -> Iterator[Result]:
    """Verify claims concurrently as the result is iterated, reading only a little ahead.

    A claim is a string, or a mapping with "claim" and perhaps "id", "context" and "evidence". One that fails
    gives a `Result` with an `error`; a model that cannot answer at all raises `ModelUnavailableError`.
    Each row is a trace of its own, as in LangChain's `batch`. Leaving the loop stops the rows in flight.
    """
    verifier = repeatable(model, ledger, scheduler, settings)
    results = run(enumerate(rows_of(claims)), verifier, scheduler, config, in_order=in_order)
    return (result for _, result in results)


def repeatable(
    model: ModelLike, ledger: "Ledger | None", scheduler: str | None, settings: VerifierSettings
) -> Verifier:
    """A batch draws on corrections only when asked, so that the same rows give the same verdicts."""
    settings["precedents"] = settings.get("precedents") or False
    if settings["precedents"] and scheduler:
        raise InputError("Precedents need the ledger, which Dask workers (--scheduler) do not have.")
    if settings["precedents"] and ledger is None:
        raise InputError("Precedents come from the ledger. Add --keep, or in Python ledger=.")
    return Verifier(model, ledger=ledger, **settings)


def run(
    rows: Iterable[tuple[int, Row]],
    verifier: Verifier,
    scheduler: str | None,
    config: RunnableConfig | None,
    *,
    in_order: bool,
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
            yield number, _stored(held.pop(number).result(), verifier)

    if verifier.ledger is not None:
        verifier.ledger.connect()
    with closing(_runner(verifier, scheduler, config)) as runner:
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
            yield from (
                (n, _stored(f.result(), verifier)) for n, f in held.items() if f.done() and not f.exception()
            )
            raise


def _runner(verifier: Verifier, scheduler: str | None, config: RunnableConfig | None) -> "Threads | Cluster":
    if scheduler is None:
        return Threads(verifier, config)
    with needs_extra("dask"):
        from argllm_graph.batch.cluster import Cluster
    return Cluster(verifier, scheduler, config)


def _refused(row: Row) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_result(Result(row.input_id, error=row.error))
    return future


def _stored(result: Result, verifier: Verifier) -> Result:
    """Here and not in the graph, so that workers need no ledger, and one that fails stops the run."""
    if result.verification is not None:
        verifier.run().keep(result.verification)
    return result


class AsyncResults:
    """Use `async for` to stream the results, or `await` for a list of them all."""

    def __init__(self, results: AsyncIterator[Result]) -> None:
        self._results = results

    def __aiter__(self) -> AsyncIterator[Result]:
        return self._results

    def __await__(self) -> Generator[Any, None, list[Result]]:
        async def listed() -> list[Result]:
            return [result async for result in self]

        return listed().__await__()


def averify_many(
    claims: Claims | AsyncIterable[Claim],
    model: ModelLike = None,
    *,
    in_order: bool = True,
    scheduler: str | None = None,
    ledger: "Ledger | None" = None,
    config: RunnableConfig | None = None,
    **settings: Unpack[VerifierSettings],
) -> AsyncResults:
    async def stream() -> AsyncIterator[Result]:
        loop = asyncio.get_running_loop()
        given = _blocking(aiter(claims), loop) if isinstance(claims, AsyncIterable) else claims
        results = await in_thread(
            verify_many,
            given,
            model,
            in_order=in_order,
            scheduler=scheduler,
            ledger=ledger,
            config=config,
            **settings,
        )
        scope = Cancellation()  # Rows that were begun for earlier results must stop too.
        try:
            while result := await in_thread(scope.run, lambda: next(results, None)):
                yield result
        finally:
            scope.cancel()

    return AsyncResults(stream())


def _blocking(claims: AsyncIterator[Claim], loop: asyncio.AbstractEventLoop) -> Iterator[Claim]:
    async def following() -> Claim:
        return await anext(claims)

    while True:
        try:
            yield asyncio.run_coroutine_threadsafe(following(), loop).result()
        except StopAsyncIteration:
            return
