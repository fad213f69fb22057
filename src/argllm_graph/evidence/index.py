"""Documents read and indexed once, and the file that keeps an index from one run to the next."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import sqlite3
import time
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path, PurePath
from threading import RLock
from typing import TYPE_CHECKING, Any

from argllm_graph.errors import InputError
from argllm_graph.evidence.formats import KINDS, read_document, read_string
from argllm_graph.evidence.passages import MAX_PASSAGES, Document, Outline, Passage, iso_date
from argllm_graph.evidence.ranking import Embeddings, Words, embed
from argllm_graph.evidence.sources import files_at, read_bytes, shown
from argllm_graph.threads import check_cancelled
from argllm_graph.verification import Source

if TYPE_CHECKING:
    from argllm_graph.evidence.ranking import Array

MOST_NAMED = 20
KEPT_DAYS = 30
BATCH = 256
"""How many passages are embedded, or files read, between two commits."""

_PROBE = "Which model is this? 1, 2, 3."
_TABLES = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS files (name BLOB PRIMARY KEY, stamp, skipped, hashes, lengths, document);
CREATE TABLE IF NOT EXISTS models (id INTEGER PRIMARY KEY, probe);
CREATE TABLE IF NOT EXISTS vectors (model, name, stamp, vectors, PRIMARY KEY (model, name));
"""

logger = logging.getLogger(__name__)


@dataclass
class _Entry:
    """One document as it is stored. It is unpacked only when one of its passages is wanted."""

    key: bytes
    stamp: str
    skipped: str
    hashes: bytes
    lengths: bytes
    stored: str

    @classmethod
    def of(cls, document: Document, key: bytes = b"", stamp: str = "") -> _Entry:
        name = PurePath(document.name).stem if key and not document.title else ""
        hashes, lengths = Words.of(f"{name} {passage.in_context()}" for passage in document.passages)
        skipped, stored = "\n".join(document.skipped), json.dumps(document.to_json())
        return cls(key, stamp, skipped, hashes.tobytes(), lengths.tobytes(), stored)

    @property
    def count(self) -> int:
        return len(self.lengths) // 4

    @cached_property
    def passages(self) -> list[Passage]:
        return Document.from_json(json.loads(self.stored)).passages


class Index:
    """One path, or some texts and documents. It is read on first use, from any thread."""

    def __init__(self, source: Path | Sequence[Source | Document], kept_in: Path | None = None) -> None:
        can_be_kept = isinstance(source, Path) and (source.is_dir() or source.is_file())
        self.source, self._kept_in = source, kept_in if can_be_kept else None
        self._entries: list[_Entry] | None = None
        self._vectors: tuple[Embeddings, Array] | None = None
        self._lock = RLock()

    def load(self) -> Index:
        """Sets `words`, `skipped`, and `starts`: where each document's passages begin, and the last end."""
        import numpy as np

        with self._lock:
            if self._entries is None:
                if isinstance(self.source, Path):
                    entries, left_out = self._read_files(self.source)
                else:
                    entries, left_out = [_Entry.of(_read_text(text)) for text in self.source], []
                self.skipped = [*left_out, *(line for e in entries for line in e.skipped.splitlines())]
                self.starts = list(accumulate((entry.count for entry in entries), initial=0))
                self.words = Words(
                    np.frombuffer(b"".join(entry.hashes for entry in entries), "<u4"),
                    np.frombuffer(b"".join(entry.lengths for entry in entries), "<u4"),
                )
                self._entries = entries
                for problem in self.skipped[:MOST_NAMED]:
                    logger.warning("Not read: %s", problem)
        return self

    def __getitem__(self, position: int) -> Passage:
        number = bisect_right(self.starts, position) - 1
        return (self._entries or [])[number].passages[position - self.starts[number]]

    def path_of(self, document: Document) -> str:
        """All that is known of where a document is. Its name is only the end of that."""
        if not isinstance(self.source, Path):
            return document.name
        return str(self.source / document.name if self.source.is_dir() else self.source)

    def _read_files(self, path: Path) -> tuple[list[_Entry], list[str]]:
        files, left_out = files_at(path)
        self._forget_unused()
        entries, fresh, total = [], [], 0
        kept = {row[0]: _Entry(*row) for row in self._select("SELECT * FROM files")}
        for name, file in files.items():
            check_cancelled()
            key, stamp = os.fsencode(name), _stamp(file)
            if (entry := kept.pop(key, None)) is None or entry.stamp != stamp:
                entry = _Entry.of(_read_file(Path(file), shown(name), alone=file == str(path)), key, stamp)
                fresh.append(tuple(vars(entry).values()))
            entries.append(entry)
            if (total := total + entry.count) > MAX_PASSAGES:
                raise InputError(
                    f'"{shown(path.name)}" holds more than {MAX_PASSAGES:,} passages. '
                    "Name a smaller part of it, or give a retriever."
                )
            if len(fresh) == BATCH:
                self._write("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", fresh)
                fresh = []
        self._write("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", fresh)
        for table in ("files", "vectors"):
            self._write(f"DELETE FROM {table} WHERE name = ?", [(key,) for key in kept])
        if not total:
            problems = [*(entry.skipped for entry in entries), *left_out]
            why = f"has no readable file. {problems[0]}" if problems else f"is empty. Add {KINDS} files."
            raise InputError(f'The folder "{shown(path.name)}" {why}')
        return entries, left_out

    def vectors(self, embeddings: Embeddings) -> Array:
        """One row for each passage. The index must be loaded, and have a passage."""
        with self._lock:
            if self._vectors is None or self._vectors[0] != embeddings:
                self._vectors = embeddings, self._embed(embeddings)
            return self._vectors[1]

    def _embed(self, embeddings: Embeddings) -> Array:
        import numpy as np

        entries, model = [entry for entry in self._entries or [] if entry.count], self._model(embeddings)
        rows = self._select("SELECT name, stamp, vectors FROM vectors WHERE model = ?", model)
        kept = {(key, stamp): vectors for key, stamp, vectors in rows}
        parts = [kept.get((entry.key, entry.stamp), b"") for entry in entries]
        missing = [number for number, part in enumerate(parts) if not part]
        if (count := sum(entries[number].count for number in missing)) > 4 * BATCH:
            logger.warning("Embedding %s passages%s.", f"{count:,}", ", once" if self._kept_in else "")
        while missing:
            batch, texts = [], list[str]()
            while missing and len(texts) < BATCH:
                batch.append(missing.pop())
                texts += map(Passage.in_context, entries[batch[-1]].passages)
            vectors = []
            for start in range(0, len(texts), BATCH):
                check_cancelled()
                vectors += list(embed(embeddings, texts[start : start + BATCH]))
            for number in reversed(batch):
                parts[number] = b"".join(row.tobytes() for row in vectors[-entries[number].count :])
                del vectors[-entries[number].count :]
            stored = [(model, entries[n].key, entries[n].stamp, parts[n]) for n in batch]
            self._write("REPLACE INTO vectors VALUES (?, ?, ?, ?)", stored)
        return np.frombuffer(b"".join(parts), "<f2").reshape(self.starts[-1], -1).astype(np.float32)

    def _model(self, embeddings: Embeddings) -> int | None:
        """Embeddings have no name to rely on, so they are known by the vector that they give one text."""
        import numpy as np

        if self._kept_in is None:
            return None
        probe = embed(embeddings, [_PROBE])[0]
        for number, stored in self._select("SELECT id, probe FROM models"):
            known = np.frombuffer(stored, "<f2").astype(float)
            if len(known) == len(probe) and known @ probe > 0.998:
                return int(number)
        number = int.from_bytes(hashlib.sha256(probe.tobytes()).digest()[:7])
        self._write("REPLACE INTO models VALUES (?, ?)", [(number, probe.tobytes())])
        return number

    def _forget_unused(self) -> None:
        """An index holds its documents' words, which should not outlive them for long."""
        for file in self._kept_in.glob("index-*.db") if self._kept_in else []:
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > KEPT_DAYS * 86_400:
                    file.unlink()

    def _select(self, query: str, *values: object) -> list[Any]:
        return self._run(lambda database: database.execute(query, values))

    def _write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._run(lambda database: database.executemany(statement, rows))

    def _run(self, work: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        """One transaction. The file only saves time, so if it cannot be used the work goes on without it."""
        if self._kept_in is None:
            return []
        file = self._kept_in / f"index-{hashlib.sha256(os.fsencode(str(self.source))).hexdigest()[:32]}.db"
        try:
            self._kept_in.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.touch(mode=0o600)
            with closing(sqlite3.connect(file, timeout=30)) as database, database:
                database.executescript(_TABLES)
                return work(database).fetchall()
        except (OSError, sqlite3.Error) as error:
            logger.warning('The index is not kept: %s. Check or delete "%s".', error, file)
            self._kept_in = None
            return []

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None, "_vectors": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=RLock())


def _read_text(text: Source | Document) -> Document:
    if isinstance(text, Document):
        return text
    # A date that is no day of the calendar, such as "last spring", is left for the model to read.
    title = ", ".join(filter(None, [text.title, None if iso_date(text.date) else text.date]))
    outline = Outline(text.name, title, text.date)
    for level, heading in enumerate(text.headings, start=-len(text.headings)):
        outline.heading(level, heading)
    return read_string(text.quote, outline)


def _read_file(file: Path, name: str, *, alone: bool) -> Document:
    """A file that is named must be read. One of a folder may be left out, if that is said."""
    try:
        return read_document(read_bytes(file, name), name)
    except InputError as error:
        if alone:
            raise
        return Document(name, skipped=[str(error)])


def _stamp(file: str) -> str:
    """Changes whenever the file does, or the code that reads it."""
    try:
        about = os.stat(file)  # noqa: PTH116
    except OSError:
        return ""
    return f"{_version()} {about.st_size} {about.st_mtime_ns} {about.st_ctime_ns} {about.st_ino}"


@cache
def _version() -> str:
    here = Path(__file__).parent
    code = [*sorted(here.glob("*.py")), here.parent / "sentences.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in code)).hexdigest()[:8]
