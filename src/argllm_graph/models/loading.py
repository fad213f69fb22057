"""From what a caller names or passes to a `Model`."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, get_args

from argllm_graph.errors import InputError, needs_extra
from argllm_graph.models.profiles import DEFAULT_MODEL
from argllm_graph.models.requests import Model

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from argllm_graph.models.local.entailment import Entailment

ModelLike: TypeAlias = "str | BaseChatModel | Model | None"
Quantization = Literal["auto", "none", "int8", "4bit", "8bit"]
T = TypeVar("T")

_loading = threading.RLock()
_by_object: dict[int, Any] = {}
_traits_by_name: dict[tuple[str, str | None], Any] = {}


@dataclass(frozen=True)
class Connection:
    """How to reach or load a model."""

    base_url: str | None = None
    quantization: Quantization = "auto"
    timeout: float = 60.0
    concurrency: int = 32
    rate_limiter: Any = None
    cache: Any = None

    def __post_init__(self) -> None:
        if self.quantization not in get_args(Quantization):
            raise InputError(f"The quantization is one of {', '.join(get_args(Quantization))}.")
        if not (isinstance(self.timeout, int | float) and 0 < self.timeout <= 86_400):
            raise InputError("The timeout is a number of seconds above 0, and at most a day.")
        if not (isinstance(self.concurrency, int) and 1 <= self.concurrency <= 1024):
            raise InputError("The concurrency is a whole number from 1 to 1,024.")

    @property
    def openai_default_url(self) -> str | None:
        return os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")

    @property
    def openai_url(self) -> str | None:
        """Where an OpenAI client made from this would send its requests, if not to OpenAI."""
        return self.base_url or self.openai_default_url

    @property
    def chat_fields(self) -> dict[str, Any]:
        """The settings that LangChain's chat models carry out themselves."""
        fields = {"rate_limiter": self.rate_limiter, "cache": self.cache}
        return {name: value for name, value in fields.items() if value is not None}

    def refuse_chat_fields(self, model: str) -> None:
        for name in self.chat_fields:
            raise InputError(f"A {name.replace('_', ' ')} is for chat models, not {model}. Leave it out.")


def named(model: ModelLike) -> ModelLike:
    """The model that a caller means by leaving it out."""
    return os.environ.get("ARGLLM_MODEL") or DEFAULT_MODEL if model is None else model


def shares_address(model: ModelLike, *models: ModelLike) -> bool:
    """Whether an address that was given for `models` is meant for `model`, whose key would be sent there.

    It belongs to the bare names among them, else to the first provider. Weights and objects need none.

    >>> shares_address("openai:b", "openai:a"), shares_address("openai:b", "llama", "openai:b")
    (True, False)
    """
    remote = [name for name in models if isinstance(name, str) and not name.startswith("huggingface:")]
    if not remote or not isinstance(model, str) or model.startswith("huggingface:"):
        return not remote
    from argllm_graph.models.providers import provider_of

    providers = [provider_of(name) for name in remote]
    return provider_of(model) in (None, providers[0] if all(providers) else None)


def load_model(model: ModelLike = None, connection: Connection | None = None) -> Model:
    """Local weights are loaded once a process, and shared by everyone who names them."""
    model, connection = named(model), connection or Connection()
    with _loading:
        if isinstance(model, str):
            return _from_name(model.strip(), connection)
        if not isinstance(model, Model):
            return _from_object(model, connection)
        connection.refuse_chat_fields(model.name)
        return model


def _needs_weights(name: str) -> AbstractContextManager[None]:
    way_out = "To do without, name a hosted model with --model or ARGLLM_MODEL, as in openai:gpt-4o-mini. "
    return needs_extra("local", "The embedded model" if name == DEFAULT_MODEL else name, way_out)


def _from_name(name: str, connection: Connection) -> Model:
    if name.startswith("huggingface:"):
        connection.refuse_chat_fields("local weights")
        if connection.base_url and name == DEFAULT_MODEL:
            raise InputError("A base URL needs the name of a model on that server, such as openai:my-model.")
        with _needs_weights(name):
            from argllm_graph.models.local.weights import load_weights
        return load_weights(name, connection.quantization)

    from argllm_graph.models.chat import ChatModel, Traits
    from argllm_graph.models.providers import connect

    chat = connect(name, connection)
    key = (name, connection.base_url or getattr(chat, "openai_api_base", None))
    traits = _traits_by_name.setdefault(key, Traits())
    return ChatModel(name, chat, traits, connection)


def _from_object(chat: Any, connection: Connection) -> Model:
    from langchain_core.runnables import Runnable

    from argllm_graph.models.chat import ChatModel, Traits
    from argllm_graph.models.clients import clients, has_field, name_of, with_clients

    def equipped(client: Any) -> Any:
        if not has_field(client, "rate_limiter"):
            connection.refuse_chat_fields(f"a {type(client).__name__}")
        return client.model_copy(update=connection.chat_fields)

    if not isinstance(chat, Runnable):
        raise InputError(f"A model is a LangChain chat model or its name, not {type(chat).__name__}.")
    if pipeline := getattr(getattr(clients(chat)[0], "llm", None), "pipeline", None):
        from argllm_graph.models.local.weights import borrow_weights

        connection.refuse_chat_fields("local weights")
        return _once_for(chat, lambda: borrow_weights(pipeline))
    used = with_clients(chat, equipped) if connection.chat_fields else chat
    return ChatModel(name_of(chat), used, _once_for(chat, Traits), connection)


def _once_for(chat: object, make: Callable[[], T]) -> T:
    """Keep a value for as long as the caller keeps their model, which is not hashable."""
    if id(chat) not in _by_object:
        _by_object[id(chat)] = make()
        weakref.finalize(chat, _by_object.pop, id(chat))
    value: T = _by_object[id(chat)]
    return value


def load_entailment(name: str, *, quantized: bool) -> "Entailment":
    from argllm_graph.models.local import weights

    with _loading:
        return weights.load_entailment(name, quantized=quantized)


def download(model: ModelLike, connection: Connection, entailment_model: str | None) -> None:
    if isinstance(model, str) and model.startswith("huggingface:") and not connection.base_url:
        with _needs_weights(model):
            from argllm_graph.models.local import hub
        hub.folder_of(model)
        if entailment_model:
            hub.folder_of(entailment_model)


def download_embeddings(name: str) -> None:
    with needs_extra("local", "Searching evidence by meaning"):
        from argllm_graph.models.local import hub
    hub.folder_of(name)
