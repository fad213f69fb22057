"""Turn a provider's exception into one line that names the cause and holds no key."""

import os
import re
from collections.abc import Iterator, Mapping
from textwrap import shorten

from langchain_core import exceptions
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from argllm_graph.errors import ModelError, ModelUnavailableError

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


def _keys(value: object, name: str = "", depth: int = 8) -> Iterator[str]:
    """The secrets in a model, the runnables around it, its headers or the environment."""
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, str) and name.lower().endswith(("key", "token", "secret", "authorization")):
        yield value.removeprefix("Bearer ")
    elif depth and isinstance(value, list):
        for item in value:
            yield from _keys(item, name, depth - 1)
    elif depth and isinstance(value, Mapping | Runnable):
        for field, item in (value if isinstance(value, Mapping) else vars(value)).items():
            yield from _keys(item, str(field), depth - 1)


def without_keys(text: str, chat: object = None) -> str:
    for key in sorted([*_keys(os.environ), *_keys(chat)], key=len, reverse=True):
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
