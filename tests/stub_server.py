"""An OpenAI-compatible server on loopback that answers like `Scripted`, or fails as a test tells it to."""

import json
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scripted import answer, logprobs_of


def completion(text, finish_reason="stop", logprobs=None, **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    return 200, {
        "id": "stub",
        "model": "stub",
        "choices": [choice | {"index": 0, "logprobs": logprobs}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
    }


def calling(*calls):
    """A completion that calls tools, each given as {"name": ..., "args": ...}."""
    functions = [{"name": call["name"], "arguments": json.dumps(call["args"])} for call in calls]
    made = [{"id": uuid.uuid4().hex, "type": "function", "function": function} for function in functions]
    return completion(None, "tool_calls", tool_calls=made)


def failure(status, message, code=None):
    return status, {"error": {"message": message, "code": code}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, body):
        return self.server.respond(body)

    def do_POST(self):
        status, body = self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


class StubServer(ThreadingHTTPServer):
    """`override(request)` may return a `completion` or a `failure`. Use it as a context manager."""

    request_queue_size = 256
    handler = Handler

    def __init__(self, latency=0.0):
        super().__init__(("127.0.0.1", 0), self.handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.latency, self.override, self.truths, self.sides = latency, lambda request: None, {}, {}
        self.requests, self.in_flight, self.peak, self._lock = [], 0, 0, threading.Lock()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self.in_flight += 1
            self.peak = max(self.peak, self.in_flight)
        try:
            time.sleep(self.latency)
            return self.override(request) or self.usual(request)
        finally:
            with self._lock:
                self.in_flight -= 1

    def usual(self, request):
        first, last = request["messages"][0], request["messages"][-1]
        said = answer(
            first["content"] if first["role"] == "system" else "", last["content"], self.truths, self.sides
        )
        if isinstance(said, str):
            return completion(said)
        return completion(
            max(said, key=said.get), logprobs=logprobs_of(said) if request.get("logprobs") else None
        )

    def handle_error(self, request, client_address):
        pass  # A client that timed out or was killed has hung up.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
