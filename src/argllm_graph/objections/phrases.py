"""Plain English made regular enough for patterns: one case, no contractions, no pleasantries."""

import re

_PUNCTUATION = str.maketrans({"\u2018": "'", "\u2019": "'", "“": '"', "”": '"', "\u2013": "—", "…": "..."})
_SINGLE_QUOTED = re.compile(r"(?<![\w'])['`]((?:[^'`\n]|(?<=\w)'(?=\w))+)['`](?!\w)")
_SPELLINGS = [
    (r"\bcan'?t\b|\bcannot\b", "can not"),
    (r"\bwon'?t\b", "will not"),
    (r"\bain'?t\b", "is not"),
    (r"\b(do|does|did|is|are|was|were|has|have|had|would|should|could|must|need)n'?t\b", r"\1 not"),
    (r"\blet'?s\b", "let us"),
    (r"\b(it|that|what|there|here|who|how|why|one)'s\b|\b(that|what|here)s\b", r"\1\2 is"),
    (r"\bi'?m\b", "i am"),
    (r"'re\b", " are"),
    (r"'ve\b", " have"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (
        r"\b(?:i would (?:appreciate it|be grateful|like it)|it would (?:be \w+|help)) if you(?: [cw]ould)?",
        "please",
    ),
    (r"\bwhile you are at it\b", ""),
    (r"\bpl[sz]\b", "please"),
    (r"\bu\b(?!\.)", "you"),
    (r"\bargs?\b", "argument"),
    (r"\bcounter[ -](argument|point|example|evidence)", r"counter\1"),
    (r"\b(over|under)[ -](rat|stat|valu|weight|estimat|play|s[eo]l|scor|blown|confiden)", r"\1\2"),
    (r"\bper cent\b|\bpercent\b|\bpct\b", "%"),
    (r" +%", "%"),
    (r"\bplus (?=\.?\d)", "+"),
    (r"\bminus (?=\.?\d)", "-"),
    (r",? (?:imh?o|i think|i reckon|i guess|in my (?:view|opinion)|honestly|tbh)(?=[.!]*$)", ""),
    (r"\*+", ""),
    (r"[^\S\n]+", " "),
]


def any_of(phrases: str) -> str:
    """A pattern for any of some comma-separated phrases, in which ~ stands for a few words or none.

    >>> bool(re.fullmatch(any_of("drop, take ~ out"), "take the survey out"))
    True
    """
    phrases = re.sub(r"\n\s+\|", "|", phrases)
    options = sorted(
        (" ".join(phrase.split()) for phrase in re.split(r",(?!\d*})", phrases)), key=len, reverse=True
    )
    return r"\b(?:" + "|".join(filter(None, options)).replace("~ ", r"(?:\S+ ){0,6}?") + r")(?![\w-])"


def has(pattern: str, text: str) -> bool:
    return re.search(pattern, text) is not None


def tidy(words: str) -> str:
    """The same words, with one kind of quotation mark."""
    return _SINGLE_QUOTED.sub(r'"\1"', words.translate(_PUNCTUATION)).strip()


def plain(words: str) -> str:
    """
    >>> plain("I DON'T think it's 30 per cent")
    'i do not think it is 30%'
    """
    text = tidy(words).lower()
    for spelling, usual in _SPELLINGS:
        text = re.sub(spelling, usual, text)
    return text.strip()


POLITE = any_of("""
    (?:can|could|would|will) (?:you|we)(?: mind| be able to| be so kind as to)?, do you mind, why not,
    why do not (?:you|we), how about(?: we| you)?, (?:is it|would it be) possible to,
    any chance (?:you|we) (?:can|could), any chance of, do you think (?:you|we) (?:can|could),
    i (?:was wondering|wonder) if (?:you|we) could, please, kindly, (?:can|could) i (?:get|have|ask you to),
    (?:can|could|may) i(?= add), what about(?= the fact| \\w+ing X)
""")
_FILLERS = any_of("""
    ok, okay, well, so, now, just, maybe, perhaps, probably, possibly, also, then, and, but, honestly,
    frankly, actually, really, simply, definitely, hey, hi, oh, oops, hm+, um+, yeah, yes, nah, personally,
    instead, finally, next, imo, imho, to be honest, in my (?:opinion|view), go ahead(?: and)?, go and,
    feel free to, try(?: to)?, consider(?= \\w+ing\\b), (?:it is )?time to, let us, let me, be sure to,
    make sure (?:to|you), remember to, (?:do not forget|you forgot) to,
    i (?:think|reckon|feel(?: like)?|believe|guess|suppose|suspect|say|vote|propose|suggest
    |recommend)(?: that(?= X))?,
    (?:you|we|i) (?:\\w+ly )?(?:should|can|could|need to|ought to|must|have to|had better|would better
    |m\\w+ as well), you (?:might|may) want to,
    (?:i|we) (?:would )?(?:\\w+ly |also )?(?:like|love|prefer|want|need)(?: you| us)? to, i will,
    i am going to,
    i would(?! not| never| (?:\\w+ )?(?:like|love|prefer|want) )(?: rather| suggest| recommend| say)?,
    (?:that )?(?:you|we)(?= \\w+ (?:X|the|it)\\b), (?:first|second|last)(?:ly)?(?= \\w+ X), it makes sense to,
    (?:it would be |it is )?(?:better|best|good|great|wise|fair|safe) to, do me a favou?r, need to
""")
_LEAD_IN = re.compile(rf"(?:(?:{POLITE}|{_FILLERS})[ ,!]*)*")

NEGATION = any_of("""
    not, never, no, hardly, barely, scarcely, nothing, none, nobody, neither, nor, without, far from,
    anything but, fails? to, failed to, lacks?, lacking, refuse, stop, avoid, i doubt,
    (?:hard|struggle|difficult) to, zero
""")
FUNCTION_WORDS = any_of("""
    X, REF\\d+, a, an, the, this, that, these, those, it, its, they, them, their, i, me, my, you, your, we,
    us, our, he, she, his, her, is, are, was, were, be, been, being, am, do, does, did, has, have, had, can,
    could, will, would, should, must, may, might, ought, needs?, seems?, looks?, sounds?, feels?, deserves?,
    lacks?, gets?, makes?, gives?, not, no, and, or, but, so, if, as, than, then, to, of, in, on, at, by, for,
    with, from, about, against, up, down, out, off, more, less, much, very, too, just, really, actually,
    quite, rather, all, any, some, what, which, who, why, how, when, where, there, here, please, because,
    since, while, also, bit(?= \\w), think, says?, said, like, way, even, still, now, into
""")


def without_lead_in(text: str) -> str:
    """
    >>> without_lead_in("ok, i think you should just drop it")
    'drop it'
    """
    return _LEAD_IN.sub("", text.strip(), count=1)


def content_words(text: str) -> list[str]:
    return re.findall(r"\w{2,}(?:[.,]\d+)*", re.sub(FUNCTION_WORDS, " ", text))


def masked(text: str) -> str:
    """The text with whatever it quotes blanked out, so that positions in both agree."""
    return re.sub(r'"[^"]*"', lambda quote: '"' + "x" * (len(quote[0]) - 2) + '"', text)


def statement(text: str) -> str:
    """Part of a sentence as a sentence of its own.

    >>> statement('"bats can see"'), statement("iPhones break?")
    ('Bats can see.', 'iPhones break.')
    """
    text = text.strip().rstrip("?;, ")
    if quoted := re.fullmatch(r'"([^"]+)"\.?', text):
        text = quoted[1].strip()
    first = text[:1].upper() if text.partition(" ")[0].islower() else text[:1]
    return first + text[1:] + ("." if text[-1:].isalnum() else "")
