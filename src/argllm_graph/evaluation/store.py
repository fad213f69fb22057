"""Every reply a model has given, kept so that no method and no rerun pays for a request twice."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from argllm_graph.errors import ModelError, StorageError
from argllm_graph.models import Connection, Model, Reply, Request, Write, total_usage
from argllm_graph.models.replies import stated_number
from argllm_graph.resources import Resources
from argllm_graph.verification import Usage

Question = TypeVar("Question")
_REPLY = TypeAdapter(Reply)
_SETUP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply TEXT NOT NULL, usable INTEGER NOT NULL);
    DELETE FROM replies WHERE NOT usable;
"""


class ReplyStore:
    """A SQLite file, or without a path a store for one run.

    A reply that cannot be used is shared within its run like any other, and asked for again by the next.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.paid = Usage()
        """The cost of the requests that were not here yet."""
        self._lock = threading.Lock()
        with self._alone():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path or ":memory:", timeout=30, check_same_thread=False)
            self._db.executescript(_SETUP)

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
        keys = [hashlib.sha256(ascii((asked, question)).encode()).digest() for question in questions]
        known = self._read(keys)
        if new := {key: question for key, question in zip(keys, questions, strict=True) if key not in known}:
            replies = zip(new, answer(list(new.values())), strict=True)
            rows = [(key, json.dumps(reply), usable) for key, (reply, usable) in replies]
            with self._alone(), self._db:
                self._db.executemany("INSERT OR IGNORE INTO replies VALUES (?, ?, ?)", rows)
            # If another thread asked the same at the same time, both go on with the reply that was kept.
            known |= {key: json.loads(reply) for key, reply, _ in rows} | self._read(list(new))
        return [known[key] for key in keys]

    def pay(self, usage: Usage) -> None:
        with self._lock:
            self.paid += usage

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _read(self, keys: list[bytes]) -> dict[bytes, Any]:
        query = "SELECT reply FROM replies WHERE key = ?"
        with self._alone():
            return {key: json.loads(reply) for key in keys for (reply,) in self._db.execute(query, (key,))}

    @contextmanager
    def _alone(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise StorageError(
                f"Cannot keep replies in {self.path}: {error}. Name another --store."
            ) from None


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
