"""Make work that is no graph one run of a trace."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from langchain_core.runnables import RunnableConfig, RunnableLambda

T = TypeVar("T")


def traced(name: str, work: Callable[[], T], inputs: Mapping[str, Any], config: RunnableConfig | None) -> T:
    """Whatever `work` asks of LangChain or LangGraph, on any of its threads, is a child of this run."""
    return RunnableLambda[Mapping[str, Any], T](lambda _: work(), name=name).invoke(inputs, config)
