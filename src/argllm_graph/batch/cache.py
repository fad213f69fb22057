"""A LangChain cache of model replies that outlives the process."""

import hashlib
import json
import sqlite3
import threading
from pathlib import Path
from typing import Any

from langchain_core.caches import RETURN_VAL_TYPE, BaseCache
from langchain_core.messages import message_to_dict, messages_from_dict
from langchain_core.outputs import ChatGeneration

from argllm_graph.errors import StorageError


class SQLiteCache(BaseCache):
    """Chat replies in one file, which threads and processes may share. Requests are kept only as hashes."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            self._db.executescript(
                """PRAGMA journal_mode = WAL;
                   PRAGMA synchronous = NORMAL;
                   CREATE TABLE IF NOT EXISTS replies (request BLOB PRIMARY KEY, messages TEXT);"""
            )
        except sqlite3.Error as error:
            raise StorageError(f'Cannot use "{path}" as a cache: {error}. Name another file.') from None

    def lookup(self, prompt: str, llm_string: str) -> RETURN_VAL_TYPE | None:
        found = self._execute("SELECT messages FROM replies WHERE request = ?", _key(prompt, llm_string))
        return found and [ChatGeneration(message=m) for m in messages_from_dict(json.loads(found[0]))]

    def update(self, prompt: str, llm_string: str, return_val: RETURN_VAL_TYPE) -> None:
        messages = [message_to_dict(g.message) for g in return_val if isinstance(g, ChatGeneration)]
        self._execute("REPLACE INTO replies VALUES (?, ?)", _key(prompt, llm_string), json.dumps(messages))

    def clear(self, **kwargs: Any) -> None:
        self._execute("DELETE FROM replies")

    def __reduce__(self) -> tuple[type["SQLiteCache"], tuple[Path]]:
        return SQLiteCache, (self._path,)

    def _execute(self, statement: str, *values: object) -> Any:
        with self._lock:
            return self._db.execute(statement, values).fetchone()


def _key(prompt: str, llm_string: str) -> bytes:
    return hashlib.sha256(json.dumps([prompt, llm_string]).encode()).digest()
