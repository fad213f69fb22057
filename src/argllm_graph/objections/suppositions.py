"""Turn "what if A1 were false?" into the request that would make it so."""

import re

from argllm_graph.objections.intents import base_form
from argllm_graph.objections.phrases import tidy

_CONDITIONS = [
    r"(?:.*\b(?:wh?at|how|would|will|does|is|and)\b.*?)?\b(?:if|"
    r"(?<!i )suppose|supposing|imagine|assuming|^assume)"
    r"(?: that)? (?P<then>.+?)(?:(?:[,.;?] ?(?:then |so )?| )(?:what|how|would|will|does)\b(?! be ).*)?",
    r"(?:.*\b(?:what|how|would)\b.*|and |)\b(?P<then>without .+?)(?:,? (?:what|how|would)\b.*)?",
    r"(?:what )?would (?P<then>\w+ing .+?) (?:flip|change|make|matter|help|do|be enough)\b.*",
]
_IS = r"(?:were|was|is|are|had been|turn(?:ed|s) out(?: to be)?|prove[ds](?: to be)?)"
_WHOLLY = r"(?:(?:completely|totally|entirely|definitely|certainly|actually|really|just|simply) )?"
_REQUESTS = [
    (
        rf"(.+?) {_IS}(?: {_WHOLLY}(?:false|wrong|untrue|a lie|made up)|(?: not|n't) (?:true|right))",
        r"set \1 to 0",
    ),
    (rf"(.+?) {_IS} {_WHOLLY}(?:true|right|correct|certain)", r"set \1 to 1"),
    (
        rf"(.+?) (?:{_IS}(?: gone| absent| missing|(?: not|n't) there)|(?:did not|didn't) (?:exist|count))",
        r"remove \1",
    ),
    (r"without (.+)", r"remove \1"),
    (r"(.+?) (?:had|scored|got|went to|dropped to|fell to|rose to) (.*\d.*)", r"give \1 \2"),
    (r"(.+?) (support|attack)ed (.+)", r"\1 \2s \3"),
    (rf"(.+?) {_IS} (.+)", r"\1 should be \2"),
]


def supposition(words: str) -> str | None:
    """
    >>> supposition("What if A1 were false?"), supposition("If we dropped the survey, what would happen?")
    ('set A1 to 0', 'drop the survey')
    """
    text = " ".join(tidy(words).split()).rstrip("?.! ")
    if not (
        match := next(filter(None, (re.fullmatch(form, text, re.IGNORECASE) for form in _CONDITIONS)), None)
    ):
        return None
    conditions = re.split(r" and (?=.* (?:were|was) )", match["then"])
    if not all(re.search(rf"\b{_IS} ", condition) for condition in conditions):
        conditions = [match["then"]]
    return ", and ".join(map(_request, conditions))


def _request(condition: str) -> str:
    if acted := re.fullmatch(
        r"(?i)(?:(?:i|we|you)(?: had| were to| just)? |(?=\w+ing ))(\w+) (.+)", condition
    ):
        verb = {"took": "take", "gave": "give", "threw": "throw"}.get(acted[1], acted[1])
        return f"{base_form(verb.lower(), acted[2].split())} {acted[2]}"
    for form, request in _REQUESTS:
        if match := re.fullmatch(form, condition, re.IGNORECASE):
            return match.expand(request)
    return condition
