"""The output file. It alone says which rows are done, so no crash can leave two files that disagree."""

import csv
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from argllm_graph.batch.formats import format_of
from argllm_graph.batch.results import Result
from argllm_graph.errors import InputError, StorageError

SYNC_SECONDS = 1.0


class Span(NamedTuple):
    start: int
    size: int


class Output:
    def __init__(self, path: Path) -> None:
        self.path, self._format = path, format_of(path)
        self._ascii, self._synced_at = True, 0.0
        self._size: int | None = None

    @property
    def is_blank(self) -> bool:
        if not self.path.exists():
            return True
        with self.path.open("rb") as file:
            return self._format.header.startswith(file.read(1000).removeprefix(self._format.unicode_mark))

    def verified(self) -> Iterator[tuple[str, str, Span]]:
        """The input id, verdict and place of each verified row. A last row that was cut short is not one."""
        if self.is_blank:
            return
        with self.path.open("rb") as file:
            header = file.readline() if self._format.header else b""
            if header.removeprefix(self._format.unicode_mark).strip() != self._format.header.strip():
                raise self._damaged("Its header")
            start = len(header)
            for number, record in enumerate(self._format.records(file), start=1):
                if record.endswith(b"\n") and record.strip():
                    try:
                        input_id, verdict = self._format.decode(record)
                    except (ValueError, LookupError, TypeError, csv.Error):
                        raise self._damaged(f"Row {number:,}") from None
                    if verdict:
                        self._ascii &= record.isascii()
                        yield input_id, verdict, Span(start, len(record))
                start += len(record)

    def append(self, result: Result) -> Span:
        """Once this returns, the row outlives the process; within about a second, a power cut too."""
        record = self._format.encode(result)
        self._ascii &= record.isascii()
        with self.path.open("ab") as file:
            start = self._unchanged(file.tell())
            self._size = start + file.write(record)
            if time.monotonic() - self._synced_at > SYNC_SECONDS:
                file.flush()
                os.fsync(file.fileno())
                self._synced_at = time.monotonic()
        return Span(start, len(record))

    def keep(self, spans: Iterable[Span]) -> int:
        """Replace the file, in one step, by these rows of it. Returns where the first of them now starts."""
        header = (b"" if self._ascii else self._format.unicode_mark) + self._format.header
        draft = self.path.with_name(self.path.name + ".partial")
        try:
            with self.path.open("a+b") as old, draft.open("wb") as new:
                self._unchanged(old.tell())
                shutil.copymode(self.path, draft)
                new.write(header)
                for span in spans:
                    old.seek(span.start)
                    new.write(old.read(span.size))
                new.flush()
                os.fsync(new.fileno())
                self._size = new.tell()
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
        return len(header)

    def _unchanged(self, size: int) -> int:
        if self._size not in (None, size):
            raise StorageError(f'Another program changed "{self.path.name}" during the run. Run it again.')
        return size

    def _damaged(self, part: str) -> InputError:
        return InputError(
            f'"{self.path.name}" cannot be resumed. {part} is not as a batch writes it. '
            "Repair it, name another output, or start again with --overwrite."
        )
