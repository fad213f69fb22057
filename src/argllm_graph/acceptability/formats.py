"""Read apx, tgf, ICCMA and JSON files. The content tells the format and the compression, not the name."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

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
_FACT = re.compile(
    rf"\s*(?:(?:att\s*\({_NAME},{_NAME}\)|arg\s*\({_NAME}\)|(\w+)\s*\((?:[^()]|\([^()]*\))*\))\s*\.|%.*|#.*|//.*)",
    re.IGNORECASE,
)


def read_framework(path: Path | str) -> Framework:
    """Read a framework from a file, plain or compressed with gzip, bzip2, xz or lzma."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return parse_framework(data, str(path))


def parse_framework(data: bytes, source: str) -> Framework:
    """`source` names the data in error messages."""
    try:
        text = _text(data)
        return _parser(text)(text)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _text(data: bytes) -> str:
    try:
        for magic, decompress in DECOMPRESSORS.items():
            if data.startswith(magic) and len(data) <= MAX_BYTES:
                data = decompress(BytesIO(data)).read(MAX_BYTES + 1)
                break
    except (OSError, EOFError, lzma.LZMAError, zlib.error):
        raise InputError("the compressed data is damaged or cut short. Fetch the file again.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_BYTES // 2**20:,} MiB of text.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it as UTF-8, plain or as .gz, .bz2 or .xz.") from None


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    for number, line in enumerate(StringIO(text, newline=None), 1):
        if line := line.strip():
            yield number, line


def _parser(text: str) -> Callable[[str], Framework]:
    first = next((line for _, line in _lines(text) if not line.startswith(("#", "%", "//"))), None)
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
    found = _Collector()
    for number, line in _lines(text):
        position = 0
        while position < len(line):
            fact = _FACT.match(line, position)
            attacker, target, argument, other = fact.groups() if fact else (None, None, None, "arg")
            # Other facts, such as enf(a), belong to other problems. A misspelt attack must not pass as one.
            if not fact or (other and other.lower().startswith(("ar", "at"))):
                raise _unexpected(number, line[position:].strip(), "arg(a). or att(a,b).")
            if attacker and target:
                found.attack(number, attacker.strip('"'), target.strip('"'))
            elif argument:
                found.declared[argument.strip('"')] = None
            position = fact.end()
    return found.framework()


def _tgf(text: str) -> Framework:
    found, lines = _Collector(), _lines(text)
    texts: dict[Hashable, str] = {}
    for _, line in lines:
        if line == "#":
            break
        if not line.startswith("#"):
            name, *label = line.split(maxsplit=1)
            found.declared[name] = None
            if label:
                texts[name] = label[0]
    else:
        raise InputError(
            'the format is none of apx ("arg(a)."), ICCMA (a first line "p af N"), JSON or tgf '
            '(arguments, a line with only "#", then attacks).'
        )
    for number, line in lines:
        if not line.startswith("#"):
            if len(names := line.split()) < 2:
                raise _unexpected(number, line, "an attacker and its target")
            found.attack(number, *names[:2])
    return replace(found.framework(), texts=texts)


def _iccma(text: str) -> Framework:
    lines = ((number, line) for number, line in _lines(text) if not line.startswith(("#", "%", "//")))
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

    from argllm_graph.acceptability.schema import AcceptabilityInput, complaint

    try:
        request = AcceptabilityInput.model_validate_json(text)
    except ValidationError as error:
        raise InputError(complaint(error)) from None
    return replace(request.framework(), task=request.task)
