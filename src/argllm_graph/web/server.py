"""Serving the page on loopback. Only the page may talk to the server, and it may talk to nothing else."""

import re
import socket

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from argllm_graph.errors import InputError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765
MAX_BODY_BYTES = 70_000_000

# Any other name could be a stranger's that resolves to this machine. Any port will do, for SSH tunnels.
_OUR_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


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
        config.timeout_graceful_shutdown = 1  # Ctrl-C does not wait for a model.
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Serve until `stop` or an interrupt."""
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refused = refusal(Request(scope)) if scope["type"] == "http" else None
        answer = JSONResponse({"error": refused[1]}, refused[0]) if refused else self.app
        await answer(scope, receive, send_with_headers)


def refusal(request: Request) -> tuple[int, str] | None:
    headers, host = request.headers, request.headers.get("host", "")
    if not _OUR_HOST.fullmatch(host):
        return 403, "This page is served to this machine only. Open it at 127.0.0.1 or localhost."
    follows_a_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_a_link
    if from_elsewhere or headers.get("origin", f"http://{host}") != f"http://{host}":
        return 403, "Requests from other pages are refused. Use the review page itself."
    if request.method != "POST":
        return None
    # A form on another page cannot send this type without the browser asking first.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return 415, "Send the request as application/json."
    if not (length := headers.get("content-length", "")).isdecimal() or "transfer-encoding" in headers:
        return 411, "Send the request with a Content-Length."
    if int(length) > MAX_BODY_BYTES:
        return 413, f"The request is larger than {MAX_BODY_BYTES // 10**6} MB. Attach less at a time."
    return None
