"""Replies kept in a file, so that no run pays for a request twice."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from langchain_core.caches import RETURN_VAL_TYPE, BaseCache
from langchain_core.messages import message_to_dict, messages_from_dict
from langchain_core.outputs import ChatGeneration

from argllm_graph.errors import StorageError

_SETUP = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS kept (request BLOB PRIMARY KEY, reply TEXT NOT NULL);
"""


class SQLiteCache(BaseCache):
    """A LangChain cache in one file, which threads and processes may share. Requests are kept only as hashes.

    Without a path it lasts as long as the object.
    """

    def __init__(self, path: Path | None) -> None:
        self.path, self._lock = path, threading.Lock()
        with self._alone():
            if path:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path or ":memory:", timeout=30, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(_SETUP)

    def get(self, request: object) -> Any:
        with self._alone():
            row = self._db.execute("SELECT reply FROM kept WHERE request = ?", (_key(request),)).fetchone()
        return row and json.loads(row[0])

    def keep(self, request: object, reply: Any) -> Any:
        """Of two replies to one request the first stays, and both callers go on with it."""
        with self._alone():
            self._db.execute("INSERT OR IGNORE INTO kept VALUES (?, ?)", (_key(request), json.dumps(reply)))
        return self.get(request)

    def lookup(self, prompt: str, llm_string: str) -> RETURN_VAL_TYPE | None:
        messages = self.get((prompt, llm_string))
        return messages and [ChatGeneration(message=message) for message in messages_from_dict(messages)]

    def update(self, prompt: str, llm_string: str, return_val: RETURN_VAL_TYPE) -> None:
        replies = [
            message_to_dict(reply.message) for reply in return_val if isinstance(reply, ChatGeneration)
        ]
        self.keep((prompt, llm_string), replies)

    def clear(self, **kwargs: Any) -> None:
        with self._alone():
            self._db.execute("DELETE FROM kept")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def __reduce__(self) -> tuple[type["SQLiteCache"], tuple[Path | None]]:
        return SQLiteCache, (self.path,)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise StorageError(f'Cannot keep replies in "{self.path}": {error}. Name another file.') from None


def _key(request: object) -> bytes:
    return hashlib.sha256(ascii(request).encode()).digest()
