"""Asking models: one narrow interface, for any LangChain chat model and for local weights."""

from argllm_graph.models.loading import Connection, ModelLike, Quantization, load_model
from argllm_graph.models.profiles import DEFAULT_MODEL
from argllm_graph.models.requests import Choose, Model, Prompt, Reply, Request, Write, total_usage

__all__ = [
    "DEFAULT_MODEL",
    "Choose",
    "Connection",
    "Model",
    "ModelLike",
    "Prompt",
    "Quantization",
    "Reply",
    "Request",
    "Write",
    "load_model",
    "total_usage",
]
