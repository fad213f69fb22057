"""An HTTP client for OpenAI-compatible servers that many threads can use without queueing."""

from functools import cache
from typing import Any

import httpx2
from openai import DefaultHttpxClient


class LendingClient(DefaultHttpxClient):
    """Lends each request a client of its own, which keeps its connection open for the next.

    One client's pool polls every idle socket under one lock, twice a request. With dozens of threads, they
    wait for that lock instead of the server, which leaves more sockets idle and makes the wait longer still.
    """

    def __init__(self) -> None:
        self._trust = httpx2.create_ssl_context()
        self._idle: list[httpx2.Client] = []
        super().__init__(verify=self._trust)

    def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            client = self._idle.pop()
        except IndexError:
            client = DefaultHttpxClient(verify=self._trust)
        try:
            return client.send(request, **options)
        finally:
            self._idle.append(client)


shared_client = cache(LendingClient)
