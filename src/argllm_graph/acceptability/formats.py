"""Read apx, tgf, ICCMA and JSON files. The content tells the format and the compression, not the name."""

import bz2
import gzip
import json
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from io import BytesIO, StringIO
from pathlib import Path
from typing import IO, Any

from argllm_graph.acceptability.framework import AttackGraph, Framework
from argllm_graph.errors import InputError

MAX_BYTES = 2**30
MAX_ARGUMENTS = 10_000_000

DECOMPRESSORS: dict[bytes, Callable[[BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"]\x00\x00": lzma.open,
}

_NAME = r'\s*("[^"]*"|[^\s,()"%]+(?:\([^()]*\))?)\s*'
_FACT = re.compile(rf"\s*(?:(\w+)\s*\({_NAME}(?:,{_NAME})?\)\s*\.|%.*|#.*|//.*)")
_COMMENTS = ("#", "%", "//")


def read_framework(path: Path | str) -> Framework:
    """Read a framework from a file, plain or compressed with gzip, bzip2, xz or lzma."""
    try:
        with Path(path).open("rb") as file:
            return read_stream(file, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_stream(stream: IO[bytes], source: str) -> Framework:
    """`source` names the data in error messages."""
    try:
        text = _text(_whole(stream))
        return _parser(text)(text)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _whole(stream: IO[bytes]) -> bytes:
    """In chunks, since one read up to the limit would reserve that much memory."""
    data = BytesIO()
    while data.write(stream.read(2**20)):
        if data.tell() > MAX_BYTES:
            raise InputError(f"it holds more than the limit of {MAX_BYTES // 2**20:,} MiB of text.")
    return data.getvalue()


def _text(data: bytes) -> str:
    decompress = next((opener for magic, opener in DECOMPRESSORS.items() if data.startswith(magic)), None)
    try:
        return (_whole(decompress(BytesIO(data))) if decompress else data).decode("utf-8-sig")
    except (OSError, EOFError, lzma.LZMAError, zlib.error):
        raise InputError("the compressed data is damaged or cut short. Fetch the file again.") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as UTF-8, plain or as .gz, .bz2 or .xz.") from None


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if line := line.strip():
            yield number, line


def _parser(text: str) -> Callable[[str], Framework]:
    first = next((line for _, line in _lines(text) if not line.startswith(_COMMENTS)), None)
    if first is None:
        raise InputError("it declares no arguments.")
    if re.match(r"p\s+af\b", first, re.IGNORECASE):
        return _iccma
    if first.startswith(("{", "[")):
        return _json
    return _apx if re.match(r"(arg|att)\s*\(|\w+\(.*\)\.", first, re.IGNORECASE) else _tgf


def _unexpected(number: int, line: str, expected: str) -> InputError:
    shown = line if len(line) <= 60 else line[:60] + "..."
    return InputError(f'line {number}: expected {expected}, but found "{shown}".')


class _Collector:
    """Numbers the names as they come, since apx allows an attack before the arguments it joins."""

    def __init__(self) -> None:
        self.declared: dict[str, None] = {}
        self.numbers: dict[str, int] = {}
        self.first_used: list[int] = []
        self.ends: list[int] = []

    def attack(self, line: int, *names: str) -> None:
        for name in names:
            if name not in self.numbers:
                self.numbers[name] = len(self.numbers)
                self.first_used.append(line)
            self.ends.append(self.numbers[name])

    def framework(self) -> Framework:
        places = {name: place for place, name in enumerate(self.declared)}
        for name, line in zip(self.numbers, self.first_used, strict=True):
            if name not in places:
                raise InputError(
                    f'line {line}: the attack names "{name}", which is never declared. '
                    "Declare it, or correct the name."
                )
        if not places:
            raise InputError("it declares no arguments.")
        place = [places[name] for name in self.numbers]
        ends = [place[number] for number in self.ends]
        return Framework(tuple(places), AttackGraph(len(places), ends[::2], ends[1::2]))


def _apx(text: str) -> Framework:
    found, unused = _Collector(), set()
    for number, line in _lines(text):
        position = 0
        while position < len(line):
            fact = _FACT.match(line, position)
            predicate, first, second = fact.groups() if fact else (None, None, None)
            kind = predicate and predicate.lower()
            # A fact about one argument, such as enf(a), is no attack. Another relation may well be one.
            if not fact or (kind == "att") != (second is not None):
                raise _unexpected(number, line[position:].strip(), "arg(a). or att(a,b).")
            if first and second:
                found.attack(number, first.strip('"'), second.strip('"'))
            elif first and kind == "arg":
                found.declared[first.strip('"')] = None
            elif kind:
                unused.add(f"{kind}(...)")
            position = fact.end()
    note = f"Only arg and att facts count. Not used: {', '.join(sorted(unused)[:8])}."
    return replace(found.framework(), notes=(note,) if unused else ())


def _tgf(text: str) -> Framework:
    found, lines = _Collector(), _lines(text)
    texts: dict[Hashable, str] = {}
    for number, line in lines:
        if line == "#":
            break
        if not line.startswith("#"):
            name, *label = line.split(maxsplit=1)
            found.declared[name] = None
            if label and texts.setdefault(name, label[0]) != label[0]:
                raise _unexpected(number, line, f'a new name, since "{name}" is taken (a name has no spaces)')
    else:
        raise InputError(
            'the format is none of apx ("arg(a)."), ICCMA (a first line "p af N"), JSON or tgf '
            '(arguments, a line with only "#", then attacks).'
        )
    labelled = ended = False
    for number, line in lines:
        ended |= line == "#"
        if not line.startswith("#"):
            if ended:
                raise _unexpected(number, line, 'no third part after a second "#", such as supports')
            if len(names := line.split()) < 2:
                raise _unexpected(number, line, "an attacker and its target")
            found.attack(number, *names[:2])
            labelled |= len(names) > 2
    note = "Some edges have labels, which are not read. Every edge counts as an attack."
    return replace(found.framework(), texts=texts, notes=(note,) if labelled else ())


def _iccma(text: str) -> Framework:
    lines = ((number, line) for number, line in _lines(text) if not line.startswith(_COMMENTS))
    number, line = next(lines)
    header = re.fullmatch(r"p\s+af\s+(\d{1,9})\s*(#.*)?", line, re.IGNORECASE)
    if not header or (size := int(header[1])) > MAX_ARGUMENTS:
        raise _unexpected(number, line, f'"p af N" with N up to {MAX_ARGUMENTS:,}')
    attackers, targets = [], []
    for number, line in lines:
        try:
            attacker, target = map(int, line.partition("#")[0].split())
        except ValueError:
            attacker = target = 0
        if not (0 < attacker <= size and 0 < target <= size):
            raise _unexpected(number, line, f"two argument numbers from 1 to {size}")
        attackers.append(attacker - 1)
        targets.append(target - 1)
    return Framework(tuple(map(str, range(1, size + 1))), AttackGraph(size, attackers, targets))


def _json(text: str) -> Framework:
    # Importing pydantic takes longer than reading and solving most files in the other formats.
    from pydantic import ValidationError

    from argllm_graph.acceptability.schema import FrameworkFile, complaint

    try:
        request = FrameworkFile.model_validate(json.loads(text, object_pairs_hook=_each_key_once))
    except ValidationError as error:
        raise InputError(complaint(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error}).") from None
    return replace(request.framework(), task=request.task)


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = Counter(key for key, _ in pairs)
    if len(keys) < len(pairs):
        raise ValueError(f'the key "{keys.most_common(1)[0][0]}" is there twice')
    return dict(pairs)
