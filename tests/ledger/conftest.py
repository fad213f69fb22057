import pytest

from argllm_graph.ledger import Ledger
from tests.postgres import postgres_server, postgres_url  # noqa: F401


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "new" / "ledger.db")


@pytest.fixture
def ledger(url):
    with Ledger(url) as opened:
        yield opened
