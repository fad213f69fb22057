"""Chat models inside LangChain's `bind`, `with_retry` and `with_fallbacks`."""

import traceback

import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import ConfigurableField
from langchain_openai import ChatOpenAI

from argllm_graph import verify
from argllm_graph.errors import ModelError
from tests.scripted import Scripted
from tests.stub_server import failure

KEY = "secret-key-0123456789"
CLAIM = "Bats are blind."
WRAPPERS = {
    "bind": lambda chat: chat.bind(seed=1),
    "retry": lambda chat: chat.with_retry(stop_after_attempt=1),
    "fallbacks": lambda chat: chat.with_fallbacks([chat]),
    "all": lambda chat: chat.bind(seed=1).with_fallbacks([chat]).with_retry(stop_after_attempt=1),
}


def client(server, name="stub", **fields):
    return ChatOpenAI(model=name, base_url=server.url, api_key=KEY, max_retries=0, **fields)


@pytest.fixture(params=WRAPPERS)
def model(request, server):
    return WRAPPERS[request.param](client(server))


def test_a_wrapped_model_is_named_capped_and_cached_like_a_bare_one(server, model):
    cache = InMemoryCache()
    v = verify(CLAIM, model, cache=cache)
    assert (v.settings.model, v.settings.scoring) == ("openai:stub", "token_probabilities")
    assert all(request["max_completion_tokens"] for request in server.requests)
    server.requests.clear()
    assert (verify(CLAIM, model, cache=cache).strength, server.requests) == (v.strength, [])


def test_a_wrapped_models_key_is_in_no_error(server, model):
    server.override = lambda request: failure(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(ModelError) as raised:
        verify(CLAIM, model, depth=0)
    assert KEY not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda chat: chat | StrOutputParser(),
        lambda chat: chat.configurable_fields(seed=ConfigurableField("seed")),
    ],
)
def test_a_key_inside_any_other_runnable_is_in_no_error(server, wrap):
    server.override = lambda request: failure(401, f"Incorrect API key provided: {KEY}")
    with pytest.raises(ModelError, match=r"provided: \*\*\*"):
        verify(CLAIM, wrap(client(server)), depth=0)


def test_a_key_in_a_header_is_in_no_error(server):
    server.override = lambda request: failure(401, "No such token: gateway-token-42")
    with pytest.raises(ModelError, match=r"No such token: \*\*\*"):
        verify(CLAIM, client(server, default_headers={"X-Token": "gateway-token-42"}), depth=0)


def test_asking_for_probabilities_does_not_hand_the_scoring_to_a_fallback(server):
    def first_has_none(request):
        if request["model"] == "first" and request.get("logprobs"):
            return failure(400, "logprobs are not supported")
        return None

    server.override = first_has_none
    v = verify(CLAIM, client(server, "first").with_fallbacks([client(server, "second")]))
    assert (v.settings.model, v.settings.scoring) == ("openai:first or openai:second", "stated")
    assert [request["model"] for request in server.requests].count("second") == 1


def test_a_runnable_may_answer_with_text_and_nothing_else():
    assert verify(CLAIM, Scripted() | StrOutputParser()).verdict == "false"
    with pytest.raises(ModelError, match="not a message"):
        verify(CLAIM, Scripted() | (lambda message: {"answer": message.text}))


def test_a_fallback_scores_as_the_first_choice_did(server):
    model = client(server, "first").with_fallbacks([client(server, "second")])
    before = verify(CLAIM, model)
    server.override = lambda request: failure(500, "Down.") if request["model"] == "first" else None
    after = verify(CLAIM, model)
    assert (after.settings.scoring, after.strength) == ("token_probabilities", before.strength)


def test_a_model_that_streams_is_not_streamed_and_stays_as_it_was(server):
    model = client(server, streaming=True)
    assert verify(CLAIM, model).verdict == "false"
    assert (model.streaming, model.max_tokens, model.rate_limiter) == (True, None, None)
