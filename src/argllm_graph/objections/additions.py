"""Recognise a new argument by the words around it, which give its side, parent and score."""

import re
from dataclasses import dataclass, replace

from argllm_graph.objections.amounts import NUMBER, in_digits, value_of
from argllm_graph.objections.lexicon import SCORE
from argllm_graph.objections.mentions import ATTACKS, ID, SUPPORTS
from argllm_graph.objections.phrases import any_of, has, masked, plain, statement, without_lead_in
from argllm_graph.verification import Relation

KIND = any_of("""
    (?:counter)?(?:argument|point|example|evidence), reason, objection, attack(?:er)?, support(?:er)?,
    rebuttal, counter, pro, con, consideration, fact, criticism, downside, drawback, problem, proof, benefit,
    advantage, upside, disadvantage, concern
""")
_ADDS = any_of("""
    add, include, insert, append, record, introduce, (?:put|throw|factor) in, create,
    (?:raise|make|offer|submit|log|put|write|want|need)(?= an?\\b| another| one more),
    (?:here is|there is|i have|think of)(?= .*(?:KIND|missed|forgot|thing))
""").replace("KIND", KIND)
_NAMES = any_of("""
    (?:as )?(?:(?:an?|another|one|my|some|more|new|further|extra
    |additional) (?:\\w+ ){0,2}?)?(?:\\w+ing )?(?:KIND|thing), something else
""").replace("KIND", KIND)
_REMINDS = any_of("""
    note, consider, mention, remember, point out, take into (?:account|consideration), account for,
    (?:bear|keep) in mind, do not (?:forget|overlook|ignore), (?:(?:what )?about )?the fact,
    nobody (?:has )?mention\\w+,
    (?:you|it|this|the analysis|we)(?: have| has| are| is)?(?: also| \\w+ly)? (?:forg[eo]t\\w*|miss\\w+
    |overlook\\w*|ignor\\w+|(?:left|leaves|leaving) out|omit\\w*|neglect\\w*|(?:(?:d\\w+ )?not|never
    |fail\\w* to) (?:consider|mention|account)\\w*), (?:it is )?worth (?:adding|noting|mentioning),
    (?:what is |something is )?missing, on the other hand, on the contrary
""")
_ANSWERS = any_of("""
    (?:to )?(?:challenge|attack|counter|rebut|refute|defend), (?:i )?object, (?:argue )?against,
    (?:in )?(?:reply|response) to, respond to, push back on, (?:to )?back (?:\\S+ )?up, for(?= the claim|$),
    (?:in |to )?(?:its |the claim's )?(?:support|favou?r|defen[cs]e),
    (?:on )?the (?:plus|other|pro|con|\\w+ing) side
""")
_OPENING = re.compile(f"{_ADDS}|{_NAMES}|{_REMINDS}|{_ANSWERS}")
_NO_OPENING = re.compile(
    rf"^add (?:\S+ )?(?:{SCORE}|{NUMBER})|\bback$|^\w+ (?:#?\d+$|taken)|^(?:argument|point) {ID}"
    r"|(?<!here )\b(?:is|are|seems|looks|should|was) (?!an? |one |another|also|some|miss|false|true|wrong|not"
    r"|more|worth)\w"
)
_LONGEST_OPENING = 16
_PASSIVE = r"^(.+) (?:can|could|should) be (counter|attack|support|rebut|challenge|refute)[a-z]*d\b"
_DISSENT = re.compile(
    r"(?:here is why |i do not think )?the claim (?:is|must be|can not be) (?:not )?"
    r"(?P<truth>true|right|correct|false|wrong)"
    r"|i (?:disagree|do not agree)(?: with (?:that|this|you|the verdict))?"
)
_CLOSING = re.compile(
    r"(?:[ ,.;—-]+(?:so |and )?(?:please |can you )?(?:add|count|record|include|use|put) (?:that|this|it)"
    r"(?: in| down)?(?= as | against| to | under|\W*$)"
    r"|[ ,.;—-]+(?:which|that|this|it)(?:'s| is)?(?= (?:\w+ly |also |should )*(?:counts? "
    r"(?:against|in |for (?:it|the claim))"
    r"|speaks|goes against|(?:supports|undermines|attacks|contradicts|backs)(?: up)? (?:it|the claim|[sa]\d)"
    r"|an?(?:other)? \w+ (?:for|against|in fav)))"
    r"| (?=as (?:an?|another) )|\. (?=(?:for|against|support|attack)(?: it| the claim)?\W*$))"
    r'(?P<frame>[^:"]*)$',
    re.IGNORECASE,
)
_ADD_VERB = re.compile(
    r"(?:[\w']+ ){0,3}?(?:add|include|consider|note|forg[eo]t|missed|overlooked)"
    rf"(?:(?P<kind> (?:an?|the) {KIND}(?: \w+ {ID})?)? (?:that|saying)|:)? ",
    re.IGNORECASE,
)
_CON = f"{ATTACKS}|" + any_of("""
    challenge, rebut, refute, reply, response, respond, undermin\\w+, doubt, false, wrong, push back,
    contradicts?, not true, problem, disadvantage, concern
""")
_PRO = f"{SUPPORTS}|" + any_of("""
    back, backs, backing, defen\\w+, favou?r, believe, (?<!not )true, plus side, benefit, advantage,
    for(?= the claim| it|$)
""")
_LINK = any_of("""
    to, on, against, for, of, under, up, refute, defend, (?:support|attack|counter|rebutt?|back)(?:ing|s)?,
    (?:undermin|challeng)(?:ing|es?)
""")
_PARENT = re.compile(rf"{_LINK} (?!{_LINK}|(?:an?|with|believe|doubt|think|add|consider)\b)(.+)")
_CONNECTIVE = any_of("""
    with, this, the following, is, would be, saying, says, that, which, namely, by, pointing out, noting, add,
    adding, arguing, up, the fact, i would (?:say|add|argue), please, here, too, as well, something, for you
""")
SCORED = re.compile(
    r"[ ,.;(—-]*(?:\b(?:and|with|at) )?"
    r"(?:\b(?:i(?:'d| would) )?(?:score|rate|give|put|set|weight?|make)(?: it| that| this)?"
    r"(?: at| to| as)? )?"
    r"(?:\b(?:an?|its) )?(?:\bbase )?(?:\b(?:scored?|strength|confidence|weight|rated|worth)\W*"
    r"(?:of |at |to )?)?"
    rf"(?:about )?(?P<number>{NUMBER})(?: (?:sure|confident|confidence|strength|score))?[ ).]*$",
    re.IGNORECASE,
)
_SURELY_A_SCORE = r"(?i)score|strength|confiden|weight|rate|give|sure|\(|^(?:,| at|, at) 0?\.\d"
_SCORE_IN_FRAME = re.compile(
    rf"[ ,(]*(?:\b(?:with|at|an?|of|base|scored?|strength|confidence|worth|weight) )*"
    rf"(?=\d*[.,%/])({NUMBER})\)?"
)


@dataclass(frozen=True)
class Addition:
    text: str
    relation: Relation | None = None
    parent: str = ""
    """The words that name it, or none for the claim."""
    score: float | None = None
    outright: bool = False
    """It was given a side or asked to be added, where "note that ..." might only lead up to an opinion."""
    quoted: bool = False


def introduced(opening: str, text: str) -> Addition | None:
    """For "Add an objection: ...", "You forgot that ..." and "Against S1, ..."."""
    if quote := re.fullmatch(r'("[^"]+")(.+)', text):
        text, opening = quote[1], f"{opening} {quote[2].rstrip('.?')}"
    frame = re.sub(_PASSIVE, r"\2 \1", without_lead_in(plain(opening)).strip(" ,.:!"))
    if dissent := _DISSENT.fullmatch(frame):
        denies = len(re.findall(r"\b(?:not|false|wrong)\b", frame)) % 2
        added = _framed("" if not dissent["truth"] else "against" if denies else "for", text)
        return added and replace(added, outright=False)
    if not _OPENING.match(frame) or _NO_OPENING.search(frame) or len(frame.split()) > _LONGEST_OPENING:
        return None
    lead = r"(?i)^(?:i(?:'d| would)? (?:say|add|argue|think)(?: that)?|the fact that|is that)  "
    return _framed(frame, re.sub(lead, "", text))


def announced(sentence: str) -> Addition | None:
    """For "... Add that as an objection", "..., which supports the claim" and "add ... as an attack"."""
    if not (closing := _CLOSING.search(masked(sentence))) or " is that " in closing["frame"]:
        return None
    text, frame = sentence[: closing.start()], plain(closing["frame"]).strip(" .?!")
    verb = _ADD_VERB.match(text)
    if closing[0].startswith(" as ") and not (verb and has(rf"^as \w+ (?:\w+ ){{0,2}}{KIND}(?! of)", frame)):
        return None
    if has(r"^(?:what if|if|suppose|do not(?! forget)|why)\b", plain(text)) or (
        not verb and has(f"(?i){ID}", text)
    ):
        return None
    if verb and verb["kind"]:
        frame = f"{frame.removesuffix(' it')} {verb['kind'].lower()}"
    text = text[verb.end() :] if verb else re.sub(r"(?i)^(?:but|however|also),? ", "", text)
    added = _framed(frame, text)
    return added and replace(added, outright=bool(verb) or "add" in closing[0].lower())


def _framed(frame: str, text: str) -> Addition | None:
    score, frame = None, in_digits(re.sub(r"\bone(?: more)? (?=\w)", "", frame))
    if (scored := SCORED.search(text)) and has(_SURELY_A_SCORE, scored[0]):
        score, text = value_of(scored["number"]), text[: scored.start()]
    elif inner := _SCORE_IN_FRAME.search(frame):
        score, frame = value_of(inner[1]), frame.replace(inner[0], "")
    if len(re.findall(r"\w+", text)) < 2:
        return None
    frame = re.sub(rf"(?:[ ,]+{_CONNECTIVE})+[ ,]*$", "", frame)
    link = _PARENT.search(re.sub(rf"{_REMINDS}| as an? .*?{KIND}", "", frame))
    is_claim = not link or has(
        r"^(?:the claim\b|(?:it|this|that|the (?:list|tree|attacks|objections|supports|\w+ side))\b"
        r"(?! \w+ ))",
        link[1],
    )
    parent = "" if is_claim or not link else link[1]
    relation = _side(frame.replace(parent, "it") if parent else frame)
    outright = bool(relation) or frame.startswith("add")
    return Addition(statement(text), relation, parent, score, outright, quoted=text.startswith('"'))


def _side(frame: str) -> Relation | None:
    con, pro = has(_CON, frame), has(_PRO, frame)
    if con and pro:  # "A reason to believe it false", or "an objection for it".
        return (
            "attack"
            if has(r"\b(?:false|wrong|not true|push back|objection|counter\w*|attack)\b", frame)
            else None
        )
    return "attack" if con else "support" if pro else None
