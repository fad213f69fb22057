import threading
from dataclasses import dataclass

import httpx
import pytest

from argllm_graph import web
from argllm_graph.ledger import Ledger
from argllm_graph.verifier import Verifier
from tests.scripted import Scripted
from tests.trees import tree


@dataclass
class Site:
    url: str
    ledger: Ledger
    model: Scripted


@pytest.fixture
def site(tmp_path):
    """A real server on a free loopback port."""
    model = Scripted()
    with Ledger(tmp_path / "ledger.db") as ledger, web.listen(0) as listener:
        server = web.Server(web.create_app(ledger, Verifier(model), author="reviewer"), listener)
        thread = threading.Thread(target=server.run)
        thread.start()
        yield Site(server.url, ledger, model)
        server.stop()
        thread.join()


@pytest.fixture
def v(site):
    """False, at strength 0.25."""
    return site.ledger.save(tree(0.5, S1=0.4, A1=0.9))


@pytest.fixture
def client(site):
    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as opened:
        yield opened
