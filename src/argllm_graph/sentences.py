"""Where sentences begin and end."""

import re

_END = re.compile(
    r"""(?<![.!?])[.!?]++["'”’)\]]*+(?=\s|$)|[。！？।]+[”」]?"""  # noqa: RUF001
    r"|\n[ \t\r]*+\n|\n(?=[ \t]*+(?:[-*•#]|\d+[.)]\s))"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|[A-Za-z](?:\.[A-Za-z])+|Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Inc|Ltd|Co|No|vs?|approx"
    r"|etc|al|ca|Fig|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|(?:^|\n)\s*\d{1,2})\.$"
)


def _closes(text: str, end: int) -> bool:
    """Whether the full stop before `end` belongs to no abbreviation, initial or list number."""
    return not _ABBREVIATION.search(text, max(0, end - 12), end)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, list item or heading.

    >>> sentence_spans("Dr. Who is 2.5 m tall. Is he?")
    [(0, 22), (23, 29)]
    """
    ends = [match.end() for match in _END.finditer(text) if _closes(text, match.end())]
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [trimmed(text, (start, end)) for start, end in spans if text[start:end].strip()]


def trimmed(text: str, span: tuple[int, int]) -> tuple[int, int]:
    """The span without the white space at its ends."""
    part = text[span[0] : span[1]]
    return span[1] - len(part.lstrip()), span[0] + len(part.rstrip())


def whole_sentences(text: str) -> str:
    """Text that was cut off, without its unfinished last sentence.

    >>> whole_sentences("Bats can see. They weigh 2.")
    'Bats can see.'
    """
    ends = [
        match.end()
        for match in _END.finditer(text)
        if match[0].strip() and _closes(text, match.end()) and not _may_be_decimal(text, match.end())
    ]
    return text[: ends[-1]].strip() if ends else ""


def _may_be_decimal(text: str, end: int) -> bool:
    return end == len(text) and re.search(r"\d\.$", text[-2:]) is not None
