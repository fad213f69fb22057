"""The graph that langgraph.json exports. The server brings its own checkpointer."""

from argllm_graph.graph import create_verifier

graph = create_verifier(review=True)
