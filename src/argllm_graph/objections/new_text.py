"""Find the requests that bring text of their own: a new argument, or a new wording. The text stays as typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from argllm_graph.objections import lexicon
from argllm_graph.objections.amounts import NUMBER, in_digits, value_of
from argllm_graph.objections.intents import ORDER
from argllm_graph.objections.mentions import ATTACKS, ID, SUPPORTS
from argllm_graph.objections.phrases import any_of, content_words, has, plain, without_lead_in
from argllm_graph.sentences import sentence_spans
from argllm_graph.verification import Relation

_ADD = any_of("""
    add, include, insert, append, record, introduce, (?:put|throw|factor) in, create, (?:raise|make|offer|submit|log|put
    |write|have|got|want|need)(?= an?\\b| another| one more), here is, there is(?= also| an?\\b| one more), i have(?: got)?(?= an?)
""")
_REMIND = any_of("""
    (?:also )?(?:note|consider|mention|remember), point out, take into (?:account|consideration), account for,
    (?:bear|keep) in mind, do not (?:forget|overlook|ignore), (?:(?:what )?about )?the fact, nobody (?:has )?mention\\w+,
    (?:you|it|this|the analysis|we)(?: have| has| are| is)?(?: also| \\w+ly)? (?:forg[eo]t\\w*|miss\\w+|overlook\\w*|ignor\\w+
    |(?:left|leaves|leaving) out|omit\\w*|neglect\\w*|(?:not|never|(?:did|does|do) not|fail\\w* to) (?:consider|mention)\\w*),
    (?:it is )?worth (?:adding|noting|mentioning), (?:what is |something is )?missing, on the other hand, on the contrary
""")
_ANSWER = any_of("""
    challenge, attack, counter, rebut, refute, (?:i )?object(?: to)?, argue against, (?:in )?(?:reply|response) to, respond to,
    push back on, support, back(?: \\S+)? up, back, defend, (?:in|to) (?:its |the claim's )?(?:support|favou?r|defen[cs]e),
    to (?:counter|back up|attack|challenge|rebut),
 against, for(?= the claim|$), (?:on )?the (?:plus|other|pro|con|\\w+ing) side
""")
_DISSENT = re.compile(
    r"(?:here is why |i do not think )?the claim (?:is|must be|can not be) (?P<truth>(?:not )?(?:true|right|correct|false|wrong))"
    r"|i (?:disagree|do not agree)(?: with (?:that|this|you|the verdict))?"
)
_KIND = any_of("""
    (?:counter)?(?:argument|point|example|evidence), reason, objection, attack(?:er)?, support(?:er)?, rebuttal, counter, pro,
    con, consideration, fact, criticism, downside, drawback, problem, proof
""")
_INTRODUCES = rf"(?:as )?(?:(?:an?|another|one(?: more)?|my|some|more|new|further|extra|additional) (?:\w+ ){{0,2}}?)?(?:\w+ing )?(?:{_KIND}|thing)"
_CON = f"{ATTACKS}|" + any_of(
    "challenge, rebut, refute, undermin\\w+, doubt, false, wrong, push back, contradicts?, not true"
)
_PRO = f"{SUPPORTS}|" + any_of(
    "back, backs, backing, defen\\w+, favou?r, believe, true, plus side, for(?= the claim| it|$)"
)
_PARENT = re.compile(
    r"\b(?:to|on|against|for|of|under|(?:support|attack|counter|rebutt?|undermin|challeng|back)(?:ing|e?s)?|challenge|refute"
    r"|defend|up) (?!(?:to|on|against|for|of|under|up|an?|with|believe|doubt|think|add|consider|support|attack|counter|back|challenge|rebut)\b)(.+)"
)
_TRAILING = re.compile(
    r"(?:[ ,]+(?:with|this|the following|is|would be|saying|says|that|which|namely|by|pointing out|noting|add|adding|arguing|up"
    r"|the fact|i would (?:say|add|argue)|please|here|too|as well|something|for you))+[ ,]*$"
)
_SCORED = re.compile(
    rf"[ ,.;(—-]*\b(?:and |with |at )?(?:(?:i(?:'d| would) )?(?:score|rate|give|put|set|weight?|make)(?: it| that| this)?"
    rf"(?: at| to| as)? )?(?:an? |its )?(?:base )?(?:(?:scored?|strength|confidence|weight|rated|worth)\W*(?:of |at |to )?)?"
    rf"(?:about )?(?P<number>{NUMBER})(?: (?:sure|confident|confidence|strength|score))?[ ).]*$",
    re.IGNORECASE,
)
_SEPARATORS = [
    r': *|(?=")',
    r" -+ | ?— ?",
    r"(?i) (?:that says|that|saying|namely|because|why),? ",
    r", | with ",
]
_AFTERWARDS = re.compile(
    r"(?:[ ,.;—-]+(?:(?:so |and )?(?:please |can you )?(?:add|count|record|include|use|put) (?:that|this|it)(?: in| down)?"
    r"(?= as | against| to | under|\W*$)|(?:which|that|this|it)(?:'s| is)?(?= (?:\w+ly |also )?(?:should )?(?:counts?|speaks|supports"
    r"|undermines|attacks|contradicts|backs|goes against|an?(?:other)? \w+ (?:for|against|in fav))))| (?=as (?:an?|another) )"
    r"|\. (?=(?:for|against|support|attack)(?: it| the claim)?\W*$))"
    r"(?P<head>[^:\"]*)$",
    re.IGNORECASE,
)
_NEXT_ORDER = re.compile(
    rf"(?:[,;]|,? and|,? then)(?: also| then| please)* (?=(?:{ORDER}|set|add) (?:{ID}|the (?:\w+ ){{0,3}}{_KIND}|an? {_KIND}))",
    re.IGNORECASE,
)
_REWORDING = re.compile(
    rf"(?:{lexicon.REWORD}|(?:change|edit|update|fix|correct) the (?:text|wording) (?:of|in|for)) (?P<a>.+?)"
    r"(?: (?:as|to|to say|to read|so (?:that )?it (?:says|reads)|like this|with))?"
    r"|(?:change|edit|update|make|have) (?P<b>.+?)(?: to say| say| to read| read|'s (?:text|wording) to)"
    r"|(?P<c>.+?) (?:should|ought to) (?:\w+ )?(?:say|read|be (?:reworded|rephrased|rewritten)(?: as| to)?)"
)


@dataclass(frozen=True)
class Addition:
    text: str
    relation: Relation | None
    parent: str
    """The words that name it, or none for the claim."""
    score: float | None
    outright: bool
    """It was called an argument, where "note that ..." might only lead up to an opinion."""


@dataclass(frozen=True)
class Rewording:
    target: str
    text: str


Piece = str | Addition | Rewording


def pieces(words: str) -> list[tuple[Piece, str]]:
    """The additions, the rewordings and the stretches between them, in order, each with its words."""
    found: list[tuple[Piece, str]] = []
    for sentence in _sentences(words):
        last, last_words = found[-1] if found else (None, "")
        if isinstance(last, Addition) and (scored := _SCORED.fullmatch(sentence)):
            found[-1] = replace(last, score=value_of(scored["number"])), last_words
        elif isinstance(last, str) and (
            added := _announced(f"{last} {sentence}") or _introduced(last, sentence)
        ):
            found[-1] = added, f"{last} {sentence}"
        else:
            found += _within(sentence)
    return found


def _masked(text: str) -> str:
    return re.sub(r'"[^"]*"', lambda quote: '"' + "x" * (len(quote[0]) - 2) + '"', text)


def _sentences(words: str) -> Iterator[str]:
    # An id ends a sentence, where a lone capital would be taken for an initial.
    for start, end in sentence_spans(re.sub(r"\bC\.", "c.", _masked(words))):
        cuts = [(cut.start(), cut.end()) for cut in _NEXT_ORDER.finditer(_masked(words[start:end]))]
        begins, ends = [0, *(after for _, after in cuts)], [*(before for before, _ in cuts), end - start]
        parts = [words[start:end][a:b] for a, b in zip(begins, ends, strict=True)]
        yield from parts if any(_piece(part) for part in parts) else [words[start:end]]


def _within(sentence: str) -> list[tuple[Piece, str]]:
    for joint in [None, *re.finditer(r"(?:[,;]| and| but) ", _masked(sentence))]:
        before, rest = (sentence[: joint.start()], sentence[joint.end() :]) if joint else ("", sentence)
        if has(r"^(?:what if|if|suppose|why|do not add)\b", plain(before)):
            break
        if piece := _piece(rest):
            return [*([(before, before)] if before else []), (piece, rest)]
    return [(sentence, sentence)]


def _piece(sentence: str) -> Addition | Rewording | None:
    if added := _announced(sentence):
        return added
    masked = _masked(sentence)
    for separator in _SEPARATORS:
        for cut in re.finditer(separator, masked):
            head, text = sentence[: cut.start()], sentence[cut.end() :]
            if piece := _rewording(head, text) or _introduced(head, text):
                return piece
    for cut in re.finditer(r" (?:as|to|say|read) ", masked):
        if not has(r"^(?:say|read) ", masked[cut.end() :]) and (
            piece := _rewording(sentence[: cut.end()], sentence[cut.end() :])
        ):
            return piece
    return None


def _rewording(head: str, text: str) -> Rewording | None:
    head = without_lead_in(plain(head)).strip()
    match = _REWORDING.fullmatch(head)
    if not match and text.startswith('"'):
        match = re.fullmatch(r"(?:change|replace) (.+?) (?:to|with)", head)
    if not match or len(text.split()) < 2 or has(r"^(?:be|make|something|sound)\b", text):
        return None
    return Rewording(next(filter(None, match.groups())), statement(text))


def _introduced(head: str, text: str) -> Addition | None:
    """For "Add an objection: ...", "You forgot that ..." and "Against S1, ..."."""
    if quote := re.fullmatch(r'("[^"]+")(.+)', text):
        text, head = quote[1], f"{head} {quote[2].rstrip('.?')}"
    head = without_lead_in(plain(head)).strip(" ,.:")
    head = re.sub(
        r"^(.+) (?:can|could|should) be (counter|attack|support|rebut|challenge|refute)[a-z]*d\b",
        r"\2 \1",
        head,
    )
    if dissent := _DISSENT.fullmatch(head):
        denials = len(re.findall(r"\b(?:not|false|wrong)\b", head))
        side: Relation | None = None if not dissent["truth"] else "attack" if denials % 2 else "support"
        added = _addition("", text)
        return added and replace(added, relation=side, outright=False)
    opening = re.match(f"{_ADD}|{_REMIND}|{_INTRODUCES}|{_ANSWER}", head)
    if (
        not opening
        or len(head.split()) > 16
        or has(rf"^add (?:\S+ )?(?:{lexicon.SCORE}|{NUMBER})|\bback$", head)
    ):
        return None
    if has(r"^(?:here is|there is|i have)", head) and not has(f"{_KIND}|missed|forgot", head):
        return None
    if has(
        r"\b(?:is|are|seems|looks|should|was) (?!an? |one |another|also|something|missing|false|true|wrong|not true)\w",
        head,
    ):
        return None
    text = re.sub(
        r"(?i)^(?:i(?:'d| would)? (?:say|add|argue|think)(?: that)?|the fact that|is that|that(?= \w+ \w+ \w)) ",
        "",
        text,
    )
    return _addition(head, text)


def _announced(sentence: str) -> Addition | None:
    """For "... Add that as an objection", "..., which supports the claim" and "add ... as an attack"."""
    if not (after := _AFTERWARDS.search(_masked(sentence))):
        return None
    text, head = sentence[: after.start()], plain(after["head"]).strip(" .?!")
    verb = re.match(r"(?i)(?:[\w']+ ){0,3}?(?:add|include|consider|note)(?: (?:the \w+ )?that|:)? ", text)
    if after[0].startswith(" as ") and not (
        verb and has(rf"^as (?:an?|another) (?:\w+ ){{0,2}}{_KIND}(?! of)", head)
    ):
        return None
    if has(r"^(?:what if|if|suppose|do not|why)\b", plain(text)) or (not verb and has(f"(?i){ID}", text)):
        return None
    if (
        verb
        and has(r"(?i)^an? (?:\w+ )?" + _KIND, text[verb.end() :])
        and isinstance(inner := _piece(text), Addition)
    ):
        added = _addition(head, inner.text)
        return added and replace(inner, relation=inner.relation or added.relation)
    added = _addition(head, text[verb.end() :] if verb else re.sub(r"(?i)^(?:but|however|also),? ", "", text))
    return added and replace(added, outright=bool(verb) or "add" in after[0].lower())


def _addition(head: str, text: str) -> Addition | None:
    score, head = None, in_digits(head.replace("one more", "another").replace(" one ", " "))
    scored = _SCORED.search(text)
    if scored and has(
        r"(?i)score|strength|confiden|weight|rate|give|sure|\(|^(?:,| at|, at) 0?\.\d", scored[0]
    ):
        score, text = value_of(scored["number"]), text[: scored.start()]
    elif inner := re.search(
        rf"[ ,(]*(?:(?:with|at|an?|of|base|scored?|strength|confidence|worth|weight) )*({NUMBER})\)?", head
    ):
        if has(r"[.,%/]", inner[1]):
            score, head = value_of(inner[1]), head.replace(inner[0], "")
    if len(content_words(text.lower())) < 2 and len(text.split()) < 3:
        return None
    head = _TRAILING.sub("", head)
    parent = _PARENT.search(re.sub(rf"{_REMIND}| as an? .*?{_KIND}", "", head))
    stance = (
        head.replace(parent[1], "it") if parent and not has(r"^(?:it|this|the claim)\b", parent[1]) else head
    )
    con, pro = has(_CON, stance), has(_PRO, stance)
    if (
        con and pro
    ):  # "A reason to believe it false" and "support for the attack" both lean on their last word.
        con, pro = (
            (True, False)
            if has(r"\b(?:false|wrong|not true|objection|counter\w*|attack)\b", stance)
            else (False, False)
        )
    relation: Relation | None = "attack" if con else "support" if pro else None
    named = (
        parent[1]
        if parent and not has(r"^(?:it|this|that|the (?:claim|list|tree|\w+ side))\b(?! \w+ )", parent[1])
        else ""
    )
    return Addition(statement(text), relation, named, score, bool(relation) or has(f"^add|{_KIND}", head))


def statement(text: str) -> str:
    text = text.strip().rstrip("?;, ")
    text = quoted[1] if (quoted := re.fullmatch(r'"([^"]+)"\.?', text)) else text
    first = text[:1].upper() if text.split()[0].islower() else text[:1]
    return first + text[1:] + ("." if text[-1].isalnum() else "")
