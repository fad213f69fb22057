"""An answer as HTML, with each claim marked by its verdict."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from argllm_graph.answers import Check, CheckedClaim, Skipped
from argllm_graph.render.html import TONES

# Links, images and HTML stay as they were typed. Unjoined, an escape does not hide where its neighbours are.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference", "text_join"])
)
_WRAPPERS = {
    "text": "{}",
    "text_special": "{}",
    "code_inline": "<code>{}</code>",
    "code_block": "<pre>{}</pre>",
    "fence": "<pre>{}</pre>",
}
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass
class Mark:
    """A stretch of the text, and the claims and skipped parts that overlap in it."""

    start: int
    end: int
    claims: list[CheckedClaim] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def opening(self, *, first: bool) -> Markup:
        check = Check(self.claims, self.skipped)
        if self.claims:
            look, label = f"tone-{TONES[check.verdict]}", check.verdict.capitalize()
        else:
            look, label = ("tone-plain", "Not checked") if check.unchecked else ("no-claim", "No claim")
        return Markup('<a class="mark {0}" href="#at-{1}" data-at="{1}" title="{2}"{3}>').format(
            look, self.start, label, Markup(f' id="at-{self.start}"' if first else ' tabindex="-1"')
        )


def marks_of(check: Check) -> list[Mark]:
    marks: list[Mark] = []
    parts: list[CheckedClaim | Skipped] = [*check.claims, *check.skipped]
    for part in sorted(parts, key=lambda part: part.span):
        start, end = part.span
        if not marks or start >= marks[-1].end:
            marks.append(Mark(start, end))
        marks[-1].end = max(marks[-1].end, end)
        if isinstance(part, CheckedClaim):
            marks[-1].claims.append(part)
        else:
            marks[-1].skipped.append(part)
    return marks


def marked(text: str, marks: list[Mark]) -> Markup:
    """Markdown is rendered. Its parser knows only each block's lines, so each run of words is looked up."""
    text = text.replace("\0", "\N{REPLACEMENT CHARACTER}")  # As the parser does.
    lines = [0, *(found.end() for found in _LINE_END.finditer(text)), len(text)]
    ends, opened = [mark.end for mark in marks], set()
    cursor = 0

    def with_marks(run: str, written: str, limit: int) -> Markup:
        nonlocal cursor
        if (start := text.find(written, cursor, limit)) < 0:
            return escape(run)
        cursor, pieces, at = start + len(written), [], start
        for position in range(bisect_right(ends, start), len(marks)):
            if (mark := marks[position]).start >= cursor:
                break
            begin, end = max(mark.start, start), mark.end
            pieces += [run[at - start : begin - start], mark.opening(first=mark.start not in opened)]
            pieces += [run[begin - start : end - start], Markup("</a>")]
            opened.add(mark.start)
            at = end
        return Markup().join([*pieces, run[at - start :]])

    blocks = _MARKDOWN.parse(text)
    for block in blocks:
        if block.map is None:
            continue
        cursor, limit = max(cursor, lines[block.map[0]]), lines[block.map[1]]
        for token in block.children or [block]:
            if token.type in _WRAPPERS:
                written = token.markup if token.type == "text_special" else token.content
                token.content = _WRAPPERS[token.type].format(with_marks(token.content, written, limit))
                token.type = "html_inline"
    return Markup(_MARKDOWN.renderer.render(blocks, _MARKDOWN.options, {}))
