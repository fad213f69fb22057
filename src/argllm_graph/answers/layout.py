"""The blocks of a text, read as Markdown, and their words without the markup."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from argllm_graph.answers.pieces import Span
from argllm_graph.sentences import sentence_spans, trimmed

Kind = Literal["prose", "item", "heading", "code", "header", "row"]

# Indented text is far more often prose than code, and HTML may hold prose too.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["code", "html_block", "inline"])
_KINDS: dict[str, Kind] = {"fence": "code", "heading_open": "heading", "tr_open": "row"}
_LINE_START = re.compile(r"^[ \t]*(?:>[ \t]*)*(?:(?:#{1,6}|[-*+•]|\d{1,3}[.)])[ \t]+)?", re.MULTILINE)
_BULLET = re.compile(r"[ \t>]*(?:[-*+•]|\d{1,3}[.)])[ \t]")
_BOLD = re.compile(r"(?<![\w)])\*\*|\*\*(?![\w(])")
_BOLD_LINE = re.compile(r"\s*\*\*[^*]+\*\*:?\s*")
_CITATION = re.compile(r" ?(?<!\w)\[\^?\d{1,3}(?:, ?\d{1,3}){0,9}\](?!\()")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"(?<![\w*])([*_`])([^\s*_`][^*_`]*)\1(?![\w*])")
_LINE = re.compile(r"\S[^\r\n]*")


class Block(NamedTuple):
    kind: Kind
    span: Span


def blocks(text: str) -> Iterator[Block]:
    """Every line is in one block. What the parser does not recognise is prose."""
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]
    kinds: dict[int, Kind] = {0: "prose"}
    tokens = _PARSER.parse(text)
    for index, token in enumerate(tokens):
        if token.map and (token.type in _KINDS or token.type == "paragraph_open"):
            is_header = token.type == "tr_open" and tokens[index - 1].type == "thead_open"
            kinds[token.map[0]] = "header" if is_header else _KINDS.get(token.type, "prose")
            kinds[token.map[1]] = "prose"
    for first, last in pairwise([*sorted(kinds), len(starts) - 1]):
        lines = text[starts[first] : starts[last]]
        if re.search(r"[^\W_]", lines):
            kind = kinds[first]
            if kind == "prose":
                kind = "item" if _BULLET.match(lines) else "heading" if _BOLD_LINE.fullmatch(lines) else kind
            yield Block(kind, trimmed(text, (starts[first], starts[last])))


def sentences(text: str, block: Block) -> Iterator[Span]:
    """The sentences of a block, without list marks. A line that ends in a colon ends a sentence too."""
    offset, masked = block.span[0], text[block.span[0] : block.span[1]]
    for markup in (_LINE_START, _BOLD, _CITATION):
        masked = markup.sub(lambda match: " " * len(match[0]), masked)
    cuts = {end for _, end in sentence_spans(masked)}
    cuts |= {match.end() for match in re.finditer(r":(?=[ \t]*[\r\n])", masked)}
    lines = list(_LINE.finditer(masked))
    unwrapped = all(line[0][0].isupper() for line in lines) and not re.search(r"[.,!?]\s*$", masked)
    if unwrapped:
        cuts |= {line.end() for line in lines}
    cuts |= {match.start() for match in re.finditer(r"\n[ \t]*•", text[offset : block.span[1]])}
    for start, end in (trimmed(masked, span) for span in pairwise([0, *sorted(cuts)])):
        if re.search(r"[^\W_]", masked[start:end]):
            yield offset + start, offset + end


def plain(markdown: str) -> str:
    """
    >>> plain("**Bats** can *see* [well](https://example.org) [1], and 2*3*4 is 24.")
    'Bats can see well, and 2*3*4 is 24.'
    """
    first, *rest = markdown.split("\n")
    text = " ".join([first, *(line.lstrip(" \t>") for line in rest)])
    text = _EMPHASIS.sub(r"\2", _BOLD.sub("", _CITATION.sub("", _LINK.sub(r"\1", text))))
    return " ".join(text.split())


def cells(row: str) -> list[str]:
    return [plain(cell) for cell in re.split(r"(?<!\\)\|", row.strip().strip("|"))]
