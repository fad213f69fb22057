"""From a text to its claims, and the parts that make none. No model is asked."""

import re
from collections.abc import Iterator
from dataclasses import replace

from argllm_graph.answers.clauses import clauses, has_verb
from argllm_graph.answers.layout import Block, blocks, cells, plain, sentences
from argllm_graph.answers.pieces import Piece, Skipped, SkipReason, Span
from argllm_graph.verification import MAX_CLAIM

_SOURCE = (
    r"(?:the|this) (?:provided |given )?(?:passage|text|article|document|source|context|search results?)"
)
_OPENER = re.compile(
    r"(?:(?:(?:sure|certainly|of course|okay|yes|no|well|however|additionally|also|moreover|furthermore"
    rf"|overall|finally|in (?:addition|summary|short|conclusion|fact)|(?:according to|based on) {_SOURCE}),"
    rf"|{_SOURCE} (?:also |then )?(?:says|states|mentions|notes|reports|explains) that)\s+)+",
    re.IGNORECASE,
)
_HERE = r"(?:here(?:['’]s| is| are)|below (?:is|are)|the following (?:is|are))"  # noqa: RUF001
_OFFERING = r"\b(?:summary|answer|overview|breakdown|explanation|list|points|facts|details|found)\b"
_PREAMBLE = re.compile(
    rf"(?:{_HERE}|I (?:can|will) (?:offer|provide|give))\b[^:\d]{{0,40}}{_OFFERING}"
    rf"[^:\d]{{0,120}}:(?=\s|$)\s*"
    rf"|{_HERE}\b[^:\d]{{0,80}}:$|{_HERE}[\w ]{{0,40}}{_OFFERING}(?: of {_SOURCE})?\.$"
    rf"|{_SOURCE} (?:describes|discusses|covers|mentions|provides|contains)\b[^:]{{0,80}}:$",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:sure|certainly|of course|ok(?:ay)?|hello|hi|hi there|thanks|thank you(?: for [\w ]+)?|sorry"
    r"|(?:that is a |that's a )?(?:great|good) question|you['’]re welcome|(?:I )?hope (?:this|that) helps"  # noqa: RUF001
    r"|(?:please )?(?:let me know|feel free)\b[\w '’]*(?:, please)?|(?:I am |I'm )?(?:happy|glad) to help"  # noqa: RUF001
    r"|(?:(?:I'm |I am )?sorry,? (?:but )?)?I (?:do not|don['’]t|cannot|can['’]t|could not|couldn['’]t) "  # noqa: RUF001
    r"(?:know|find|help|answer|say|tell)\b[\w '’]*)[.!]*",  # noqa: RUF001
    re.IGNORECASE,
)
# A courtesy that goes on with one of these may go on to a claim.
_GOES_ON = re.compile(
    r"\b(?:but(?! I )|and|because|since|though|although|that(?! helps| is a)|why)\b(?![.!])"
)
_ANNOUNCES = re.compile(r"\b(?:is|are|was|were|includes?|follows|following(?: \w+){0,2}):$")
_YES_OR_NO = re.compile(r"(?:yes|no)[.!]*", re.IGNORECASE)
_LINK = re.compile(r"(?:\[?[\w ]{1,20}\]?: )?<?https?://\S+")
_QUESTION = re.compile(r"[?？؟][!?)*_]*$")  # noqa: RUF001
_FRAGMENT_WORDS = 5
_MOST_REPEATED = 300


def split_text(text: str, question: str | None = None) -> list[Piece | Skipped]:
    """Claims and skipped parts in reading order. An answer of a word or two is read with its `question`.

    >>> [part.text for part in split_text("Sure! Bats are mammals and can fly. Any more?")]
    ['Sure!', 'Bats are mammals.', 'Bats can fly.', 'Any more?']
    """
    parts: list[Piece | Skipped] = []
    header: list[str] = []
    lead_in: Piece | None = None
    for block in blocks(text):
        written = text[slice(*block.span)]
        found: list[Piece | Skipped]
        if block.kind in ("code", "header"):
            header = cells(written) if block.kind == "header" and len(written) <= MAX_CLAIM else []
            found = [_skip(text, block.span, "code" if block.kind == "code" else "heading")]
        elif block.kind == "row":
            named = [
                f"{name}: {cell}".lstrip(": ") for name, cell in zip(header, cells(written), strict=False)
            ]
            found = [Piece("; ".join(named + cells(written)[len(header) :]), block.span)]
        elif block.kind == "heading" and not (
            written.rstrip("*").endswith(".") or block.span[1] == len(text.rstrip())
        ):
            found = [_skip(text, block.span, "heading")]
        else:
            found = list(_prose(text, block))
        if block.kind == "item" and lead_in and found and _is_fragment(found[0]):
            found[0] = Piece(f"{lead_in.text} {found[0].text}", found[0].span)
            if parts[-1] is lead_in:
                parts[-1] = _skip(text, lead_in.span, "lead-in")
        elif block.kind != "item":
            lead_in = None
        if found and isinstance(found[-1], Piece) and found[-1].text.endswith(":"):
            lead_in = found[-1] if len(found[-1].text) <= _MOST_REPEATED else None
        parts += found
    if question and len(claims := [part for part in parts if isinstance(part, Piece)]) == 1:
        (only,) = claims
        if _is_fragment(only) and len(only.text.split()) <= 3:
            parts[parts.index(only)] = replace(only, text=f'The answer to "{question}" is: {only.text}')
    return [_finished(text, part) if isinstance(part, Piece) else part for part in parts]


def _prose(text: str, block: Block) -> Iterator[Piece | Skipped]:
    for start, end in sentences(text, block):
        if end - start > 2 * MAX_CLAIM:
            yield _skip(text, (start, end), "too long")
            continue
        body = opener.end() if (opener := _OPENER.match(text, start, end)) else start
        if preamble := _PREAMBLE.match(text, body, end):
            yield _skip(text, (start, body + len(preamble[0].rstrip())), "preamble")
            start = body = preamble.end()
        sentence = plain(text[body:end])
        if _QUESTION.search(sentence):
            yield _skip(text, (start, end), "question")
        elif _COURTESY.fullmatch(sentence) and not _GOES_ON.search(sentence):
            yield _skip(text, (start, end), "courtesy")
        elif _LINK.fullmatch(sentence):
            yield _skip(text, (start, end), "link")
        elif sentence:
            for clause in clauses(text[body:end]):
                first, last = clause.span
                yield Piece(plain(clause.text), (body + first if first else start, body + last))


def _is_fragment(part: Piece | Skipped) -> bool:
    if isinstance(part, Skipped) or has_verb(part.text):
        return False
    return len(part.text.split()) <= _FRAGMENT_WORDS or part.text[:1].islower()


def _only_announces(lead_in: str) -> bool:
    """
    >>> _only_announces("The main causes are:"), _only_announces("Bats are blind, and the causes are:")
    (True, False)
    """
    end = _ANNOUNCES.search(lead_in)
    return end is not None and not has_verb(lead_in[: end.start()].removesuffix("are as "))


def _finished(text: str, piece: Piece) -> Piece | Skipped:
    words = piece.text.split()
    if not words or _YES_OR_NO.fullmatch(piece.text):
        return _skip(text, piece.span, "preamble")
    if piece.text.endswith(":") and (_is_fragment(piece) or _only_announces(piece.text)):
        return _skip(text, piece.span, "lead-in")
    claim = piece.text.rstrip(":")
    claim = claim[0].upper() + claim[1:] if words[0].islower() and words[0].isalpha() else claim
    claim += "." if claim[-1].isalnum() or claim[-1] in ")%" else ""
    return replace(piece, text=claim) if len(claim) <= MAX_CLAIM else _skip(text, piece.span, "too long")


def _skip(text: str, span: Span, reason: SkipReason) -> Skipped:
    return Skipped(text[slice(*span)], span, reason)
