"""Results for a stream of claims."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Generator, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from argllm_graph.batch.inputs import read_rows
from argllm_graph.batch.results import Result
from argllm_graph.batch.rows import Row, as_rows
from argllm_graph.batch.runners import run
from argllm_graph.errors import InputError
from argllm_graph.models import ModelLike
from argllm_graph.threads import in_thread
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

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
    **settings: Unpack[VerifierSettings],
) -> Iterator[Result]:
    """Verify claims concurrently as the result is iterated, reading only a little ahead.

    A claim is a string, or a mapping with "claim" and perhaps "id", "context" and "evidence". One that fails
    gives a `Result` with an `error`; a model that cannot answer at all raises `ModelUnavailableError`.
    """
    results = run(enumerate(rows_of(claims)), Verifier(model, **settings), scheduler, in_order=in_order)
    return (_saved(result, ledger) for _, result in results)


def _saved(result: Result, ledger: "Ledger | None") -> Result:
    if ledger is not None and result.verification is not None:
        ledger.save(result.verification)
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
    **settings: Unpack[VerifierSettings],
) -> AsyncResults:
    async def stream() -> AsyncIterator[Result]:
        loop = asyncio.get_running_loop()
        given = _blocking(aiter(claims), loop) if isinstance(claims, AsyncIterable) else claims
        results = await in_thread(
            verify_many, given, model, in_order=in_order, scheduler=scheduler, ledger=ledger, **settings
        )
        while result := await in_thread(lambda: next(results, None)):
            yield result

    return AsyncResults(stream())


def _blocking(claims: AsyncIterator[Claim], loop: asyncio.AbstractEventLoop) -> Iterator[Claim]:
    async def following() -> Claim:
        return await anext(claims)

    while True:
        try:
            yield asyncio.run_coroutine_threadsafe(following(), loop).result()
        except StopAsyncIteration:
            return
