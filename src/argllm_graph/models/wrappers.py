"""Reach the chat models inside LangChain's `bind`, `with_config`, `with_retry` and `with_fallbacks`."""

from collections.abc import Callable
from typing import Any


def _fields(chat: object) -> dict[str, Any]:
    """Its own fields. `hasattr` would not do, since a wrapper passes attributes on."""
    return getattr(type(chat), "model_fields", {})


def field_among(names: tuple[str, ...], client: object) -> str | None:
    return next((name for name in names if name in _fields(client)), None)


def clients(chat: Any) -> list[Any]:
    """The models that may answer, first choice first."""
    if "bound" in _fields(chat):
        return clients(chat.bound)
    if "fallbacks" in _fields(chat):
        return [client for choice in chat.runnables for client in clients(choice)]
    return [chat]


def with_clients(chat: Any, change: Callable[[Any], Any]) -> Any:
    """The same wrappers around changed models. The caller's own objects stay as they are."""
    if "bound" in _fields(chat):
        return chat.model_copy(update={"bound": with_clients(chat.bound, change)})
    if "fallbacks" in _fields(chat):
        first, *others = (with_clients(choice, change) for choice in chat.runnables)
        return chat.model_copy(update={"runnable": first, "fallbacks": others})
    return change(chat)


def name_of(chat: Any) -> str:
    """`provider:model`, for every model that may answer."""
    names = []
    for client in clients(chat):
        title = getattr(client, "model_name", None) or getattr(client, "model", None)
        provider = type(client).__name__
        names.append(
            f"{provider.removeprefix('Chat').lower()}:{title}" if isinstance(title, str) else provider
        )
    return " or ".join(dict.fromkeys(names))
