"""From a model's name to its provider's LangChain client, and what a provider's server needs of us."""

import math
import os
import string
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import httpx2
from langchain.chat_models import init_chat_model

from argllm_graph.errors import MissingExtraError, ModelError, ModelUnavailableError
from argllm_graph.models.failures import NO_KEY, without_keys
from argllm_graph.threads import check_cancelled

if TYPE_CHECKING:
    from argllm_graph.models.loading import Connection

ADDRESS_FIELDS = {"azure_openai": "azure_endpoint", "bedrock": "endpoint_url"}
AZURE_KEYS = ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")
OLLAMA_AT_ONCE = 4
OLLAMA_WINDOW = 4096


@cache
def _providers() -> list[str]:
    """LangChain keeps the list private, but gives it to whoever names a provider that is not on it."""
    try:
        init_chat_model("?", model_provider="?")
    except ValueError as error:
        return str(error).rpartition(": ")[2].split(", ")
    return []


def provider_of(name: str) -> str | None:
    """
    >>> provider_of("groq:llama"), provider_of("llama3:8b")
    ('groq', None)
    """
    prefix, colon, _ = name.strip().partition(":")
    return prefix if colon and prefix in _providers() else None


def connect(name: str, connection: "Connection") -> Any:
    """A prefix chooses the client and the key. A bare name with a base URL is OpenAI's protocol, keyless."""
    provider, url, options = provider_of(name), connection.base_url, connection.chat_fields
    keyless = bool(url and not provider and url != connection.openai_default_url)
    if url:
        if not provider:
            provider, name = "openai", f"openai:{name}"
        options[ADDRESS_FIELDS.get(provider, "base_url")] = url
        if provider == "openai" and (keyless or not os.environ.get("OPENAI_API_KEY")):
            options["api_key"] = NO_KEY
    if provider == "azure_openai" and not any(map(os.environ.get, AZURE_KEYS)):  # It would take OpenAI's.
        raise ModelUnavailableError(f"Cannot use {name}: set {' or '.join(AZURE_KEYS)}.")
    if provider in ("openai", "azure_openai") and not os.environ.get("OPENAI_PROXY"):
        options["http_client"] = _lending_client()
    elif provider == "ollama":  # Its timeout also runs while a request waits for those before it.
        options["client_kwargs"] = {"timeout": connection.timeout * connection.concurrency}
    elif provider in ("mistralai", "bedrock", "bedrock_converse"):  # These take none with a call.
        options["timeout"] = math.ceil(connection.timeout)
    chat = _initialised(name, options)
    if keyless or provider == "azure_openai":
        chat.root_client.organization = chat.root_client.project = None
    if url and not any(url.rstrip("/") in field for field in vars(chat).values() if isinstance(field, str)):
        raise ModelUnavailableError(f"{name} takes no base URL. Pass a chat model that has the address.")
    return chat


def _initialised(name: str, options: dict[str, Any]) -> Any:
    try:
        return init_chat_model(name or "?", **options)
    except ImportError as error:
        raise MissingExtraError(f"Cannot use {name}. {without_keys(str(error))}") from None
    except Exception as error:
        if "infer model provider" in str(error):
            raise ModelUnavailableError(
                f'Unknown model "{name}". Write provider:model, as in openai:gpt-4o-mini or ollama:qwen3.'
            ) from None
        raise ModelUnavailableError(f"Cannot use {name}: {without_keys(str(error))}") from None


@cache
def _lending_client() -> httpx2.Client:
    from openai import DefaultHttpxClient

    trust, idle = httpx2.create_ssl_context(), list[httpx2.Client]()

    class LendingClient(DefaultHttpxClient):
        """Lends each request a client of its own, which keeps its connection open for the next.

        One client's pool polls every idle socket under one lock, twice a request. Dozens of threads wait for
        that lock instead of the server, which leaves more sockets idle and makes the wait longer still.
        """

        def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
            check_cancelled()  # The SDK's own retries come through here too.
            try:
                client = idle.pop()
            except IndexError:
                client = DefaultHttpxClient(verify=trust)
            try:
                return client.send(request, **options)
            finally:
                idle.append(client)

    return LendingClient(verify=trust)


class OllamaWindow:
    """Ollama silently cuts a prompt that does not fit its window, so the window grows to fit.

    Each change makes it load the model again, so the window only ever doubles.
    """

    def __init__(self, client: Any) -> None:
        self._client, self._size = client, OLLAMA_WINDOW
        self._largest: int | None = client.num_ctx

    def holding(self, prompt: str, reply_tokens: int) -> int:
        # A high estimate: three English letters make a token, and so does any other byte.
        letters = sum(map(prompt.count, string.ascii_letters + " "))
        tokens = len(prompt.encode(errors="replace")) - letters * 2 // 3
        if tokens > OLLAMA_WINDOW:
            self._largest = self._largest or self._trained_window()
        if self._largest and tokens > self._largest:
            raise ModelError(
                f"The prompt has up to {tokens:,} tokens, and the window of {self._client.model} holds "
                f"{self._largest:,}. Shorten the context, or use a model with a larger window (num_ctx)."
            )
        size = self._size = max(self._size, 1 << (tokens + reply_tokens).bit_length())
        return min(size, self._largest or size)

    def _trained_window(self) -> int | None:
        from ollama import Client

        with suppress(Exception):  # The request itself will say what is wrong with the server.
            shown = Client(self._client.base_url, **self._client.client_kwargs).show(self._client.model)
            facts = shown.modelinfo or {}
            return int(facts[f"{facts['general.architecture']}.context_length"])
        return None
