"""Make claims stand alone. The model only names what a pronoun means, so it can add and lose nothing else."""

import re
from collections.abc import Sequence
from dataclasses import replace

from argllm_graph.answers.clauses import has_verb
from argllm_graph.answers.pieces import Piece
from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.models import Model, Reply, Write, total_usage
from argllm_graph.prompts.referents import REFERENT
from argllm_graph.verification import MAX_CLAIM, Usage

NAME_TOKENS = 16
EARLIER_CHARACTERS = 500

_PRONOUNS = r"[Hh]e|[Ss]he|[Ii]t|[Tt]hey|[Hh]is|[Hh]er|[Ii]ts|[Tt]heir"
_SUBJECT = re.compile(rf"(?:[^,]{{1,60}}, )??(?P<pronoun>{_PRONOUNS})(?= |['’](?:s|re|ll|d|ve) )")  # noqa: RUF001
# The "it" of "it is safe to say" and "it takes an hour to" stands for nothing.
_EMPTY_IT = re.compile(r"[Ii]t(?:['’]s| is| was| takes| took| seems)(?: \w+){0,3} (?:that|to)\b")  # noqa: RUF001
_POINTS_BACK = re.compile(r"(?:This|That|These|Those|Such|Both|The (?:former|latter|same|other))\b")
_POSSESSIVE = {"his", "her", "its", "their"}


def standing_alone(pieces: Sequence[Piece], question: str | None, model: Model) -> tuple[list[Piece], Usage]:
    """Name each leading pronoun, in one round trip. A claim left pointing back gets the earlier text."""
    result, requests, earlier = list(pieces), {}, [question] if question else []
    for index, piece in enumerate(pieces):
        pronoun = _pronoun(piece.text)
        if earlier and (pronoun or _POINTS_BACK.match(piece.text)):
            before = " ".join(earlier)
            result[index] = replace(piece, earlier=before)
            if pronoun:
                marked = _with(pronoun, f"[{pronoun['pronoun']}]")
                prompt = REFERENT.fill(earlier=before, pronoun=pronoun["pronoun"], statement=marked)
                requests[index] = Write(prompt, NAME_TOKENS)
        earlier.append(piece.text)
        # Through a run of "They ... They ...", the sentence that named them must stay in view.
        room = EARLIER_CHARACTERS * (4 if pronoun else 1)
        while len(earlier) > 1 and sum(map(len, earlier)) > room:
            del earlier[0]
    try:
        replies = model.ask(list(requests.values())) if requests else []
    except ModelUnavailableError:
        raise
    except ModelError:
        return result, Usage()
    for index, reply in zip(requests, replies, strict=True):
        result[index] = _named(result[index], reply)
    return result, total_usage(replies)


def _pronoun(claim: str) -> re.Match[str] | None:
    found = _SUBJECT.match(claim)
    return None if found is None or _EMPTY_IT.match(claim, found.start("pronoun")) else found


def _with(pronoun: re.Match[str], words: str) -> str:
    return pronoun.string[: pronoun.start("pronoun")] + words + pronoun.string[pronoun.end() :]


def _named(piece: Piece, reply: Reply) -> Piece:
    """The claim with the name put in, if that is a short phrase which the text itself has used."""
    name, pronoun = reply.text.strip(" \n.\"'[]*"), _pronoun(piece.text)
    assert pronoun
    article, bare = ("the ", name[4:]) if name.lower().startswith("the ") else ("", name)
    seen = f"{piece.earlier} {piece.text[: pronoun.start('pronoun')]}"
    used = re.search(rf"(?<!\w){re.escape(bare)}(?!\w)", seen, re.IGNORECASE)
    is_name = bare and not (reply.cut_off or has_verb(name) or re.fullmatch(_PRONOUNS, name))
    if not (used and is_name and len(name.split()) <= 8):
        return piece
    name = article + used[0]
    if pronoun["pronoun"].lower() in _POSSESSIVE:
        name += "'" if name.endswith("s") else "'s"
    claim = _with(pronoun, name)
    return Piece(claim[0].upper() + claim[1:], piece.span) if len(claim) <= MAX_CLAIM else piece
