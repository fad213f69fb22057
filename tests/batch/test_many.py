import asyncio
import itertools
import threading

import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.rate_limiters import InMemoryRateLimiter
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from argllm_graph import Ledger, averify_many, verify_many
from argllm_graph.batch import SQLiteCache
from argllm_graph.errors import InputError, ModelUnavailableError
from tests.conftest import SMALL_MODEL
from tests.scripted import Scripted
from tests.stub_server import failure

CLAIMS = [f"Bridge {n} is old." for n in range(12)]


def test_results_follow_the_input_unless_told_otherwise():
    released = threading.Event()
    model = Scripted(delay=lambda question: "Bridge 1 " in question and not released.wait(10))
    ids = []
    for result in verify_many(CLAIMS, model, in_order=False):
        ids.append(result.input_id)
        if len(ids) == 11:
            released.set()
    assert ids[-1] == "2"
    slow = Scripted(delay=lambda question: 0.05 * ("Bridge 1 " in question))
    assert [result.verification.claim for result in verify_many(CLAIMS, slow)] == CLAIMS


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    results = verify_many((f"Bridge {n} is old." for n in numbers), Scripted(), concurrency=2)
    assert [result.verdict for result in itertools.islice(results, 3)] == ["false"] * 3
    assert next(numbers) < 40


def test_a_failure_is_a_result_without_a_verdict():
    model = Scripted(override=lambda system, question: 1 / 0 if "Bridge 1 " in question else None)
    good, failed, empty = verify_many([*CLAIMS[:2], " "], model)
    assert (good.verdict, failed.verdict, failed.strength) == ("false", None, None)
    assert set(failed.to_dict()) == set(empty.to_dict()) == {"input_id", "error"}


def test_each_row_has_its_own_context_and_evidence():
    ledger = Ledger()
    rows = [
        {"id": "a", "claim": "Bats see.", "evidence": ["Bats have eyes."]},
        {"claim": "B.", "context": "C."},
    ]
    first, second = (result.verification for result in verify_many(rows, Scripted(), ledger=ledger))
    assert (first["S1"].source.quote, first.context) == ("Bats have eyes.", None)
    assert (second.settings.evidence, second.context) == (False, "C.")
    assert ledger.get(second.id) == second


def test_one_string_is_not_taken_for_a_claim_a_letter():
    with pytest.raises(InputError, match="list of claims"):
        verify_many("claims.csv", Scripted())


async def test_the_async_twin_streams_or_lists():
    async def claims():
        for claim in CLAIMS:
            yield claim

    assert [r.verification.claim async for r in averify_many(claims(), Scripted())] == CLAIMS
    assert [r.verification.claim for r in await averify_many(CLAIMS, Scripted())] == CLAIMS


def test_requests_in_flight_reach_the_concurrency_and_no_more(server):
    server.latency = 0.05
    assert len(list(verify_many(CLAIMS, "openai:stub", base_url=server.url, concurrency=6))) == 12
    assert 4 <= server.peak <= 6


def test_a_bad_key_costs_only_the_first_claims_requests(server):
    settings = {"base_url": server.url, "concurrency": 64}
    list(verify_many(CLAIMS[:1], "openai:stub", **settings))
    server.requests.clear()
    server.override = lambda request: failure(401, "Wrong key")
    with pytest.raises(ModelUnavailableError, match="key"):
        list(verify_many(CLAIMS * 50, "openai:stub", **settings))
    assert len(server.requests) <= 3


def test_a_model_object_gets_the_limiter_and_cache_without_being_changed():
    acquired = []

    class Counting(InMemoryRateLimiter):
        def acquire(self, *, blocking=True):
            acquired.append(blocking)

    model, settings = Scripted(), {"rate_limiter": Counting(), "cache": InMemoryCache()}
    for given in (model, model.bind(stop=None)):
        list(verify_many(CLAIMS[:2], given, **settings))
        asked = len(model.questions)
        list(verify_many(CLAIMS[:2], given, **settings))
        assert 0 < asked == len(model.questions) == len(acquired)
    assert (model.rate_limiter, model.cache) == (None, None)


def test_local_weights_refuse_a_cache_rather_than_ignore_it():
    with pytest.raises(InputError, match="cache is for chat models"):
        list(verify_many(CLAIMS, SMALL_MODEL, cache=InMemoryCache()))


def test_a_cache_file_keeps_scores_exactly_and_holds_no_key(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    server.truths = {"Bridge": 0.37}

    def strengths():
        cache = SQLiteCache(tmp_path / "replies.db")
        return [r.strength for r in verify_many(CLAIMS[:2], "openai:stub", base_url=server.url, cache=cache)]

    first, asked = strengths(), len(server.requests)
    assert (strengths(), len(server.requests)) == (first, asked)
    assert not any(b"very-secret" in file.read_bytes() for file in tmp_path.glob("replies*"))


def test_local_weights_serve_a_batch():
    results = list(verify_many(["Bats are blind.", "Ice is cold.", "Fish fly."], SMALL_MODEL, depth=0))
    assert len({result.strength for result in results} - {None}) == 3


async def test_a_cancel_stops_the_rows_in_flight_and_stores_nothing():
    asked, answer = threading.Event(), threading.Event()
    model, ledger = Scripted(delay=lambda question: (asked.set(), answer.wait(30), 0)[-1]), Ledger()
    claims = [f"Claim {number} holds." for number in range(50)]
    task = asyncio.ensure_future(averify_many(claims, model, ledger=ledger, concurrency=4))
    await asyncio.to_thread(asked.wait, 30)
    task.cancel()
    await asyncio.wait([task])
    answer.set()
    await asyncio.sleep(0.3)
    assert (len(model.questions) <= 4, ledger.list()) == (True, [])


def test_each_row_is_one_trace():
    collector = RunCollectorCallbackHandler()
    list(verify_many(["Bats see.", "Cats purr."], Scripted(), config={"callbacks": [collector]}))
    assert sorted(run.inputs["claim"] for run in collector.traced_runs) == ["Bats see.", "Cats purr."]
