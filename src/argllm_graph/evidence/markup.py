"""The headings, paragraphs, lists and tables of HTML. Markdown and Word are turned into HTML first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import chain, count, pairwise, repeat, zip_longest
from typing import Any, NamedTuple

from argllm_graph.evidence.passages import LONGEST, Document, Outline, could_date
from argllm_graph.sentences import sentence_spans

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "iframe", "del", "s", "strike"}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BELOW_HEADINGS = 7
_LISTS = {"ul", "ol", "dl", "menu"}
_BLOCKS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "pre", "figure"),
    *("figcaption", "address", "details", "summary", "form", "fieldset", "legend", "center", "hr", "option"),
    *("table", "caption", "tr", "td", "th", "li", "dt", "dd", *_HEADINGS, *_LISTS),
}
_KNOWN = {
    *("html", "head", "title", "meta", "link", "body", "thead", "tbody", "br", "a", "b", "i", "u", "em"),
    *("strong", "span", "sup", "sub", "ins", "kbd", "code", "mark", "small", "img", *_BLOCKS, *_UNSEEN),
}
_DATES = 'meta[name="date" i], meta[name="dcterms.date" i], meta[property="article:published_time"]'
_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n|[ \t-].*\n){1,100}?)---\n")
_FIGURE = re.compile(r"\W{0,2}(?!(?:19|20)\d\d$)\d[\d.,]*\W{0,2}")
_MOST_COLUMNS = 1_000

Node = Any


def read_markdown(text: str, outline: Outline) -> Document:
    """Plain text is read as Markdown too, since its lists and paragraphs look the same."""
    about: dict[str, str] = {}
    if front := _FRONT_MATTER.match(text):
        about = dict(re.findall(r"""^(title|date): *["']?(.*?)["']?$""", front[1], re.MULTILINE))
        text = text[front.end() :] if about else text
    outline.dated(about.get("date"))
    tags = {"br", "hr", "img", *re.findall(r"</(\w+)>", text.lower())} & _KNOWN
    text = re.sub(r"(?m)^>(?=[\d=])", "&gt;", text)  # ">5% agree" is no quotation.
    return read_html(_markdown().render(text, {"tags": tags}), outline, about.get("title"))


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    def times_sign(state: Any, silent: bool) -> bool:
        """The stars of 2*3*4 are no emphasis."""
        if not (state.pos and re.fullmatch(r"\w\*\w", state.src[state.pos - 1 : state.pos + 2])):
            return False
        state.pending += "" if silent else "*"
        state.pos += 1
        return True

    def html(_: object, tokens: Sequence[Any], at: int, __: object, env: dict[str, Any]) -> str:
        """A tag that HTML does not have, or that is never closed, is part of the text: <price>, <title>."""
        markup: str = tokens[at].content
        tag = re.match(r"\s*</?([a-z][\w-]*)", markup, re.IGNORECASE)
        if tag is None or tag[1].lower() in env["tags"]:
            return markup
        return f"<pre>{escape(markup)}</pre>" if tokens[at].block else escape(markup)

    # Indented text is seldom code. Past the limit on nesting, the parser drops text without a word.
    parser = MarkdownIt("commonmark", {"breaks": True, "maxNesting": 100})
    parser.enable(["table", "strikethrough"]).disable(["code", "reference"])
    parser.inline.ruler.before("emphasis", "times_sign", times_sign)
    parser.add_render_rule("html_inline", html)
    parser.add_render_rule("html_block", html)
    return parser


def read_html(html: str, outline: Outline, title: str | None = None) -> Document:
    """What a browser shows, without menus and struck text."""
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    if meta := page.css_first(_DATES):
        outline.dated(meta.attributes.get("content"))
    if page.body:
        _Page(outline).read(page.body)
    named = page.css_first("head > title")
    return outline.finish(title or (named.text() if named else None))


def _walk(root: Node, *, into_tables: bool = True) -> Iterator[tuple[Node, bool]]:
    """Each visible node as it opens (True) and closes. Pages nest too deeply for recursion."""
    stack = [(root, True)]
    while stack:
        node, opens = stack.pop()
        if opens and node.is_element_node:
            if _is_hidden(node):
                continue
            stack.append((node, False))
            if into_tables or node.tag != "table" or _is_layout(node):
                stack += [(child, True) for child in reversed(list(node.iter(include_text=True)))]
        yield node, opens


def _is_hidden(node: Node) -> bool:
    about = node.attributes
    return node.tag in _UNSEEN or "hidden" in about or bool(_HIDING.search(about.get("style") or ""))


def _is_layout(table: Node) -> bool:
    return any(cell.css_first("table, h1, h2") for cell in table.iter())


def _inline(node: Node, opens: bool, *, keeps_lines: bool = False) -> str:
    if node.is_text_node:
        return str(node.text_content) if keeps_lines else re.sub(r"[ \t\r\n\f]+", " ", node.text_content)
    if opens and node.tag == "sup" and re.fullmatch(r"[-\u2212]?\d+", node.text(deep=False)):
        return "^"  # Without a mark, 10<sup>6</sup> would read as 106.
    if opens and node.tag == "input" and node.attributes.get("type") == "checkbox":
        return "[x] " if "checked" in node.attributes else "[ ] "
    return "\n" if (opens and node.tag == "br") or node.tag in _BLOCKS else ""


def _joined(pieces: Sequence[str]) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))


def _cell_text(node: Node) -> str:
    """A picture in a cell, such as a tick, is the cell's value."""
    text = " ".join("".join(_inline(*step) for step in _walk(node)).split())
    return text or " ".join(image.attributes.get("alt") or "" for image in node.css("img")).strip()


class _List(NamedTuple):
    lead: str
    numbers: Iterator[int] | None


class _Page:
    """Gathers text until a block begins or ends, and then hands it to the outline."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.pieces: list[str] = []
        self.plain = False
        """Whether some of the gathered text is not bold."""
        self.open: Counter[str] = Counter()
        self.lists: list[_List] = []
        self.last = self.term = self.number = ""

    def read(self, body: Node) -> None:
        for node, opens in _walk(body, into_tables=False):
            if node.tag in _BLOCKS:
                self.end_block()
                self.enter(node) if opens else self.leave(node)
            elif piece := _inline(node, opens, keeps_lines=self.open["pre"] > 0):
                self.pieces.append(piece)
                self.plain |= bool(piece.strip()) and not self.open["b"] + self.open["strong"]
            if node.is_element_node:
                self.open[node.tag] += 1 if opens else -1
        self.end_block()

    @property
    def lead(self) -> str:
        return f"{self.lists[-1].lead} {self.term}".strip() if self.lists else ""

    @property
    def lead_in(self) -> str:
        """The lead of a list or table that begins here."""
        sentences = [self.last[start:end] for start, end in sentence_spans(self.last)]
        return " ".join([self.lead, *sentences[-1:]]).strip()[-LONGEST:]

    def enter(self, node: Node) -> None:
        if node.tag in _LISTS:
            counting = count(_number(node, "start", 10**9)) if node.tag == "ol" else None
            self.lists.append(_List(self.lead_in, counting))
            self.last = self.term = ""
        elif node.tag == "li":
            numbers = self.lists[-1].numbers if self.lists else None
            self.last, self.number = "", f"{next(numbers)}. " if numbers else ""
        elif node.tag == "table" and not _is_layout(node):
            caption = node.css_first("caption")
            lead = _cell_text(caption) if caption else self.lead_in if self.last.endswith(":") else self.lead
            rows, header = _grid(node)
            read_table(rows, self.outline, header=header, lead=lead)
            self.last = ""

    def leave(self, node: Node) -> None:
        if node.tag in _LISTS:
            self.lists.pop()
            self.last = self.term = ""

    def end_block(self) -> None:
        text, is_bold = _joined(self.pieces), not self.plain
        self.pieces, self.plain = [], False
        if not text:
            return
        level = next((level for tag, level in _HEADINGS.items() if self.open[tag]), None)
        # Many writers make a heading by putting a line in bold.
        is_dateline = not self.outline.document.passages and could_date(text)
        if is_bold and not (self.lists or is_dateline) and len(text) <= 100 and text[-1] not in ".!":
            level = level or _BELOW_HEADINGS
        if level:
            self.outline.heading(level, text)
            self.last = ""
        elif self.open["dt"] and self.lists:
            self.term = label(text)
        else:
            self.outline.paragraph(self.number + text, self.lead)
            self.last, self.number = text, ""


def _number(node: Node, attribute: str, most: int) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", node.attributes.get(attribute) or "")
    return min(int(digits[1]), most) if digits else 1


def _grid(table: Node) -> tuple[list[list[str]], int | None]:
    """The rows, with a cell repeated wherever it spans, and how many are marked as the header."""
    rows: list[list[str]] = []
    header, has_marks = 0, False
    for group in (child for child in table.iter() if not _is_hidden(child)):
        spanning: dict[int, tuple[str, int]] = {}
        for tr in (child for child in group.iter() if child.tag == "tr" and not _is_hidden(child)):
            cells = [cell for cell in tr.iter() if cell.tag in ("td", "th") and not _is_hidden(cell)]
            column = 0
            for cell in cells:
                while column in spanning:
                    column += 1
                text, height = _cell_text(cell), _number(cell, "rowspan", 65_534) or 65_534
                width = max(1, min(_number(cell, "colspan", _MOST_COLUMNS), _MOST_COLUMNS - column))
                spanning |= dict.fromkeys(range(column, column + width), (text, height))
            marked = [
                cell.tag == "th" or (not rows and _is_bold(cell))
                for cell in cells
                if cell.tag == "th" or cell.text().strip()
            ]
            is_section = len(cells) == 1 and header > 0
            if header == len(rows) and (group.tag == "thead" or (all(marked) and not is_section)):
                header += 1
            has_marks |= any(marked)
            rows.append([spanning.get(i, ("", 0))[0] for i in range(max(spanning, default=-1) + 1)])
            spanning = {i: (text, left - 1) for i, (text, left) in spanning.items() if left > 1}
    return rows, header if header or has_marks else None


def _is_bold(cell: Node) -> bool:
    bold = cell.css_first("b, strong")
    return bold is not None and bold.text().strip() == cell.text().strip()


def label(text: str) -> str:
    return text if text.endswith(":") or not text else f"{text}:"


def read_sheet(rows: Sequence[Sequence[str]], outline: Outline, lines: Sequence[str] | None = None) -> None:
    """Another table begins where, after an empty row, words stand in a column that held a figure."""
    starts, last = [0], 0
    for i, row in enumerate(rows):
        if any(row):
            was = [cell for cell, above in zip(row, rows[last], strict=False) if _FIGURE.fullmatch(above)]
            is_title = sum(map(bool, row)) == 1 and any(map(_FIGURE.fullmatch, rows[last]))
            if i > last + 1 and (any(was) or is_title) and not any(map(_FIGURE.fullmatch, row)):
                starts.append(i)
            last = i
    for start, end in pairwise([*starts, len(rows)]):
        read_table(rows[start:end], outline, lines=lines and lines[start:end])


def _header(rows: Sequence[Sequence[str]], values: Sequence[Sequence[str]]) -> tuple[int, int]:
    """Where an unmarked header begins and ends: at the first full row, unless that has a figure."""
    half = max(map(len, values)) / 2
    top = next((i for i, row in enumerate(rows) if len(values[i]) > 1 and sum(map(bool, row)) > half), 0)
    if any(_FIGURE.fullmatch(value) or value.endswith(":") for value in values[top]):
        return top - (top > 0 and not "".join(rows[top - 1][:1])), top
    is_merged = any(left == right != "" for left, right in pairwise(rows[top]))
    has_second = is_merged and not any(map(_FIGURE.fullmatch, chain(*values[top + 1 : top + 2])))
    return top, top + 1 + has_second


def read_table(
    rows: Sequence[Sequence[str]],
    outline: Outline,
    *,
    header: int | None = None,
    lead: str = "",
    lines: Sequence[str] | None = None,
    pages: Sequence[str] | None = None,
) -> None:
    """Each row under its column names, in the first `header` rows. `lines` are the rows as written."""
    values = [list(dict.fromkeys(filter(None, row))) for row in rows]
    if not any(values):
        return
    top, end = _header(rows, values) if header is None else (0, header)
    if not any(values[end:]) or max(map(len, rows)) == 1:
        top = end = 0
    titles = [" ".join(found) for found in values[:top] if found]
    # Two columns may be a list of facts, whose first line is then no header.
    is_unsure = header is None and not lines and top < end and len(rows[top]) == 2
    for text in [*titles, " | ".join(values[top]) * is_unsure]:
        outline.paragraph(text, lead)
    lead = " ".join(filter(None, map(label, [lead, *titles])))
    names = [" ".join(dict.fromkeys(filter(None, n))) for n in zip_longest(*rows[top:end], fillvalue="")]
    section = ""
    for i in range(end, len(rows)):
        outline.page = pages[i] if pages else None
        if len(values[i]) == 1 and len(rows[i]) > 1 and all(rows[i]) and not _FIGURE.fullmatch(rows[i][0]):
            section = label(values[i][0])  # One cell across the table heads the rows below it.
            outline.paragraph(values[i][0], lead)
        elif not end or rows[i] != rows[top]:
            cells = list(zip(chain(names, repeat("")), rows[i], strict=False))
            outline.row(cells, f"{lead} {section}".strip(), lines[i] if lines else None)
