"""What a run was asked to do, in a SQLite file beside its output.

The file keeps the settings and a hash of each row, and is the lock on the output. Temporary tables hold the
input and each result's place in the output, so that memory does not grow with the number of rows, and
editing the input cannot disturb a run.
"""

import hashlib
import json
import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from argllm_graph.batch.output import Span
from argllm_graph.batch.rows import Row
from argllm_graph.errors import InputError, StorageError

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA temp_store = FILE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS asked (id TEXT PRIMARY KEY, digest BLOB) WITHOUT ROWID;
CREATE TEMP TABLE input (number INTEGER PRIMARY KEY, row BLOB);
CREATE TEMP TABLE ids (id TEXT PRIMARY KEY, number INTEGER, digest BLOB, brief BLOB) WITHOUT ROWID;
CREATE TEMP TABLE written (number INTEGER PRIMARY KEY, start INTEGER, size INTEGER);
"""
_PAGE = 16
_MOST_NAMED = 100


class Plan:
    def __init__(self, output: Path) -> None:
        self._output, self.path = output.name, output.with_name(output.name + ".state")
        self.ignored: dict[str, None] = {}
        self._is_new = not self.path.exists()
        self._db = sqlite3.connect(self.path, timeout=0.2, isolation_level=None)
        try:
            self._db.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            self._db.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise StorageError(
                    f'Another run is writing "{output.name}". Wait for it, or stop it.'
                ) from None
            raise StorageError(f'Cannot use "{self.path}": {error}. Name another output.') from None
        self.settings = {
            name: json.loads(value) for name, value in self._db.execute("SELECT * FROM settings")
        }

    def take_in(self, rows: Iterable[Row]) -> int:
        """Copy the input, so that a pipe will do and a later change to the file cannot reach this run."""
        number = 0
        for number, row in enumerate(rows, start=1):
            if row.error is None:
                self.ignored |= dict.fromkeys(row.ignored if len(self.ignored) < _MOST_NAMED else ())
                entry = row.input_id, number, _digest(row, whole=True), _digest(row, whole=False)
                if not self._db.execute("INSERT OR IGNORE INTO ids VALUES (?, ?, ?, ?)", entry).rowcount:
                    row = Row(row.input_id, error=f"Row {number:,} repeats an earlier id. Give it its own.")
            self._db.execute(
                "INSERT INTO input VALUES (?, ?)", (number, pickle.dumps(replace(row, fields={})))
            )
        return number

    def match(self, verified: Iterable[tuple[str, str, Span]]) -> Counter[str]:
        """Mark the output's rows as done and count their verdicts, if the input has them unchanged."""
        query = """SELECT number, asked.digest IN (ids.digest, brief) FROM ids LEFT JOIN asked USING (id)
                   WHERE id = ?"""
        verdicts: Counter[str] = Counter()
        for input_id, verdict, span in verified:
            number, unchanged = self._db.execute(query, (input_id,)).fetchone() or (0, False)
            if not unchanged:
                raise self.conflict(f'row "{input_id:.60}" of the input has changed or gone', "Restore it")
            verdicts[verdict] += self.place(number, span)
        return verdicts

    def conflict(self, change: str, remedy: str) -> InputError:
        return InputError(
            f'Since "{self._output}" was begun, {change}. {remedy} to carry on, name another output, '
            "or start again with --overwrite."
        )

    def commit(self, settings: Mapping[str, object]) -> None:
        self._db.execute("DELETE FROM settings")
        self._db.executemany(
            "INSERT INTO settings VALUES (?, ?)", [(n, json.dumps(v)) for n, v in settings.items()]
        )
        self._db.execute("DELETE FROM asked")
        self._db.execute("INSERT INTO asked SELECT id, digest FROM ids")
        self._db.execute("COMMIT")
        self._is_new = False

    def pending(self) -> Iterator[tuple[int, Row]]:
        query = """SELECT number, row FROM input LEFT JOIN written USING (number)
                   WHERE number > ? AND start IS NULL ORDER BY number LIMIT ?"""
        last = 0
        while page := self._db.execute(query, (last, _PAGE)).fetchall():
            yield from ((number, pickle.loads(row)) for number, row in page)
            last = page[-1][0]

    def place(self, number: int, span: Span) -> bool:
        return (
            self._db.execute("INSERT OR IGNORE INTO written VALUES (?, ?, ?)", (number, *span)).rowcount > 0
        )

    def spans(self) -> Iterator[Span]:
        """Where the results are, in the order of the input."""
        return map(Span._make, self._db.execute("SELECT start, size FROM written ORDER BY number"))

    def packed_from(self, start: int) -> None:
        """The results now follow one another, in the order of the input."""
        self._db.execute(
            """REPLACE INTO written
               SELECT number, ? + sum(size) OVER (ORDER BY number) - size, size FROM written""",
            (start,),
        )

    def close(self) -> None:
        self._db.close()
        if self._is_new:
            self.path.unlink(missing_ok=True)


def _digest(row: Row, *, whole: bool) -> bytes:
    """Release 0.1.0 read no title or date of a passage, so its hashes are not of the `whole` row."""
    texts = row.evidence or []
    listed = ", ".join(f"Source(name={text.name!r}, quote={text.quote!r})" for text in texts)
    asked = f"({row.claim!r}, {row.context!r}, {None if row.evidence is None else f'[{listed}]'})"
    places = repr([(text.title, text.headings, text.date) for text in texts]) if whole else ""
    return hashlib.blake2b((asked + places).encode(), digest_size=12).digest()
