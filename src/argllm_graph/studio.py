"""The graphs that langgraph.json exports. The server brings its own checkpointer."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from argllm_graph.chat import create_chat
from argllm_graph.errors import ArgLLMError, InputError
from argllm_graph.graph import create_verifier
from argllm_graph.resuming import GuardedGraph


class ServedGraph(GuardedGraph):
    """The server shows only a few built-in errors. Of a bad key it would say "An internal error occurred"."""

    async def astream(self, *args: Any, **how: Any) -> AsyncIterator[Any]:
        try:
            async with aclosing(super().astream(*args, **how)) as parts:  # type: ignore[type-var]
                async for part in parts:
                    yield part
        except InputError:
            raise
        except ArgLLMError as error:
            raise RuntimeError(str(error)) from error


graph = create_verifier(review=True)
graph.__class__ = ServedGraph
chat = create_chat()
