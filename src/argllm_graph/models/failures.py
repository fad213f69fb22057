"""Tell what a provider's exception means, in one line that names the cause and holds no key."""

import os
import re
from collections.abc import Iterator, Mapping
from textwrap import shorten

from langchain_core import exceptions
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from argllm_graph.errors import ModelError, ModelUnavailableError

NO_KEY = "no key is needed"
"""OpenAI's client cannot be made without a key."""
_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?<=Bearer )\S+|\bsk-[\w*-]{6,}")
_CAP = re.compile(r"\bmax_(completion_|output_)?tokens\b")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _is(error: Exception, kind: str) -> bool:
    """Not every package raises LangChain's standard errors, but all name theirs alike."""
    return any(kind in base.__name__ for cause in _causes(error) for base in type(cause).__mro__)


def _status(error: Exception) -> int | None:
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        if isinstance(response, Mapping):  # boto's
            return response.get("ResponseMetadata", {}).get("HTTPStatusCode")  # type: ignore[no-any-return]
        if status := getattr(cause, "status_code", None) or getattr(response, "status_code", None):
            return int(status)
    return None


def is_rejection(error: object) -> bool:
    """The server will not take the request, whether for a setting, its words or the account."""
    if not isinstance(error, Exception) or isinstance(error, exceptions.ContextOverflowError):
        return False
    return _status(error) in (400, 403, 422)


def may_be_about_a_setting(error: Exception) -> bool:
    """A client raises by itself on an argument that it does not know."""
    return is_rejection(error) or (isinstance(error, TypeError | ValueError) and not _has_no_choices(error))


def _has_no_choices(error: Exception) -> bool:
    return isinstance(error, IndexError) or (_status(error) in (None, 200) and "choices" in str(error))


def is_about_the_cap(error: Exception) -> bool:
    """A cap on the reply may lie below a thinking budget, or go by a name that the server does not know."""
    return _status(error) in (400, 422) and bool(_CAP.search(str(error)))


def is_filtered(error: Exception) -> bool:
    """Azure raises an error where other providers reply with a refusal."""
    filtered = getattr(error, "code", None) in ("content_filter", "content_policy_violation")
    return filtered or (_status(error) is None and "content filter" in str(error))


def explained(error: Exception, name: str, chat: object, *, always: bool = False) -> ModelError:
    """`always` says that the plainest request is rejected too."""
    body, status = getattr(error, "body", None), _status(error)
    body = body.get("error", body) if isinstance(body, dict) else None
    said = without_keys(str(body.get("message", error) if isinstance(body, dict) else error), chat)
    keyless = _is(error, "Credentials") or (isinstance(error, TypeError) and "api_key" in said)  # Anthropic's
    if status == 401 or (status == 403 and always) or _is(error, "Authentication") or keyless:
        if NO_KEY in _keys(chat):
            prefixed = "openai:" + name.removeprefix("openai:")
            return ModelUnavailableError(
                f"The server wants a key. Set OPENAI_API_KEY, and name the model {prefixed}."
            )
        return ModelUnavailableError(f"{name} refused the API key. Check the key and its rights. ({said})")
    if status == 404 or isinstance(error, exceptions.ModelNotFoundError):
        return ModelUnavailableError(f"The server has no model {name}. Check the name and the URL. ({said})")
    if status == 402 or "insufficient_quota" in (getattr(error, "code", None), getattr(error, "type", None)):
        return ModelUnavailableError(f"The quota for {name} is used up. Add credit, then try again. ({said})")
    if always:
        return ModelUnavailableError(f"{name} rejects every request. Check its key and credit. ({said})")
    if _is(error, "Timeout"):
        return ModelError(f"{name} timed out. Try again, raise the timeout, or lower the concurrency.")
    if _is(error, "Connect"):
        return ModelUnavailableError(
            f"Cannot reach the server of {name}. Check its address and that it runs."
        )
    if status == 429 or isinstance(error, exceptions.ModelRateLimitError):
        return ModelError(f"{name} is over its rate limit. Wait, or lower the concurrency. ({said})")
    if status in (400, 403, 422):
        return ModelError(f"{name} rejected this request. ({said})")
    if _has_no_choices(error):
        return ModelError(f"The server of {name} sent a reply with no choices in it. Try again.")
    return ModelError(f"{name} failed with {type(error).__name__}: {said}")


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
