"""Set up a LangChain chat model for one kind of call, inside whatever wraps it.

The wrappers are `bind`, `with_config`, `with_retry` and `with_fallbacks`. No caller's object is changed.
"""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from langchain_core.caches import RETURN_VAL_TYPE, BaseCache
from langchain_core.rate_limiters import BaseRateLimiter

from argllm_graph.threads import check_cancelled

ALTERNATIVES = 5  # Some servers list no more for a token.
THINKING_TOKENS = 4096
LENGTH_FIELDS = ("max_tokens", "num_predict", "max_output_tokens", "max_new_tokens")
TIMEOUT_FIELDS = ("request_timeout", "default_request_timeout")

# It logs a traceback for each error that it raises, which Python would print for want of a handler.
logging.getLogger("langchain_aws").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Call:
    """What a call asks for besides its messages. `schema` is JSON text, and `window` is Ollama's."""

    cap: int | None
    logprobs: bool = False
    schema: str | None = None
    cached: bool = True
    window: int | None = None


def has_field(client: object, name: str) -> bool:
    """`hasattr` would not do, since a wrapper passes attributes on."""
    return name in getattr(type(client), "model_fields", {})


def is_a(client: object, kind: str) -> bool:
    """`isinstance`, for a class whose package may not be installed."""
    return any(base.__name__ == kind for base in type(client).__mro__)


def clients(chat: Any) -> list[Any]:
    """The models that may answer, first choice first."""
    if has_field(chat, "bound"):
        return clients(chat.bound)
    if has_field(chat, "fallbacks"):
        return [client for choice in chat.runnables for client in clients(choice)]
    return [chat]


def with_clients(chat: Any, change: Callable[[Any], Any]) -> Any:
    """The same wrappers around changed models."""
    if has_field(chat, "bound"):
        return chat.model_copy(update={"bound": with_clients(chat.bound, change)})
    if has_field(chat, "fallbacks"):
        first, *others = (with_clients(choice, change) for choice in chat.runnables)
        return chat.model_copy(update={"runnable": first, "fallbacks": others})
    return change(chat)


def name_of(chat: Any) -> str:
    """`provider:model`, for every model that may answer."""
    names = []
    for client in clients(chat):
        titles = (getattr(client, f, None) for f in ("model_name", "model", "model_id", "deployment_name"))
        title, kind = next((t for t in titles if isinstance(t, str)), None), type(client).__name__
        names.append(f"{kind.removeprefix('Chat').lower()}:{title}" if title else kind)
    return " or ".join(dict.fromkeys(names))


def keeps_time(client: Any) -> bool:
    """Whether it gives up by itself, or waits its turn at a rate limiter. OpenRouter retries for minutes."""
    if any(getattr(client, name, None) for name in ("timeout", "request_timeout", "rate_limiter")):
        return True
    return not is_a(client, "ChatOpenRouter") and any(has_field(client, name) for name in TIMEOUT_FIELDS)


def prepared(client: Any, call: Call, timeout: float, global_cache: BaseCache | None) -> Any:
    """A runnable that makes this call."""
    fields, arguments = _fields(client, call), _arguments(client, call, timeout)
    if has_field(client, "cache"):
        cache = global_cache if client.cache in (None, True) else client.cache
        if isinstance(cache, BaseCache):
            fields["cache"] = call.cached and _CacheFor(cache, vars(client) | fields)
        if fields or client.rate_limiter:
            client = client.model_copy(update=fields | {"rate_limiter": _Cancellable(client.rate_limiter)})
    if call.schema:
        with suppress(NotImplementedError, ValueError, AttributeError):
            # Without its parser, which would discard the usage and raise on a reply that was cut off.
            arguments |= client.with_structured_output(json.loads(call.schema)).first.kwargs
    return client.bind(**arguments)


def _fields(client: Any, call: Call) -> dict[str, Any]:
    """What to change in a copy of a provider's client. Any other model may keep state, so is not copied."""
    length = next((name for name in LENGTH_FIELDS if has_field(client, name)), None)
    if not length:
        return {}
    fields: dict[str, Any] = {"disable_streaming": True, "streaming": False}
    if call.cap:
        owners = (getattr(client, length) or 0) if call.cap > THINKING_TOKENS else 0
        fields[length] = max(call.cap, owners)
    if is_a(client, "ChatOllama"):
        fields |= {"reasoning": client.reasoning or False, "num_ctx": client.num_ctx or call.window}
    return {name: value for name, value in fields.items() if has_field(client, name)}


def _arguments(client: Any, call: Call, timeout: float) -> dict[str, Any]:
    arguments: dict[str, Any] = {"logprobs": True, "top_logprobs": ALTERNATIVES} if call.logprobs else {}
    if is_a(client, "ChatOllama"):
        arguments["stream"] = False  # It ignores `disable_streaming`.
    elif is_a(client, "ChatOpenRouter"):
        arguments["timeout_ms"] = client.request_timeout or round(timeout * 1000)
    elif (is_a(client, "ChatGoogleGenerativeAI") and client.timeout is None) or any(
        has_field(client, name) and getattr(client, name) is None for name in TIMEOUT_FIELDS
    ):
        arguments["timeout"] = timeout
    return arguments


class _CacheFor(BaseCache):
    """One model's part of a cache. LangChain's key can lack the name and settings, as Ollama's does."""

    def __init__(self, cache: BaseCache, fields: dict[str, Any]) -> None:
        plain = {name: value for name, value in fields.items() if isinstance(value, str | int | float)}
        plain.pop("num_ctx", None)  # It follows the longest prompt so far, and changes no reply.
        self._cache, self._key = cache, hashlib.sha256(repr(sorted(plain.items())).encode()).hexdigest()

    def lookup(self, prompt: str, llm_string: str) -> RETURN_VAL_TYPE | None:
        return self._cache.lookup(prompt, llm_string + self._key) or None

    def update(self, prompt: str, llm_string: str, return_val: RETURN_VAL_TYPE) -> None:
        self._cache.update(prompt, llm_string + self._key, return_val)

    def clear(self, **kwargs: Any) -> None:
        self._cache.clear(**kwargs)


class _Cancellable(BaseRateLimiter):
    """LangChain asks the rate limiter last, before each try. So this is where a cancelled call ends."""

    def __init__(self, limiter: BaseRateLimiter | None) -> None:
        self._limiter = limiter

    def acquire(self, *, blocking: bool = True) -> bool:
        allowed = self._limiter is None or self._limiter.acquire(blocking=blocking)
        check_cancelled()
        return allowed

    async def aacquire(self, *, blocking: bool = True) -> bool:
        return self._limiter is None or await self._limiter.aacquire(blocking=blocking)
