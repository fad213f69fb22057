"""Answers about a verdict. Each is computed from the tree: no model writes a word of them."""

from collections.abc import Sequence

from argllm_graph.verification import CLAIM, Edit, Verification, compare, words

HELP = (
    'State a claim, such as "Bats are blind.", and I will argue for and against it.',
    'Then ask "why?", "why is A1 so strong?", "what would change your mind?" or "what if A1 were false?".',
    'Object in your own words: "lower A1 to 0.3", "drop the second point", "add an objection: ...", "undo".',
    '"show" and "history" give the tree and its edits, "open ID" resumes a verification, '
    'and "verify ..." always starts a new one.',
)


def why(v: Verification) -> list[str]:
    explanation = v.explain()
    texts = [f"{top.id}: {words.one_line(top.text)}" for top in explanation.most_influential()]
    start = f"The claim's own base score is {v[CLAIM].base_score:.2f}."
    return [explanation.summary, f"{start} {explanation.what_mattered()}", *texts]


def about(v: Verification, label: str) -> list[str]:
    if label == CLAIM:
        return why(v)
    argument = v[label]
    influence = next(found for found in v.explain().influences if found.id == argument.id)
    setter = argument.edited_by or argument.origin
    source = f"was last edited by {words.ACTORS[setter]}" if argument.edited_by else _ORIGINS[setter]
    children = [
        f"{a.id} {words.VERBS[a.relation]} it at {a.strength:.2f}"
        for a in v.arguments
        if a.parent == argument.id and a.relation
    ]
    moved = words.listed(children) if children else "no argument supports or attacks it"
    now, without = (words.claim_strength(v.strength - less, v.settings) for less in (0, influence.effect))
    return [
        f"{argument.id} {words.VERBS[argument.relation or 'support']} {words.name(argument.parent)}: "
        f"{words.one_line(argument.text)}",
        *filter(None, [words.citation(argument)]),
        f"It {source}. Its base score is {argument.base_score:.2f} and {moved}, "
        f"so its strength is {argument.strength:.2f}.",
        f"Without it, the claim's strength would be {without}, not {now}.",
    ]


_ORIGINS = {
    "model": "was written and scored by the model",
    "evidence": "comes from the evidence",
    "person": "was written by a person",
    "agent": "was written by an agent",
    "neutral": "starts as neutral",
}


def flips(v: Verification) -> list[str]:
    explanation = v.explain()
    found = [str(flip) for flip in explanation.flips]
    return [explanation.summary, *(found or ["I found no change that would flip it."])]


def history(v: Verification) -> list[str]:
    lines = [f"Edit {number}: {sentence}" for number, sentence in enumerate(words.history(v), start=1)]
    return [f"The verdict was {v.at(0).verdict} at first.", *lines] if lines else ["There are no edits yet."]


def what_if(v: Verification, edits: Sequence[Edit], supposed: Verification) -> list[str]:
    change = compare(v, supposed)
    before, after = (words.claim_strength(one.strength, v.settings) for one in (v, supposed))
    verdict = (
        f"stay {v.verdict}"
        if v.verdict == supposed.verdict
        else f"change from {v.verdict} to {supposed.verdict}"
    )
    return [
        f"If you were to {words.listed([words.request(edit) for edit in edits])}, "
        f"the verdict would {verdict} (strength {before} → {after}).",
        *change.why,
        'Nothing was stored. Say "do it" to make that change.',
    ]
