"""Every reply a model has given, kept so that no method and no rerun pays for a request twice."""

import threading
from collections.abc import Callable, Sequence
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from argllm_graph.errors import ModelError
from argllm_graph.models import Connection, Model, Reply, Request, Write, total_usage
from argllm_graph.models.cache import SQLiteCache
from argllm_graph.models.replies import stated_number
from argllm_graph.resources import Resources
from argllm_graph.verification import Usage

Question = TypeVar("Question")
_REPLY = TypeAdapter(Reply)


class ReplyStore:
    """A SQLite file, or without a path a store for one run.

    A reply that cannot be used is shared within its run like any other, and asked for again by the next.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.paid = Usage()
        """The cost of the requests that were not here yet."""
        self._lock = threading.Lock()
        self._usable, self._unusable = SQLiteCache(path), SQLiteCache(None)

    def behind(self, resources: Resources) -> Resources:
        """A copy of `resources` whose models look here before they are asked."""
        resources.load()
        stored = copy(resources)
        stored.model = _StoredModel(resources.model, self, resources.connection)
        stored.scorer = _StoredModel(resources.scorer, self, resources.connection)
        if resources.entailment:
            reader = _StoredEntailment(resources.entailment, self, resources.scorer.details)
            stored.entailment = reader  # type: ignore[assignment]
        return stored

    def recall(
        self,
        asked: object,
        questions: Sequence[Question],
        answer: Callable[[list[Question]], list[tuple[Any, bool]]],
    ) -> list[Any]:
        """What `asked` said to each question. `answer` gives new replies as JSON, and if each is usable."""
        requests = [(asked, question) for question in questions]
        replies = {ascii(r): self._usable.get(r) or self._unusable.get(r) for r in requests}
        if new := {ascii(r): r for r in requests if replies[ascii(r)] is None}:
            answers = answer([question for _, question in new.values()])
            for (key, request), (reply, usable) in zip(new.items(), answers, strict=True):
                replies[key] = (self._usable if usable else self._unusable).keep(request, reply)
        return [replies[ascii(request)] for request in requests]

    def pay(self, usage: Usage) -> None:
        with self._lock:
            self.paid += usage

    def close(self) -> None:
        self._usable.close()
        self._unusable.close()


class _StoredModel:
    def __init__(self, model: Model, store: ReplyStore, connection: Connection) -> None:
        self.name, self.details = model.name, model.details
        self._model, self._store = model, store
        # Two servers may give one name to different models.
        server = connection.openai_url if model.name.startswith("openai:") else connection.base_url
        self._identity = model.name, sorted(model.details.items()), server

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        return list(map(_REPLY.validate_python, self._store.recall(self._identity, requests, self._ask)))

    def _ask(self, requests: list[Request]) -> list[tuple[Any, bool]]:
        replies = self._model.ask(requests)
        self._store.pay(total_usage(replies))
        return [
            (_REPLY.dump_python(reply), _usable(request, reply))
            for request, reply in zip(requests, replies, strict=True)
        ]


class _StoredEntailment:
    def __init__(self, entailment: Any, store: ReplyStore, details: dict[str, str]) -> None:
        self.name = entailment.name
        self._entailment, self._store = entailment, store
        self._identity = entailment.name, details.get("quantization")

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, ...]]:
        return list(map(tuple, self._store.recall(self._identity, pairs, self._read)))

    def _read(self, pairs: list[tuple[str, str]]) -> list[tuple[Any, bool]]:
        return [(sides, True) for sides in self._entailment.read(pairs)]


def _usable(request: Request, reply: Reply) -> bool:
    if reply.probabilities or (isinstance(request, Write) and request.until != "number"):
        return True
    try:
        stated_number(reply)
    except ModelError:
        return False
    return True
