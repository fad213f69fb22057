"""Answers about a verdict. Each is computed from the tree: no model writes a word of them."""

from argllm_graph.verification import CLAIM, Verification, words

HELP = (
    'Ask "why?", "why A1?", "what would change your mind?" or "what if A1 were false?".',
    'Commands count at once: "lower A1 to 0.3", "drop the second point", "expand S1", "undo".',
    'Or object in any words, or state a counter-argument. I propose a change, and it counts after a "yes".',
    '"show" and "history" give the tree and its edits. "approve", or "reject: " and a reason, signs off.',
)
HELP_WITH_CLAIMS = (
    'State a claim, such as "Bats are blind.", and I will argue for and against it. '
    '"verify ..." always starts a new one, and "open ID" goes back to another.'
)
ALREADY_SO = "That is how it already is. Nothing was changed."
NO_ARGUMENT = "The model found no such argument that is not here already. Nothing was changed."
STILL_OPEN = 'A proposal is still open. Say "yes" or "no" to it first, then sign off.'
NO_BEARING = "Nothing new in that document bears on the claim. Nothing was changed."


def standing(v: Verification, new_claims: bool) -> str:
    other = ' To have something else checked, say "verify ...".' * new_claims
    return f'The verdict stands at {v.verdict}. Ask "why?", object, or say "help".{other}'


def why(v: Verification) -> list[str]:
    explanation = v.explain()
    texts = [
        f"{top.id}: {words.one_line(top.text)} {words.citation(v[top.id])}".strip()
        for top in explanation.most_influential()
    ]
    start = f"The claim's own base score is {v[CLAIM].base_score:.2f}."
    return [explanation.summary, f"{start} {explanation.what_mattered()}", *texts]


def about(v: Verification, label: str) -> list[str]:
    if label == CLAIM:
        return why(v)
    argument = v[label]
    influence = next(found for found in v.explain().influences if found.id == argument.id)
    editor = argument.edited_by
    source = _ORIGINS[argument.origin] + (f", and edited by {words.ACTORS[editor]}" if editor else "")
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
    "model": "was written and scored by the model, from no source",
    "evidence": "comes from the evidence",
    "person": "was written by a person",
    "agent": "was written by an agent",
    "neutral": "starts as neutral",
    "precedent": "carries over a person's correction of an earlier verification",
}


def flips(v: Verification) -> list[str]:
    explanation = v.explain()
    found = [str(flip) for flip in explanation.flips]
    return [explanation.summary, *(found or ["I found no change that would flip it."])]


def history(v: Verification) -> list[str]:
    lines = [f"Edit {number}: {sentence}" for number, sentence in enumerate(words.history(v), start=1)]
    start = f"The verdict was {v.at(0).verdict} at first." if lines else "There are no edits yet."
    return [start, *lines, *words.sign_offs(v)]
