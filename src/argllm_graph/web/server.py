"""Serving the page, on loopback only."""

import socket

import uvicorn
from starlette.types import ASGIApp

from argllm_graph.errors import InputError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765


def listen(port: int | None = None) -> socket.socket:
    """Listen on `port`. Without one, on the usual port or, if that is taken, on any free one."""
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None


class Server:
    def __init__(self, app: ASGIApp, listener: socket.socket) -> None:
        self.url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        self._listener = listener
        # Without this, each preview can wait 40 ms between its headers and its body.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop` or an interrupt."""
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True
