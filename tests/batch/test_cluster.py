import json
import os
import signal

import pytest
from langchain_core.rate_limiters import InMemoryRateLimiter

from argllm_graph.batch import verify_file, verify_many
from argllm_graph.errors import ArgLLMError, InputError, ModelUnavailableError
from tests.programs import free_port
from tests.scripted import Scripted
from tests.stub_server import failure

distributed = pytest.importorskip("distributed")

CLAIMS = [f"Bridge {n} is old." for n in range(60)]


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=3, worker_dashboard_address="127.0.0.1:0", **loopback
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def remote(client, server):
    return {"model": "openai:stub", "base_url": server.url, "scheduler": client.scheduler.address}


def test_workers_share_the_rate_and_need_no_copy_of_the_evidence(client, remote, tmp_path):
    def rates(dask_worker):
        return [p._limiter.requests_per_second for n, p in dask_worker.plugins.items() if "argllm" in n]

    (tmp_path / "notes.txt").write_text("Every bridge here is old.")
    limiter = InMemoryRateLimiter(requests_per_second=100)
    results = verify_many(CLAIMS[:20], evidence=tmp_path / "notes.txt", rate_limiter=limiter, **remote)
    first = next(results)
    (tmp_path / "notes.txt").unlink()
    rest = [next(results) for _ in range(19)]
    assert {r.verification["S1"].source.name for r in [first, *rest]} == {"notes.txt"}
    assert list(client.run(rates).values()) == [[50], [50]]
    results.close()
    assert list(client.run(rates).values()) == [[], []]


def test_an_exhausted_quota_on_a_worker_stops_the_run(remote, server):
    server.override = lambda request: failure(429, "No credit", "insufficient_quota")
    with pytest.raises(ModelUnavailableError, match="quota"):
        list(verify_many(CLAIMS, **remote))
    assert len(server.requests) < len(CLAIMS)


def test_a_worker_killed_mid_run_loses_and_doubles_no_row(client, remote, server, tmp_path):
    server.latency = 0.02
    victim = min(client.run(os.getpid).values())

    def kill_a_worker(tally):
        if tally.done == 15:
            os.kill(victim, signal.SIGKILL)

    tally = verify_file(CLAIMS, tmp_path / "out.jsonl", on_progress=kill_a_worker, **remote)
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert (tally.errors, [row["claim"] for row in rows]) == (0, CLAIMS)
    assert victim not in client.run(os.getpid).values()
    assert len(server.requests) <= (len(CLAIMS) + 9) * max(row["usage"]["calls"] for row in rows)


def test_a_model_object_is_refused_since_it_cannot_travel():
    with pytest.raises(InputError, match="give its name"):
        list(verify_many(CLAIMS, Scripted(), scheduler="tcp://127.0.0.1:9"))


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr("argllm_graph.batch.cluster.CONNECT_SECONDS", 0.2)
    with pytest.raises(ArgLLMError, match="Cannot reach a Dask scheduler"):
        list(verify_many(CLAIMS, "openai:stub", scheduler=f"tcp://127.0.0.1:{free_port()}"))
