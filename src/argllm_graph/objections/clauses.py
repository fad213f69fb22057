"""Split words into clauses, and tell those that are meant from those that only ask, suppose or report."""

import re
from dataclasses import dataclass
from typing import Literal

from argllm_graph.objections.intents import ORDER
from argllm_graph.objections.lexicon import SCORE
from argllm_graph.objections.mentions import Marker, Mention
from argllm_graph.objections.phrases import FUNCTION_WORDS, POLITE, any_of, has, plain, without_lead_in

Mood = Literal["meant", "question", "supposed", "reported"]

_SENTENCE = re.compile(r"(?:[^.!?;\n]|\.(?=\d))+[.!?;]*")
_JOINT = re.compile(
    r"( ?(?:,(?!\d)|(?<!\d),|:|—|\(|\)| --? )+ ?|(?<!\S)(?:and|but|then|because|since|while|whereas"
    r"|although|though|plus"
    r"|given that|as(?= it (?!is$|should|was|stands)| they | REF\d+ is)|so"
    r"(?= it | i | you | we | please| just| let| REF"
    rf"| that| {ORDER})|(?=which |instead of |rather than |not REF))(?:(?<=\w)(?!\S)|(?<= )))"
)
_ASKS = any_of("""
    why, what, which(?! is| was| makes| means), who, whose, where, when(?= \\w+ (?:you|the|X)), how, explain,
    tell me, show, describe, list, summari[sz]e, remind me, clarify, help me,
    i (?:do not|can not) (?:understand|follow|see why),
    (?:is|are|was|were|does|did|should|shall|can|could|would|will|has|may|am)(?: not)? (?:X|it|th\\w+|i|you
    |we), (?:do|have)(?: not)? (?:you|we|i), (?:like|want|need)? ?(?:to )?know, (?:i am )?curious
""")
_SUPPOSES = any_of("""
    if(?! you (?:ask me|can$|could$|would$|like|will$|please|do not mind)| possible| i were you| anything
    | that is ok), unless, whether, (?<!i )suppose, supposing, imagine, assuming, ^assume, hypothetically,
    in theory, what happens, (?:^|let us )say (?:we|i|you|that), (?:^|let us )say X (?:was|were|is),
    what then, wonder\\w*, (?:i|we) (?:might|may|almost|nearly), tempted, later, thinking (?:of|about),
    considering, tomorrow, some ?day, not yet, either(?= .* or ), not sure (?:yet|what|which|about all),
    or (?:maybe |perhaps )?(?:X|not$), would (?:\\w+ )?(?:flip|change|happen)
""")
_REPORTS = any_of("""
    (?<!i )(?<!we )(?:says|said|wants|wanted|thinks|thought|told|suggest(?:s|ed)|asked|claims|claimed|reckons
    |argue[sd]|mentions|believes|insists|states)(?! is| are|$), according to, (?:thanks|thank you) for,
    i (?:thought|used to|wanted),
    (?:i|we|you|he|she|they|someone)(?: have| had)?(?: already| just)? (?:removed|deleted|dropped|lowered
    |raised|changed)
""")
SMALL_TALK = any_of("""
    hi, hello, hey, good (?:morning|afternoon|evening|night|job|work), thanks?, thank you, thx, cheers, ok,
    okay, great, cool, nice(?: work| job| one)?, good, fine, bye, goodbye, see you, lol, ha(?:ha)+, wow, hm+,
    oh, ah, i see, got it, understood, interesting, (?:that |it )?makes sense, fair enough, sounds good,
    looks (?:good|right|fine)(?: to me)?, yes, no, yep, nope, sure, perfect, awesome,
    how are you(?: doing| today)?, there, a lot, (?:so|very) much, well done, all right, alright,
    (?:that|this) (?:is|was) (?:very |really |so )?(?:helpful|useful|great|interesting|clear|all), that helps,
    never mind, for (?:that|this|(?:the|your) help), sorry, right, i agree, again, later
""")


@dataclass(frozen=True)
class Clause:
    text: str
    """With X for each of `mentions`."""
    mentions: tuple[tuple[Mention, ...], ...]
    joint: str
    """What ties it to the clause before, such as "but". Empty at the start of a sentence."""
    mood: Mood


def is_small_talk(words: str) -> bool:
    return not has(r"\w", re.sub(SMALL_TALK, "", plain(words)))


def is_question(words: str) -> bool:
    text = plain(words)
    return text.endswith("?") or re.match(_ASKS, without_lead_in(text)) is not None


def split(words: str, marker: Marker) -> list[Clause]:
    text = re.sub(r"\b(for and against|pros and cons)\b", "for-and-against", plain(words))
    text = re.sub(r"\bmy (?:point|objection|concern|worry) is(?: that)? ", "", text)
    text = re.sub(rf"({SCORE} .*(?:,| and) (?:more|less)) (?=(?:on|to|for) )", r"\1 weight ", text)
    text = re.sub(r"\b(?:my|the) (?:suggestion|advice|best thing|best option) (?:is|would be) to ", "", text)
    clauses = []
    for sentence in _SENTENCE.findall(marker.mark(text)):
        parts = _parts(sentence.strip(" .!?;"))
        texts = [re.sub(r"REF\d+", "X", part) for _, part in parts]
        texts = [
            re.sub(r"X's (?!(?:\w+ )?(?:score|weight|rating|strength))", "X is ", text) for text in texts
        ]
        moods = _moods(texts, asked="?" in sentence)
        for (joint, part), text, mood in zip(parts, texts, moods, strict=True):
            mentions = tuple(marker.found[int(index)] for index in re.findall(r"REF(\d+)", part))
            clauses.append(
                Clause(re.sub(r" (?:please|thanks|thank you|for me)$", "", text), mentions, joint, mood)
            )
    return clauses


def _parts(sentence: str) -> list[tuple[str, str]]:
    # People leave out the comma in "A1 is old drop it" and "A1=0.3 S1=0.8".
    sentence = re.sub(
        rf"(REF\d+(?: \S+)*? (?!{FUNCTION_WORDS}|\w+ly |never |maybe )\w+|(?<=\w )REF\d+) (?="
        rf"(?:{ORDER}) (?:REF|it\b))",
        r"\1, ",
        sentence,
    )
    sentence = re.sub(r"(REF\d+\W+(?:to )?[\d.]+%?) (?=REF)", r"\1, ", sentence)
    pieces = ["", *_JOINT.split(sentence)]
    parts: list[tuple[str, str]] = []
    joint = ""
    for before, piece in zip(pieces[::2], pieces[1::2], strict=True):
        joint = before.strip() or joint or ("," if parts else "")
        if piece.strip():
            parts.append((joint, re.sub(r"^(?:instead of|rather than) ", "not ", piece.strip())))
            joint = ""
    return parts


def _moods(texts: list[str], *, asked: bool) -> list[Mood]:
    requests = [has(POLITE, text) or has(r"^(?:can|could) X (?:be|go|come)", text) for text in texts]
    bare = [without_lead_in(text) for text in texts]
    if any(
        has(_SUPPOSES, text) or has(rf"\bor (?:maybe |just )?(?:{ORDER}|[\d.]+%?$)", text) for text in bare
    ):
        return ["supposed"] * len(texts)
    if len(texts) > 1 and any(has(r"^(?:do not|never)$|\b(?:should|must) not$", text) for text in bare[:-1]):
        return ["reported"] * len(texts)  # "Do not, whatever happens, remove X."
    moods: list[Mood] = []
    for text, request in zip(bare, requests, strict=True):
        asks = re.match(_ASKS, text) and not has(r"^what X \w+ is|^(?:can|could) X (?:be|go|come)", text)
        if asks or (
            not request and ((moods[-1:] == ["question"] and asked) or (asked and not any(requests)))
        ):
            moods.append("question")
        else:
            moods.append("reported" if has(_REPORTS, text) and not re.match(ORDER, text) else "meant")
    return moods
