"""Cut a text into pieces by its Markdown structure and its sentences. Nothing here reads their meaning."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from argllm_graph.sentences import Span, sentence_spans, trimmed

Kind = Literal["prose", "item", "heading", "row", "lead-in", "code", "reasoning"]

MOST_REPEATED = 300
"""A longer lead-in or heading is not repeated for all that is under it, which would take quadratic time."""

# Indented text is far more often prose than code, and HTML may hold prose too.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["code", "html_block", "inline"])
_PROSE_FENCES = ("", "text", "txt", "plaintext", "md", "markdown")
_REASONING = re.compile(r"\s*<(think|thinking)>.*?</\1>", re.DOTALL)
_LINE = re.compile(r"\S[^\r\n]*")
_LINE_START = re.compile(r"^[ \t>]*+(?:(?:#{1,6}|[-*+•]|\d{1,3}[.)])[ \t]+|```\w*|~~~\w*)?", re.MULTILINE)
_WORD = re.compile(r"[^\W_]")
_LABEL = re.compile(r"[A-Za-z]+")
_BOLD = re.compile(r"(?<![\w)])\*\*|\*\*(?![\w(])")
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*")
_CITATION = re.compile(
    r" ?(?<!\w)\[(?:\^|[A-Za-z]{1,8} ?)?\d{1,3}(?:, ?\d{1,3}){0,9}\](?!\()|【[^【】]{0,40}†[^【】]{0,40}】"
)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"(?<![\w*])([*_`])([^\s*_`][^*_`]*)\1(?![\w*])")
# Headings rank from 1 to 6. Anything is under what came before it with a lower rank.
_BOLD_RANK, _PROSE_RANK = 7, 8


@dataclass(frozen=True)
class Piece:
    """A sentence, list item, heading or table row. Its `text` has no markup, and begins with its lead-in."""

    kind: Kind
    span: Span
    text: str = ""
    under: tuple[str, ...] = ()
    """The headings and parent items above it, outermost first."""


class _Block(NamedTuple):
    kind: Kind
    span: Span
    rank: int = _PROSE_RANK


def cut(text: str) -> list[Piece]:
    """The pieces in reading order. Every letter and digit is in one, but for the numbers of a list.

    >>> [(piece.under, piece.text) for piece in cut("# Ferry\\nHi! Do **not**:\\n- smoke")[1:]]
    [(('Ferry',), 'Hi!'), (('Ferry',), 'Do not:'), (('Ferry',), 'Do not: smoke')]
    """
    pieces: list[Piece] = []
    above: list[tuple[int, int]] = []
    columns: list[str] = []
    for block in _blocks(text):
        written = text[slice(*block.span)]
        above = [(rank, index) for rank, index in above if rank < block.rank]
        if block.kind in ("code", "reasoning"):
            pieces.append(Piece(block.kind, block.span))
            continue
        if block.kind == "lead-in":
            columns = [name[:MOST_REPEATED] for name in _cells(written)]
            pieces.append(Piece("lead-in", block.span))
            continue
        if block.kind == "row":
            named = zip_longest(columns, _cells(written), fillvalue="")
            found = [(block.span, "; ".join(f"{name}: {cell}".lstrip(": ") for name, cell in named if cell))]
        else:
            found = [(span, _plain(text[slice(*span)])) for span in _sentences(text, block.span)]
        for span, words in found:
            parents = [
                index for rank, index in above if rank != _PROSE_RANK or pieces[index].text.endswith(":")
            ]
            if block.kind == "item" and span == found[0][0] and parents and _leads_in(pieces[parents[-1]]):
                lead_in = parents.pop()
                pieces[lead_in] = replace(pieces[lead_in], kind="lead-in")
                words = f"{pieces[lead_in].text} {words}"
            for index in parents:
                # One word over other text can only say what that is about, and is checked with it.
                if _LABEL.fullmatch(pieces[index].text):
                    pieces[index] = replace(pieces[index], kind="lead-in")
            pieces.append(Piece(block.kind, span, words, tuple(pieces[index].text for index in parents)))
        if found and len(pieces[-1].text) <= MOST_REPEATED:
            above.append((block.rank, len(pieces) - 1))
    return pieces


def _leads_in(piece: Piece) -> bool:
    return piece.text.endswith((":", "："))  # noqa: RUF001


def _blocks(text: str) -> Iterator[_Block]:
    """Every line is in one block. What the parser does not recognise is prose."""
    offset = thought.end() if (thought := _REASONING.match(text)) else 0
    if offset:
        yield _Block("reasoning", trimmed(text, (0, offset)))
    starts = [offset, *(offset + match.end() for match in re.finditer(r"\r\n?|\n", text[offset:])), len(text)]
    begun: dict[int, tuple[Kind, int]] = {0: ("prose", _PROSE_RANK)}
    tokens, depth = _PARSER.parse(text[offset:]), 0
    for index, token in enumerate(tokens):
        depth += token.nesting * (token.tag == "li")
        kind: Kind = "item" if depth else "prose"
        rank = _PROSE_RANK + depth
        if token.type == "heading_open":
            kind, rank = "heading", int(token.tag[1])
        elif token.type == "tr_open":
            kind, rank = "lead-in" if tokens[index - 1].type == "thead_open" else "row", rank + 1
        elif token.type == "fence":
            kind = kind if token.info.strip().lower() in _PROSE_FENCES else "code"
        elif token.type != "paragraph_open":
            continue
        assert token.map
        begun |= {token.map[0]: (kind, rank), token.map[1]: ("prose", _PROSE_RANK)}
    for first, last in pairwise([*sorted(begun), len(starts) - 1]):
        (kind, rank), span = begun[first], (starts[first], starts[last])
        if _WORD.search(text, *span):
            block = _Block(kind, trimmed(text, span), rank)
            yield from _lines(text, block) if kind in ("prose", "item") else [block]


def _lines(text: str, paragraph: _Block) -> Iterator[_Block]:
    """Writers also make headings and lists from a paragraph's lines, which Markdown would run together."""
    lines = list(_LINE.finditer(text, *paragraph.span))
    # Wrapped prose has lines that begin in mid-sentence, or at least ends like a sentence.
    apart = not any(line[0][0].islower() for line in lines) and not lines[-1][0].rstrip().endswith((*".,!?",))
    block, listing = None, False
    for line in lines:
        words = _BOLD.sub("", line[0]).rstrip()
        kind, rank = paragraph.kind, paragraph.rank
        if kind == "prose" and _BOLD_LINE.fullmatch(line[0].rstrip()):
            kind, rank = "heading", _BOLD_RANK
        elif line[0].startswith("•") or (listing and apart):
            kind, rank = "item", rank + 1
        wrapped = not apart and not line[0].startswith(("•", "[", "**"))
        if (
            block
            and wrapped
            and block.kind != "heading"
            and not _plain(text[block.span[1] - 4 : block.span[1]]).endswith(":")
        ):
            block = block._replace(span=(block.span[0], line.end()))
        else:
            yield from filter(None, [block])
            block = _Block(kind, line.span(), rank)
        listing = listing or words.endswith(":")
    yield from filter(None, [block])


def _sentences(text: str, span: Span) -> Iterator[Span]:
    """The sentences of a block, without the marks that begin its lines."""
    masked = _LINE_START.sub(lambda match: " " * len(match[0]), text[slice(*span)])
    for start, end in sentence_spans(masked):
        if _WORD.search(masked, start, end):
            yield span[0] + start, span[0] + end


def _plain(markdown: str) -> str:
    """
    >>> _plain("**Bats** can *see* [well](https://example.org) [1], and 2*3*4 is 24.[doc2]")
    'Bats can see well, and 2*3*4 is 24.'
    """
    text = re.sub(r"\n[ \t>]*", " ", markdown)
    text = _EMPHASIS.sub(r"\2", _BOLD.sub("", _LINK.sub(r"\1", text)))
    # A mark that begins the piece numbers a source in a list of them, and helps the model to see that.
    return " ".join((text[:2] + _CITATION.sub("", text[2:])).split())


def _cells(row: str) -> list[str]:
    return [_plain(cell) for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]
