"""The real ChatOpenAI client against a stub that fails in each way a provider can."""

import asyncio
import json
import time
import traceback

import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.rate_limiters import InMemoryRateLimiter
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langchain_openai import ChatOpenAI

from argllm_graph import averify, contest, verify
from argllm_graph.errors import InputError, ModelError, ModelUnavailableError
from argllm_graph.models import Connection, Prompt, Write, load_model
from argllm_graph.threads import Cancellation, Cancelled
from tests.scripted import Scripted, logprobs_of
from tests.stub_server import completion, failure

KEY = "secret-key-0123456789"
CLAIM = "Bats are blind."


@pytest.fixture
def model(server):
    return ChatOpenAI(model="stub", base_url=server.url, api_key=KEY)


def is_scoring(request):
    return "say None." not in request["messages"][-1]["content"]


def test_scores_come_from_token_probabilities_and_usage_is_counted(server, model):
    server.truths = {"Point 1 against": 0.73}
    v = verify(CLAIM, model)
    assert v["A1"].base_score == pytest.approx(0.73)
    assert (v.settings.scoring, v.settings.model) == ("token_probabilities", "openai:stub")
    assert (v.usage.calls, v.usage.input_tokens) == (len(server.requests), 10 * len(server.requests))
    assert KEY not in json.dumps(v.to_dict())
    assert not any("temperature" in request for request in server.requests)


@pytest.mark.parametrize("status", [200, 400, 403])
def test_a_model_without_logprobs_states_its_scores(server, model, status):
    def without_logprobs(request):
        if request.get("logprobs"):
            return completion("True") if status == 200 else failure(status, "logprobs are not supported")
        return None

    server.override = without_logprobs
    v = verify(CLAIM, model)
    assert (v.settings.scoring, v["A1"].base_score, v.verdict) == ("stated", 0.8, "false")
    assert sum(bool(request.get("logprobs")) for request in server.requests) == 1


def test_a_reply_that_lacks_its_probabilities_is_asked_for_again_past_the_cache(server, model):
    faults = [completion("True")]
    server.override = lambda r: faults.pop() if faults and r["messages"][-1]["content"] == CLAIM else None
    v = verify(CLAIM, model, cache=InMemoryCache())
    assert (v.settings.scoring, v["C"].base_score, faults) == ("token_probabilities", 0.5, [])


def test_a_bad_key_is_not_retried_and_is_in_no_traceback(server, model):
    server.override = lambda request: failure(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(ModelUnavailableError, match="refused the API key") as raised:
        verify(CLAIM, model, depth=0)
    assert len(server.requests) == 1
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_a_rate_limit_is_retried_by_one_layer_only(server, model):
    server.override = lambda request: failure(429, "Slow down.")
    with pytest.raises(ModelError, match="rate limit"):
        verify(CLAIM, model, depth=0)
    assert len(server.requests) == 3


def test_a_passing_rate_limit_is_survived(server, model):
    server.override = lambda request: failure(429, "Slow down.") if len(server.requests) == 1 else None
    assert verify(CLAIM, model).verdict == "false"


@pytest.mark.parametrize(
    ("answer", "said"),
    [(failure(429, "No credit.", "insufficient_quota"), "quota"), (failure(404, "?"), "no model")],
)
def test_failures_that_no_other_request_would_escape(server, model, answer, said):
    server.override = lambda request: answer
    with pytest.raises(ModelUnavailableError, match=said):
        verify(CLAIM, model)


def test_a_silent_server_times_out(server):
    server.latency = 2
    with pytest.raises(ModelError, match="timed out"):
        verify(CLAIM, ChatOpenAI(model="stub", base_url=server.url, api_key=KEY, max_retries=0), timeout=0.1)


def test_a_client_without_a_timeout_of_its_own_is_given_up_on():
    with pytest.raises(ModelError, match="timed out"):
        verify(CLAIM, Scripted(delay=lambda question: 1), timeout=0.05)


@pytest.mark.parametrize(
    "answer",
    [
        completion(""),
        completion("", refusal="I cannot rate that."),
        completion("8", "length"),
        completion("<think>About 90, or", "length"),
        completion("Maybe.", logprobs=logprobs_of({"Maybe": 0.95, "True": 0.05})),
        completion("250"),
    ],
)
def test_an_unusable_score_is_an_error_and_never_a_number(server, model, answer):
    server.override = lambda request: answer if is_scoring(request) else None
    with pytest.raises(ModelError):
        verify(CLAIM, model)


def test_a_thinking_model_gets_room_and_is_read_after_its_thoughts(server, model):
    def think(request):
        if request["max_completion_tokens"] < 1000:
            return completion("<think>Let me", "length")
        status, body = server.usual(request)
        choice = body["choices"][0]
        choice["message"]["content"] = "False? No, 12.</think>\n" + choice["message"]["content"]
        if choice["logprobs"]:
            thoughts = [logprobs_of({token: 1})["content"][0] for token in ("False", "</", "think>", "\n")]
            choice["logprobs"]["content"][:0] = thoughts
        return status, body

    server.override = think
    v = verify(CLAIM, model)
    assert (v["A1"].text, v["A1"].base_score) == ("Point 1 against (Bats are blind).", pytest.approx(0.8))


def test_concurrency_is_bounded(server, model):
    server.latency = 0.02
    verify(CLAIM, model, breadth=3, concurrency=3)
    assert server.peak == 3


@pytest.mark.parametrize("gives_logprobs", [True, False])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_verification_costs_one_round_trip_more_than_its_depth(depth, gives_logprobs):
    starts = []
    model = Scripted(
        gives_logprobs=gives_logprobs, delay=lambda question: starts.append(time.monotonic()) or 0.4
    )
    verify(CLAIM, model, depth=depth)
    starts.sort()
    assert 1 + sum(b - a > 0.3 for a, b in zip(starts, starts[1:])) == depth + 1  # noqa: B905, RUF007


def test_one_model_serves_one_event_loop_after_another(model):
    assert [asyncio.run(averify(CLAIM, model)).verdict for _ in range(2)] == ["false", "false"]


def test_thoughts_without_an_opening_tag_are_never_an_argument_or_a_score(server, model):
    def think(request):
        if request["max_completion_tokens"] < 1000:
            return completion("Okay, the user wants 1 answer. Let me", "length")
        status, body = server.usual(request | {"logprobs": False})
        message = body["choices"][0]["message"]
        message["content"] = f"Okay.</think>{message['content']}"
        return status, body

    server.override = think
    v = verify(CLAIM, model)
    assert (v["A1"].text, v["A1"].base_score) == ("Point 1 against (Bats are blind).", 0.8)


def test_a_score_that_a_preamble_cut_off_is_asked_for_with_more_room(server, model):
    def wordy(request):
        if "\nText: " in request["messages"][-1]["content"] and request["max_completion_tokens"] < 500:
            return completion("Looking at the text, it seems", "length")
        return server.usual(request | {"logprobs": False})

    server.override = wordy
    assert verify(CLAIM, model)["A1"].base_score == 0.8


@pytest.mark.parametrize(
    "complaint",
    [
        "`max_tokens` must be greater than `thinking.budget_tokens`.",
        "Could not finish the message because max_tokens or model output limit was reached.",
        "Unrecognized request argument supplied: max_completion_tokens",
    ],
)
def test_a_model_that_rejects_a_cap_is_asked_without_one(server, model, complaint):
    server.override = lambda request: failure(400, complaint) if "max_completion_tokens" in request else None
    v = verify(CLAIM, model)
    assert (v.verdict, v.settings.scoring) == ("false", "token_probabilities")


def test_a_thinker_keeps_the_larger_room_that_its_owner_gave_it(server):
    server.override = lambda r: completion("", "length") if r["max_completion_tokens"] < 9000 else None
    model = ChatOpenAI(model="stub", base_url=server.url, api_key=KEY, max_tokens=9000)
    assert verify(CLAIM, model).verdict == "false"


@pytest.mark.parametrize(
    "token",
    [
        {"token": "True", "logprob": -0.6, "top_logprobs": []},
        {"token": "True", "logprob": None, "top_logprobs": [{"token": "True", "logprob": None}]},
        {"text": "True"},
    ],
)
def test_probabilities_that_weigh_no_alternatives_give_way_to_stated_scores(server, model, token):
    server.override = lambda r: (
        completion("True", logprobs={"content": [token]}) if r.get("logprobs") else None
    )
    v = verify(CLAIM, model, depth=0)
    assert (v.settings.scoring, v.strength) == ("stated", 0.5)


def test_the_probabilities_of_hidden_thoughts_are_not_the_answers(server, model):
    steps = [{"True": 1}, {" or": 1}, {" False": 1}, {"?": 1}, {"<|end|>": 1}, {"False": 0.9, "True": 0.1}]
    tokens = [logprobs_of(step)["content"][0] for step in steps]
    server.override = lambda request: completion("False", logprobs={"content": tokens})
    assert verify(CLAIM, model, depth=0).strength == pytest.approx(0.1)


def test_a_contest_scores_the_way_that_the_tree_was_scored(server, model):
    server.truths = {"sonar": 0.234}
    edit = {"op": "add", "relation": "support", "text": "They use sonar."}
    assert contest(verify(CLAIM, model, scoring="stated"), edit, model)["S2"].base_score == 0.23


def test_the_environments_model_is_reached_at_the_environments_server(server, monkeypatch):
    monkeypatch.setenv("ARGLLM_MODEL", "openai:stub")
    monkeypatch.setenv("ARGLLM_BASE_URL", server.url)
    assert verify(CLAIM).verdict == "false"


@pytest.mark.parametrize(
    "settings",
    [{"timeout": float("inf")}, {"timeout": "5"}, {"depth": 0, "breadth": 10**9}],
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(InputError):
        verify(CLAIM, Scripted(), **settings)


SCHEMA = {"type": "object", "properties": {"blind": {"type": "boolean"}}, "required": ["blind"]}
FOR_JSON = Write(Prompt((("user", "Are bats blind?"),)), 50, schema=SCHEMA)


def test_a_schema_is_enforced_where_the_server_can(server, model):
    server.override = lambda request: completion('{"blind": false}')
    assert load_model(model).ask([FOR_JSON])[0].text == '{"blind": false}'
    assert server.requests[0]["response_format"]["json_schema"]["schema"]["required"] == ["blind"]


def test_a_server_without_structured_output_is_asked_for_json_in_words(server, model):
    fenced = completion('Here:\n```json\n{"blind": false}\n```')
    server.override = lambda r: failure(400, "No response_format.") if "response_format" in r else fenced
    assert [load_model(model).ask([FOR_JSON])[0].text for _ in range(2)] == ['{"blind": false}'] * 2
    assert ["response_format" in request for request in server.requests] == [True, False, False]
    assert '"blind"' in server.requests[-1]["messages"][-1]["content"]


def test_a_model_without_structured_output_is_asked_for_json_in_words():
    model = Scripted(override=lambda system, question: '{"blind": false}.' if "JSON" in question else "No.")
    assert load_model(model).ask([FOR_JSON])[0].text == '{"blind": false}'


def test_a_cancel_stops_the_requests_that_wait_in_the_queue(server, model):
    with Cancellation() as scope, pytest.raises(Cancelled):
        server.override = lambda request: scope.cancel()
        load_model(model, Connection(concurrency=1)).ask([FOR_JSON] * 20)
    assert len(server.requests) == 1


def test_a_cancel_stops_the_requests_that_wait_at_the_rate_limiter(server, model):
    class CancelledMeanwhile(InMemoryRateLimiter):
        def acquire(self, *, blocking=True):
            scope.cancel()
            return True

    with Cancellation() as scope, pytest.raises(Cancelled):
        load_model(model, Connection(rate_limiter=CancelledMeanwhile())).ask([FOR_JSON])
    assert not server.requests


@pytest.mark.parametrize("retrier", ["the SDK", "with_retry"])
def test_a_cancel_stops_retries(server, retrier):
    once = ChatOpenAI(model="stub", base_url=server.url, api_key=KEY, max_retries=0)
    named = load_model("stub", Connection(server.url))
    model = named if retrier == "the SDK" else load_model(once.with_retry(wait_exponential_jitter=False))
    with Cancellation() as scope, pytest.raises(Cancelled):
        server.override = lambda request: scope.cancel() or failure(500, "Oops.")
        model.ask([FOR_JSON])
    assert len(server.requests) == 1


def test_each_call_is_a_child_of_the_callers_run_and_has_its_tags(server, model):
    requests = [Write(Prompt((("user", f"Say {n}."),)), 9, until="sentence") for n in range(3)]
    collector = RunCollectorCallbackHandler()
    RunnableLambda(load_model(model).ask).invoke(requests, {"callbacks": [collector], "tags": ["mine"]})
    (root,) = collector.traced_runs
    assert [set(run.tags) for run in root.child_runs] == [{"mine", "nostream", "argllm"}] * len(
        server.requests
    )
