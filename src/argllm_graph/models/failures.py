"""Turn a provider's exception into one line that names the cause and holds no key."""

import os
import re
from collections.abc import Iterator
from textwrap import shorten

from langchain_core import exceptions
from pydantic import SecretStr

from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.models.wrappers import clients

_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?<=Bearer )\S+|\bsk-[\w*-]{6,}")
_CAP = re.compile(r"\bmax_(completion_|output_)?tokens\b")


def may_be_about_logprobs(error: Exception) -> bool:
    """Clients without log-probabilities raise `TypeError`, and servers answer 400, 403 or 422."""
    if isinstance(error, exceptions.ContextOverflowError):
        return False
    rejections = (TypeError, ValueError, exceptions.ModelInvalidRequestError)
    return isinstance(error, rejections) or getattr(error, "status_code", None) in (400, 403, 422)


def is_about_the_cap(error: Exception) -> bool:
    """A cap on the reply may lie below a thinking budget, or go by a name that the server does not know."""
    return getattr(error, "status_code", None) in (400, 422) and bool(_CAP.search(str(error)))


def _keys(chat: object) -> Iterator[str]:
    yield from (value for name, value in os.environ.items() if name.endswith(("_API_KEY", "_TOKEN")))
    for client in clients(chat):
        fields = getattr(client, "__dict__", {})
        yield from (value.get_secret_value() for value in fields.values() if isinstance(value, SecretStr))
        yield from (
            str(value).removeprefix("Bearer ") for value in (fields.get("default_headers") or {}).values()
        )


def without_keys(text: str, chat: object = None) -> str:
    for key in sorted(_keys(chat), key=len, reverse=True):
        if len(key) > 3:
            text = text.replace(key, "***")
    return shorten(_CREDENTIALS.sub("***", text), 240, placeholder="...")


def explained(error: Exception, name: str, chat: object) -> ModelError:
    body = getattr(error, "body", None)
    said = without_keys(str(body.get("message", error) if isinstance(body, dict) else error), chat)
    status = getattr(error, "status_code", None)
    if isinstance(error, exceptions.ModelAuthenticationError) or status in (401, 403):
        return ModelUnavailableError(f"{name} refused the API key. Check the key and its rights. ({said})")
    if isinstance(error, exceptions.ModelNotFoundError) or status == 404:
        return ModelUnavailableError(f"The server has no model {name}. Check the name and the URL. ({said})")
    if "insufficient_quota" in (getattr(error, "code", None), getattr(error, "type", None)) or status == 402:
        return ModelUnavailableError(f"The quota for {name} is used up. Add credit, then try again. ({said})")
    if isinstance(error, exceptions.ModelTimeoutError | TimeoutError):
        return ModelError(f"{name} timed out. Try again, or raise the timeout.")
    if isinstance(error, exceptions.ModelConnectionError | ConnectionError):
        return ModelUnavailableError(
            f"Cannot reach the server of {name}. Check its address and that it runs."
        )
    if isinstance(error, exceptions.ModelRateLimitError) or status == 429:
        return ModelError(f"{name} is over its rate limit. Wait, or lower the concurrency. ({said})")
    return ModelError(f"{name} failed with {type(error).__name__}: {said}")
