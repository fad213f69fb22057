"""The graphs that langgraph.json exports. The server brings its own checkpointer."""

from argllm_graph.chat import create_chat
from argllm_graph.graph import create_verifier

graph = create_verifier(review=True)
chat = create_chat()
