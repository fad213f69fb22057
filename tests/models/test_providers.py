"""Each provider's real LangChain package, against a loopback stub of its wire format."""

import os
import re
import socket
import threading
import time
from importlib import import_module

import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.globals import set_llm_cache

from argllm_graph import verify
from argllm_graph.batch import SQLiteCache, verify_many
from argllm_graph.cli.options import ModelChoice
from argllm_graph.errors import MissingExtraError, ModelError, ModelUnavailableError
from argllm_graph.models import Prompt, Write, load_model, loading
from tests.models.wire_formats import ProviderStub
from tests.stub_server import completion, failure

CLAIM = "Bats are blind."
CLAIMS = [f"Claim {number} holds." for number in range(8)]
CLAUDE = "anthropic.claude-3-5-haiku-20241022-v1:0"
# The package, its class, a model's name, and the variables of the key and the address.
PROVIDERS = {
    "openai": ("openai", "ChatOpenAI", "stub", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "azure_openai": ("openai", "AzureChatOpenAI", "stub", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    "anthropic": ("anthropic", "ChatAnthropic", "stub", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "google_genai": (
        "google_genai",
        "ChatGoogleGenerativeAI",
        "stub",
        "GOOGLE_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
    ),
    "ollama": ("ollama", "ChatOllama", "stub", "OLLAMA_API_KEY", "OLLAMA_HOST"),
    "groq": ("groq", "ChatGroq", "stub", "GROQ_API_KEY", "GROQ_API_BASE"),
    "mistralai": ("mistralai", "ChatMistralAI", "stub", "MISTRAL_API_KEY", "MISTRAL_BASE_URL"),
    "openrouter": ("openrouter", "ChatOpenRouter", "stub", "OPENROUTER_API_KEY", "OPENROUTER_API_BASE"),
    "bedrock": ("aws", "ChatBedrock", CLAUDE, "AWS_ACCESS_KEY_ID", "AWS_ENDPOINT_URL"),
    "bedrock_converse": ("aws", "ChatBedrockConverse", CLAUDE, "AWS_ACCESS_KEY_ID", "AWS_ENDPOINT_URL"),
}
FILTERED = failure(400, "The response was filtered.", "content_filter")
WITH_LOGPROBS = ("openai", "azure_openai", "ollama", "openrouter")
every_provider = pytest.mark.parametrize("provider", PROVIDERS)


@pytest.fixture(autouse=True)
def server(own_environment, monkeypatch, tmp_path):
    """Every provider has a key of its own and the stub's address, and nothing else can be looked up."""
    look_up = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1"
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(loading, "_traits_by_name", {})
    prefixes = ("AWS_", "AZURE_", "GOOGLE_", "GEMINI_", "ANTHROPIC_", "LANGSMITH_GATEWAY")
    for name in [name for name in os.environ if name.startswith(prefixes) or name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    with ProviderStub() as stub:
        settings = {
            "OPENAI_API_VERSION": "2024-10-21",
            "OPENAI_ORG_ID": "org-of-openai",
            "OPENAI_PROJECT_ID": "project-of-openai",
            "GOOGLE_GENAI_USE_VERTEXAI": "false",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(tmp_path / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
        }
        for provider, (*_, key, address) in PROVIDERS.items():
            settings |= {key: key_of(provider), address: stub.address_of(provider)}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield stub


def key_of(provider):
    return f"key-of-{provider.removesuffix('_converse')}"


def name_of(provider):
    return f"{provider}:{PROVIDERS[provider][2]}"


def object_of(provider, **fields):
    package, kind, model, *_ = PROVIDERS[provider]
    return getattr(import_module(f"langchain_{package}"), kind)(**{"model": model} | fields)


def question(request):
    return request["messages"][-1]["content"]


@every_provider
@pytest.mark.parametrize("given", [name_of, object_of])
def test_a_claim_is_verified_first_time(server, provider, given, capfd):
    v = verify(CLAIM, given(provider))
    assert (v.verdict, v["A1"].base_score) == ("false", pytest.approx(0.8))
    assert v.settings.scoring == ("token_probabilities" if provider in WITH_LOGPROBS else "stated")
    assert v.settings.model.endswith(f":{PROVIDERS[provider][2]}")
    assert v.usage.input_tokens == 10 * len(server.requests)
    assert all(request["cap"] < 500 and not request.get("stream") for request in server.requests)
    assert capfd.readouterr().err == ""


@every_provider
def test_a_base_url_gets_the_named_providers_key_and_no_other(server, provider):
    verify(CLAIM, name_of(provider), base_url=server.address_of(f"own/{provider}"), depth=0)
    for request in server.requests:
        assert request["path"].startswith(f"/own/{provider}/")
        assert set(re.findall(r"key-of-\w+", request["headers"])) == {key_of(provider)}
        assert ("org-of-openai" in request["headers"]) == (provider == "openai")
        assert f"{provider}:" not in request.get("model", "")


@pytest.mark.parametrize("name", ["llama3:8b", "gpt-4o-mini"])
def test_a_bare_name_takes_nothing_of_openais_to_another_server(server, name):
    verify(CLAIM, name, base_url=server.url, depth=0)
    (request,) = server.requests
    assert request["model"] == name
    assert "of-openai" not in request["headers"]
    server.override = lambda request: failure(401, "Who are you?")
    with pytest.raises(ModelUnavailableError, match=f"Set OPENAI_API_KEY, and name the model openai:{name}"):
        verify(CLAIM, name, base_url=server.url, depth=0)


@pytest.mark.parametrize("scorer", ["anthropic", "groq", "openai"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_base_url_is_not_given_to_a_second_model_of_another_provider(server, scorer, order):
    first, second = ["llama", name_of(scorer)][::order]
    verify(CLAIM, first, scoring_model=second, base_url=server.url)
    assert {(r["path"].split("/")[1], key_of(scorer) in r["headers"]) for r in server.requests} == {
        ("v1", False),
        (scorer, True),
    }


@pytest.mark.parametrize(
    ("model", "reached"), [("qwen", "v1"), ("groq:stub", "groq"), ("openai:stub", "openai")]
)
def test_the_environments_address_gets_no_key_of_a_model_named_later(server, monkeypatch, model, reached):
    monkeypatch.setenv("ARGLLM_MODEL", "llama")
    monkeypatch.setenv("ARGLLM_BASE_URL", server.url)
    verify(CLAIM, **ModelChoice({"model": model}).load())
    assert {request["path"].split("/")[1] for request in server.requests} == {reached}


@every_provider
def test_a_schema_is_enforced_by_the_provider(server, provider):
    server.override = lambda request: completion('{"blind": false}')
    schema = {"type": "object", "properties": {"blind": {"type": "boolean"}}, "required": ["blind"]}
    (reply,) = load_model(name_of(provider)).ask([Write(Prompt((("user", CLAIM),)), 50, schema=schema)])
    assert (reply.text, reply.usage.input_tokens) == ('{"blind": false}', 10)
    assert [(request["structured"], request["cap"]) for request in server.requests] == [(True, 50)]


@every_provider
def test_a_thinker_gets_more_room_and_not_its_cached_silence(server, provider):
    server.override = lambda request: completion("", "length") if request["cap"] < 1000 else None
    v = verify(CLAIM, object_of(provider), cache=InMemoryCache())
    assert (v.verdict, len(v.arguments)) == ("false", 3)


@every_provider
def test_one_moderated_row_is_one_error(server, provider):
    server.override = lambda request: failure(403, "Flagged.") if CLAIMS[3] in question(request) else None
    results = list(verify_many(CLAIMS, name_of(provider), depth=0))
    assert [bool(result.error) for result in results] == [claim == CLAIMS[3] for claim in CLAIMS]
    assert "Flagged." in results[3].error
    assert "key" not in results[3].error


@every_provider
@pytest.mark.parametrize("status", [400, 401, 403])
def test_a_dead_account_stops_the_batch_whatever_its_status(server, provider, status):
    server.override = lambda request: failure(status, f"The balance of {key_of(provider)} is too low.")
    with pytest.raises(ModelUnavailableError, match="is too low") as raised:
        list(verify_many(CLAIMS * 10, name_of(provider)))
    assert len(server.requests) < 20
    assert key_of(provider) not in str(raised.value)


def test_credit_that_runs_out_in_mid_batch_stops_it(server):
    low = failure(400, "Your credit balance is too low to access the Anthropic API.")
    server.override = lambda request: low if len(server.requests) > 4 else None
    results = []
    with pytest.raises(ModelUnavailableError, match="credit balance"):
        results.extend(verify_many(CLAIMS, name_of("anthropic"), depth=0, concurrency=1))
    assert [result.error for result in results] == [None] * 2


@pytest.mark.parametrize("fault", [failure(400, "No."), failure(403, "No."), completion("True")])
@pytest.mark.parametrize("row", [0, 3])
def test_a_run_keeps_one_way_of_scoring(server, fault, row):
    server.override = lambda r: fault if r.get("logprobs") and CLAIMS[row] in question(r) else None
    results = list(verify_many(CLAIMS, name_of("openai"), depth=0, concurrency=1))
    assert results.pop(row).error
    assert {result.verification.settings.scoring for result in results} == {"token_probabilities"}


@pytest.mark.parametrize(
    ("provider", "filtered"),
    [("azure_openai", FILTERED), *((provider, completion("", "content_filter")) for provider in PROVIDERS)],
)
def test_an_argument_that_a_filter_stops_is_declined(server, provider, filtered):
    server.override = lambda request: filtered if "against this claim" in question(request) else None
    v = verify(CLAIM, name_of(provider))
    assert [(dropped.relation, dropped.reason) for dropped in v.dropped] == [("attack", "declined")]


@pytest.mark.parametrize("scoring", ["auto", "stated"])
def test_an_argument_that_a_filter_will_not_score_is_declined_with_all_below_it(server, scoring):
    def filter_scoring(request):
        scores = request["cap"] != 64 or "0 to 100" in str(request["messages"])
        return (
            FILTERED
            if scores
            and question(request).startswith(("Point 1 against (Bats", "Claim: Point 1 against (Bats"))
            else None
        )

    server.override = filter_scoring
    v = verify(CLAIM, name_of("azure_openai"), depth=2, scoring=scoring)
    assert {argument.id for argument in v.arguments} == {"C", "S1", "S1.S1", "S1.A1"}
    assert [(d.parent, d.reason, d.text) for d in v.dropped] == [
        ("C", "declined", "Point 1 against (Bats are blind).")
    ]
    assert (v.settings.scoring == "stated") == (scoring == "stated")


def test_a_claim_that_a_filter_will_not_score_is_an_error(server):
    server.override = lambda request: FILTERED if CLAIM in question(request) else None
    with pytest.raises(ModelError, match="refused"):
        verify(CLAIM, name_of("azure_openai"))


def test_five_alternatives_to_a_token_are_enough(server):
    server.override = lambda r: failure(400, "At most 5.") if r.get("top_logprobs", 0) > 5 else None
    assert verify(CLAIM, name_of("openai")).settings.scoring == "token_probabilities"


@pytest.mark.parametrize("provider", ["openai", "azure_openai", "groq", "mistralai", "openrouter"])
def test_a_reply_with_no_choices_is_named(server, provider):
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "stub", "system_fingerprint": None}
    server.override = lambda request: (200, body | {"choices": []})
    with pytest.raises(ModelError, match="no choices") as raised:
        verify(CLAIM, name_of(provider), depth=0)
    assert not isinstance(raised.value, ModelUnavailableError)


@pytest.mark.parametrize("provider", ["google_genai", "ollama", "openrouter"])
def test_a_silent_server_is_given_up_on(server, provider):
    server.latency = 0.5
    with pytest.raises(ModelError, match="timed out"):
        verify(CLAIM, object_of(provider, max_retries=1), depth=0, timeout=0.1)


@pytest.mark.parametrize("where", ["given", "global"])
def test_two_ollama_models_share_a_cache_and_no_reply(server, where):
    cache = InMemoryCache()
    set_llm_cache(cache if where == "global" else None)
    try:
        for name in ("ollama:a", "ollama:b", "ollama:a"):
            verify(CLAIM, name, depth=0, cache=cache if where == "given" else None)
    finally:
        set_llm_cache(None)
    assert [request["model"] for request in server.requests] == ["a", "b"]


@pytest.mark.parametrize("given", [name_of, object_of])
def test_ollama_is_asked_not_to_think_and_is_not_flooded(server, given):
    turn = threading.Lock()

    def one_at_a_time(request):
        with turn:
            time.sleep(0.01)

    server.override = one_at_a_time
    assert not any(result.error for result in verify_many(CLAIMS, given("ollama")))
    assert server.peak <= 4
    assert {request["think"] for request in server.requests} == {False}


def test_ollamas_window_grows_to_hold_the_prompt_and_stays(server):
    model = load_model("ollama:stub")
    for words in (10, 5000, 10):
        model.ask([Write(Prompt((("user", "word " * words),)), 10)])
    assert [request["options"]["num_ctx"] for request in server.requests] == [4096, 16384, 16384]


@pytest.mark.parametrize(("fields", "window"), [({}, "16,384"), ({"num_ctx": 2048}, "2,048")])
def test_a_prompt_that_ollama_would_cut_is_refused(server, fields, window):
    with pytest.raises(ModelError, match=f"holds {window}"):
        load_model(object_of("ollama", **fields)).ask([Write(Prompt((("user", "word " * 20_000),)), 10)])
    assert not server.requests


@pytest.mark.parametrize(
    "provider", ["openai", "azure_openai", "anthropic", "google_genai", "groq", "openrouter"]
)
def test_a_missing_key_is_named(server, monkeypatch, provider):
    key = PROVIDERS[provider][3]
    monkeypatch.delenv(key)
    with pytest.raises(ModelUnavailableError, match=key):
        verify(CLAIM, name_of(provider))


def test_a_missing_provider_names_its_package():
    with pytest.raises(MissingExtraError, match="pip install langchain-cohere"):
        load_model("cohere:command")


def test_a_prompt_that_gemini_blocks_is_declined(server):
    blocked = 200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    server.override = lambda request: blocked if "against this claim" in question(request) else None
    assert [dropped.reason for dropped in verify(CLAIM, name_of("google_genai")).dropped] == ["declined"]


@every_provider
def test_a_rerun_is_served_from_a_cache_on_disk(server, provider, tmp_path):
    first = verify(CLAIM, name_of(provider), cache=SQLiteCache(tmp_path / "cache.db"))
    server.requests.clear()
    loading._traits_by_name.clear()
    again = verify(CLAIM, name_of(provider), cache=SQLiteCache(tmp_path / "cache.db"))
    assert (again.strength, again.settings.scoring) == (first.strength, first.settings.scoring)
    assert len(server.requests) == 0
