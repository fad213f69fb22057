"""Find where words name an argument: "A1", "the second objection", "that point about cost"."""

import re
from dataclasses import dataclass, replace

from argllm_graph.objections import lexicon
from argllm_graph.objections.amounts import NUMBER, in_digits
from argllm_graph.objections.phrases import FUNCTION_WORDS, any_of, content_words, has
from argllm_graph.verification import CLAIM, Relation, Verification

ID = r"(?<![\w.])[sa]\d+(?:\.[sa]\d+)*(?!\w)"
ATTACKS = any_of("""
    attack(?:s|ers?|ing)?, object(?:ions?)?, counter(?:argument|point|example|evidence)?s?, rebuttals?,
    criticisms?, cons?, against, opposing, negative, downsides?, drawbacks?, anti, contrary
""")
SUPPORTS = any_of("support(?:s|ers?|ing|ive)?, pros?, in favou?r, positive, upsides?, favou?rable")
NOUN = any_of("""
    arguments?, points?, ones?, thing, bit, part, reasons?, reasoning, concerns?, issue, line, statement,
    idea, item, bullet, stuff, remark, comment, evidence, case, worry, angle, claim, assertion, node,
    attack(?:er)?s?, objections?, rebuttals?, counter(?:argument|point|example)?s?, criticisms?,
    support(?:er)?s?, cons?, pros?
""")
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_POSITIONS = {word: n for n, word in enumerate(_ORDINALS, start=1)} | {"last": -1, "final": -1, "bottom": -1}
_POSITIONS["top"] = 1
_COUNTS = {word: n for n, word in enumerate(["one", "two", "three", "four", "five", "six"], start=1)}
_RANKS = {"strongest": "strongest", "weakest": "weakest", "other": "other"}
_RANKS |= dict.fromkeys(["new", "newest", "added", "my"], "new")
_EMPTY = any_of(
    "only, whole, entire, main, sole, single, lone, original, existing, same, remaining, two, three, own"
)

_DETERMINER = any_of(
    "(?:both|all|each)(?: of)?(?: the| your| those)?, every, the, that, this, those, these, your, my"
)
_MODIFIER = rf"(?!{FUNCTION_WORDS}|misses )[\w$][\w%'-]*(?:[.,]\d+)? "
_VERB = (
    f"(?:{lexicon.REMOVE}|{lexicon.LOWER}|{lexicon.RAISE}|{lexicon.CHANGE}|{lexicon.KEEP}|{lexicon.EXPAND})"
)
_PLACE = rf"(?:{'|'.join(_POSITIONS)}|\d+(?:st|nd|rd|th))"
_ENDS = any_of("""
    is, are, was, were, seems?, looks?, sounds?, feels?, should, needs?, deserves?, does, do, did, has, have,
    can, could, must, ought, gets, carries, matters, counts, and, but, so, because, since, as, please,
    a (?:bit|lot|little|touch), much, more, less, up, down, out, off, back, weaker, stronger, higher, lower,
    too, entirely, completely, altogether, really, just, slightly, strikes, makes, holds, would, will, were,
    with, REF\\d+, (?:to|at|by|from|a) (?:\\S*\\d\\S*|about|zero)
""")
_PARTICLES = ("up", "down", "out", "off", "back", "more", "less", "higher", "lower")
_ABOUT = any_of("""
    about, regarding, concerning, on(?! REF| the claim), re,
    (?:that |which )?(?:says|mentions|claims|talks about|cites), saying, mentioning, claiming, citing,
    involving, based on, to do with, that(?! is| was| you| i ), with the, from the
""")
_PHRASE = re.compile(
    rf"(?:(?P<determiner>{_DETERMINER}) (?P<modifiers>(?:{_MODIFIER}){{0,4}})"
    rf"|(?<![\w'-])(?P<bare>(?:(?!{_VERB}){_MODIFIER}){{1,2}}|(?={ATTACKS}|{SUPPORTS})))"
    rf"(?P<noun>{NOUN})(?! (?:step|level|notch|chance)\b)(?!(?<=s) (?:the |REF|it\b))"
    rf"(?P<side> (?:against|for|in favou?r)(?: (?:of )?it)?(?= about| *$| *[,.;:!?]| {_ENDS}(?<!\d)| to \d))?"
    r"(?P<new> (?:that )?(?:i|we|you) (?:just )?added)?"
)
_NOT_A_NAME = re.compile(
    r"\b(?:an?|another|no|some|more|any|misses|missing|beside|as|good|fair|is|are|was|be|seems?)"
    r"(?: (?:not|\w+ly|just|very|by far))* $"
)

_INVERTED = r"(?:^|\b(?:why|how \w+|what|and|so) )(?:is|are|was) (?:not )?$"


@dataclass(frozen=True)
class Mention:
    """Whatever the words say about which argument is meant."""

    label: str | None = None
    topic: str = ""
    side: Relation | None = None
    position: int | None = None
    rank: str | None = None
    plural: bool = False
    parent: "Mention | None" = None


def side_in(text: str) -> Relation | None:
    attacks, supports = has(ATTACKS, text), has(SUPPORTS, text)
    return None if attacks == supports else "attack" if attacks else "support"


class Marker:
    """Replaces each mention, or list of them, with REF and its index in `found`."""

    def __init__(self, v: Verification) -> None:
        self.found: list[tuple[Mention, ...]] = []
        self._texts = " ".join(argument.text for argument in v.arguments).lower()
        labels = {argument.id.lower() for argument in v.arguments[1:]}
        own = [label for label in labels if not re.fullmatch(rf"{ID}|\d+|{FUNCTION_WORDS}|{_VERB}", label)]
        self._id = "|".join([ID, *(rf"(?<![\w.]){re.escape(label)}(?!\.?\w)" for label in own)])

    def mark(self, text: str) -> str:
        said = (
            r"\b(?:what|the (?:part|bit) where) (?:you|it) (?:said|says?|wrote|mentions?|talks?)(?: about)? "
        )
        text = re.sub(said, "the point about ", text)
        quoted = rf'(?:the )?(?:{NOUN} (?:{_ABOUT} )?)?"([^"]+)"(?: {NOUN})?'
        text = re.sub(quoted, lambda m: m[1] if re.fullmatch(self._id, m[1]) else self._ref(topic=m[1]), text)
        named = (
            rf"(?:\b(?:the )?(?:argument|point|attack|objection) )?({self._id})(?: (?:argument|point|one)\b)?"
        )
        text = re.sub(named, lambda m: self._ref(label=m[1]), text)
        claim = r"\b(?:the|this) (?:main |original |root )?claim\b(?! about| that)(?: itself)?"
        text = re.sub(claim, lambda _: self._ref(label=CLAIM), text)
        letter = rf"(^|[,;.] |(?:{FUNCTION_WORDS}|{_VERB}) )c\b(?![.+#-]\S)"
        text = re.sub(letter, lambda m: m[1] + self._ref(label=CLAIM), text)
        numbered = (
            r"(?:\b(argument|point|reason|item|number|attack|objection|support) (?:number |no\.? ?|#)?|#)"
            rf"(\d+|{'|'.join(_COUNTS)})\b(?![.,]\d|%)"
        )
        text = re.sub(r"\b(argument|point|attack|objection)s (\d+) and (\d+)\b", r"\1 \2 and \1 \3", text)
        text = re.sub(numbered, self._numbered, text)
        text = re.sub(rf"\b(the {_PLACE}) and (?:the )?({_PLACE} (\w+?))s?\b", r"\1 \3 and the \2", text)
        text = re.sub(rf"\b(the {_PLACE})(?= *$| *[,.;]| {_ENDS})", r"\1 one", text)
        text = self._phrases(text)
        text = re.sub(
            r"REF(\d+) (to|on|against|for|of|under|supporting|attacking) REF(\d+)", self._nested, text
        )
        text = re.sub(r"REF(\d+) \(REF(\d+)\)", self._named_twice, text)
        alone = r"(?! (?:is|was|has|needs|seems|looks|deserves|does|gets)\b|'s)"
        listed = (
            rf"(?:both )?REF\d+(?:(?:,? (?:and|&|plus|as well as) |, (?=REF\d+(?:,| and|$)))REF\d+\b{alone})+"
        )
        return re.sub(listed, self._list, text)

    def mentions(self, marked: str) -> list[Mention]:
        return [mention for index in re.findall(r"REF(\d+)", marked) for mention in self.found[int(index)]]

    def _add(self, *mentions: Mention) -> str:
        self.found.append(mentions)
        return f"REF{len(self.found) - 1}"

    def _ref(self, *, label: str | None = None, topic: str = "") -> str:
        return self._add(Mention(label, topic))

    def _numbered(self, match: re.Match[str]) -> str:
        if has(r"\b(?:to|at|zero|nought|by|it|the \w+|that \w+) $", match.string[: match.start()]):
            return match[0]  # "to point three" is a score.
        return self._add(
            Mention(side=side_in(match[1] or ""), position=_COUNTS.get(match[2]) or int(match[2]))
        )

    def _phrases(self, text: str) -> str:
        done = ""
        while match := _PHRASE.search(text):
            done, text = done + text[: match.start()], text[match.end() :]
            modifiers = match["modifiers"] or match["bare"] or ""
            opens = has(rf"(?:^|[,.;:!?] |\b(?:and|but|think|of|{_VERB}) )$", done)
            praise = has(
                f"^(?:{lexicon.NICE}|{lexicon.POOR}|{lexicon.SOUND}|{lexicon.DOUBTFUL}|nice|valid)", modifiers
            )
            predicate = _NOT_A_NAME.search(done) and not has(_INVERTED, done)
            if predicate or not (match["determiner"] or (opens and not praise)):
                done += match[0]
                continue
            topic, text = self._topic(text)
            mention = _described(match, modifiers, topic)
            if has(r"\b(?:one|some|either|any|two|few|couple|most|half) of $", done):
                mention = replace(mention, plural=False, rank="any")
            done += "it" if mention == Mention() else self._add(mention)
        return done + text

    def _topic(self, rest: str) -> tuple[str, str]:
        """Split "about the cost is weak" after "cost". Words that an argument has stay in the topic."""
        about = re.match(rf" {_ABOUT} ((?:[^,.;:!?—\n]|(?<=\d)[.,](?=\d))+)", rest)
        if not about or re.match(rf"{NUMBER}(?:$| and| but)", in_digits(about[1])):
            return "", rest
        stops = re.finditer(rf"\S+(?=( {_ENDS}))", about[1])
        ends = [
            stop.end()
            for stop in stops
            if stop[1].strip() not in _PARTICLES or stop[0] + stop[1] not in self._texts
        ]
        ends.append(len(about[1]))
        end = ends[0]
        for later in ends[1:]:
            more = content_words(about[1][end:later])
            if more and 2 * sum(has(rf"\b{re.escape(word)}", self._texts) for word in more) <= len(more):
                break
            end = later if more else end
        return about[1][:end], rest[about.start(1) + end :]

    def _list(self, match: re.Match[str]) -> str:
        """In "drop X and Y should be 0.5", Y begins a clause of its own."""
        before, after = match.string[: match.start()], match.string[match.end() :]
        if has(rf"{_VERB} $", before) and has(r"^ (?:should|can|could|must|ought|are|need)\b", after):
            return match[0]
        return self._add(*self.mentions(match[0]))

    def _nested(self, match: re.Match[str]) -> str:
        child, parent = self.found[int(match[1])][0], self.found[int(match[3])][0]
        if child.label:
            return match[0]
        side = child.side or ("support" if match[2] == "for" else side_in(match[2]))
        return self._add(replace(child, side=side, parent=parent))

    def _named_twice(self, match: re.Match[str]) -> str:
        return f"REF{match[1] if self.found[int(match[1])][0].label else match[2]}"


def _described(match: re.Match[str], modifiers: str, topic: str) -> Mention:
    determiner, noun = match["determiner"] or "", match["noun"]
    words = modifiers.split()
    place = next((word for word in words if re.fullmatch(_PLACE, word)), None)
    rank = next((_RANKS[word] for word in [*words, determiner] if word in _RANKS), None)
    side = (
        "support"
        if match["side"] in (" for", " for it")
        else side_in(f"{modifiers}{noun}{match['side'] or ''}")
    )
    rest = re.sub(
        f"{ATTACKS}|{SUPPORTS}|{_EMPTY}", "", " ".join(w for w in words if w != place and w not in _RANKS)
    )
    tied = has(r"^ (?:against|for|under|supporting|attacking|to|on) REF", match.string[match.end() :])
    return Mention(
        topic=f"{rest.strip()} {topic}".strip(),
        side=side,
        position=(place and (_POSITIONS.get(place) or int(place[:-2]))) or None,
        rank="new" if match["new"] else rank or ("any" if tied else None),
        plural=noun.endswith("s") or determiner.startswith(("every", "each")),
    )
