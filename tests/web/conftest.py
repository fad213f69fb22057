import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pytest

from argllm_graph import web
from argllm_graph.ledger import Ledger
from argllm_graph.verifier import Verifier
from tests.postgres import postgres_server, postgres_url  # noqa: F401
from tests.scripted import Scripted
from tests.trees import tree


class Site:
    """A real server on a free loopback port."""

    def __init__(self, ledger):
        self.ledger, self.model, self.url = ledger, Scripted(), "http://127.0.0.1:0"
        self._running = ExitStack()
        self._gates = []

    def start(self, **settings):
        self._running.close()
        app = web.create_app(Verifier(self.model, ledger=self.ledger, **settings), author="reviewer")
        server = web.Server(app, self._running.enter_context(web.listen(urlsplit(self.url).port)))
        thread = threading.Thread(target=server.run)
        thread.start()
        self._running.callback(thread.join)
        self._running.callback(server.stop)
        self.url = server.url

    def hold(self, words=""):
        """Questions with these words wait for `release`. `reached` is set by the first."""
        reached, release = threading.Event(), threading.Event()
        self.model.delay = lambda question: words in question and (reached.set() or not release.wait(60))
        self._gates.append(release)
        return reached, release

    def close(self):
        for release in self._gates:
            release.set()
        self._running.close()


@pytest.fixture
def site(tmp_path):
    with Ledger(tmp_path / "ledger.db") as ledger:
        running = Site(ledger)
        running.start()
        yield running
        running.close()


@pytest.fixture
def v(site):
    """False, at strength 0.25."""
    return site.ledger.save(tree(0.5, S1=0.4, A1=0.9))


@pytest.fixture
def client(site):
    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as opened:
        yield opened
