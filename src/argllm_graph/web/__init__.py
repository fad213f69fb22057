"""The review page. Python renders every part of it, and the scripts only send requests and patch the page."""

from argllm_graph.errors import needs_extra

with needs_extra("web"):
    from argllm_graph.web.app import create_app
    from argllm_graph.web.server import Server, listen

__all__ = ["Server", "create_app", "listen"]
