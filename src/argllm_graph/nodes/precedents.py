"""Find the corrections that people have made to this very claim, and tell them from look-alikes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.evidence import Document
from argllm_graph.evidence.ranking import embed
from argllm_graph.evidence.search import Unwanted
from argllm_graph.ledger.corrections import Correction
from argllm_graph.ledger.precedents import carried_over, in_force
from argllm_graph.models import Choose, Reply, total_usage
from argllm_graph.prompts.precedents import SAME_CLAIM, SAME_CLAIM_LABELS
from argllm_graph.prompts.scoring import DENIAL
from argllm_graph.resources import Resources
from argllm_graph.sentences import terms, wording
from argllm_graph.state import Inquiry, State
from argllm_graph.verification import Precedent, Usage, Verification

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger, Retirement

Likeness = Literal["same", "opposite", "unsure", "different"]

SURE = 0.7
"""How likely the language model must find its answer. Where an entailment model agrees, LIKELY will do."""
LIKELY = 0.5
PLAIN_DENIAL, NOT_VETOED = 0.8, 0.25
"""Where the entailment model is this sure of a denial both ways, the language model need not be."""
MOST_MENTIONED = 3


class Expected(NamedTuple):
    """The most that a claim could be, and how likely the language model must then find that."""

    likeness: Likeness
    enough: float = LIKELY


def recall(start: Callable[[Unwanted], State], ledger: Ledger, resources: Resources) -> State:
    """The state from which `start` begins a claim without the retired passages, and what the ledger adds."""
    retired = ledger.retired()
    met: dict[str, Retirement] = {}
    left_out: set[str] = set()

    def is_retired(document: Document, path: str) -> bool:
        found = {r.source: r for r in retired if r.covers(path, document.title)}
        if found:
            met.update(found)
            left_out.add(document.name)
        return bool(found)

    state = start(is_retired)
    inquiry = state["inquiry"]
    inquiry["unread_files"] = [*inquiry.get("unread_files", []), *map(str, met.values())]
    candidates = ledger.corrections(inquiry["claim"], partial(_by_meaning, inquiry["claim"], resources))
    likeness, usage = compare_claims(inquiry["claim"], [c.precedent.claim for c in candidates], resources)

    matching: list[Correction] = []
    related: list[Correction] = []
    for correction in candidates:
        kind = likeness[correction.precedent.claim]
        outdated = any(
            s.name in left_out or r.covers(s.name, s.title) for r in retired for s in correction.relied_on
        )
        contexts = {wording(text or "").casefold() for text in (correction.context, inquiry["context"])}
        applies = not outdated and len(contexts) == 1
        if applies and kind in ("same", "opposite"):
            matching.append(correction.denied() if kind == "opposite" else correction)
        elif kind != "different" and correction.weight:
            related.append(correction)
    drawn_on = in_force(matching)
    inquiry["corrections"] = [correction.to_dict() for correction in drawn_on]
    inquiry["related"] = [correction.precedent.to_dict() for correction in related[:MOST_MENTIONED]]
    state["usage"] = (Usage(**state["usage"]) + usage).to_dict()
    if not all(correction.precedent.fell_short for correction in drawn_on):
        # As with evidence, the model's own belief stays out: it is what the person corrected.
        state["topics"] = []
        state["candidates"][0] |= {"origin": "neutral", "base_score": 0.5}
        inquiry["options"] |= {"claim_score": "neutral"} | ({} if inquiry["evidence"] else {"depth": 0})
    return state


def _by_meaning(claim: str, resources: Resources, others: list[str]) -> list[str]:
    """The nearest first. Claims about one product all share its name, and a paraphrase may share no more."""
    if resources.embeddings is None:
        return others
    vectors = embed(resources.embeddings, [claim, *others]).astype("f4")
    return [others[number] for number in (-vectors[1:] @ vectors[0]).argsort(kind="stable")]


def with_precedents(v: Verification, inquiry: Inquiry) -> Verification:
    """A first revision, with what `recall` found."""
    if related := inquiry.get("related"):
        v = v.model_copy(update={"related": [*map(Precedent.model_validate, related)]})
    return carried_over(v, [*map(Correction.model_validate, inquiry.get("corrections", []))])


def compare_claims(
    claim: str, earlier: Sequence[str], resources: Resources
) -> tuple[dict[str, Likeness], Usage]:
    """How each earlier claim stands to this one. The very same words need no model."""
    likeness: dict[str, Likeness] = {
        other: "same" if wording(other) == wording(claim) else "different" for other in earlier
    }
    others = [other for other, kind in likeness.items() if kind != "same"]
    if not others:
        return likeness, Usage()
    entailed = _by_entailment(claim, others, resources)
    asked = [other for other in others if other not in entailed or entailed[other].likeness != "different"]
    # On one line, a claim cannot pose as another part of the prompt.
    prompts = [
        SAME_CLAIM.fill(earlier=" ".join(other.split()), statement=" ".join(claim.split())) for other in asked
    ]
    try:
        replies = (
            resources.scorer.ask([Choose(prompt, SAME_CLAIM_LABELS) for prompt in prompts]) if asked else []
        )
    except ModelUnavailableError:
        raise
    except ModelError:
        return likeness | dict.fromkeys(asked, "unsure"), Usage()
    for other, reply in zip(asked, replies, strict=True):
        likeness[other] = _agreed(reply, entailed.get(other))
    return likeness, total_usage(replies)


def _by_entailment(claim: str, others: Sequence[str], resources: Resources) -> dict[str, Expected]:
    """What to expect of each, if there is an entailment model.

    A paraphrase often drops a word, so one direction is enough to ask further. Look-alikes contradict each
    other as denials do; only of a denial does it hold that each is true whenever the other is not.
    """
    if (model := resources.entailment) is None:
        return {}

    def both_ways(
        texts: Sequence[str], form: str = "{}"
    ) -> list[tuple[str, tuple[float, ...], tuple[float, ...]]]:
        pairs = [pair for text in texts for pair in ((form.format(text), claim), (form.format(claim), text))]
        read = model.read(pairs) if pairs else []
        return list(zip(texts, read[::2], read[1::2], strict=True))

    plain = both_ways(others)
    found = dict.fromkeys(others, Expected("different"))
    for text, a, b in plain:
        if max(a[0], b[0]) >= LIKELY:
            is_narrower = min(a[0], b[0]) < LIKELY and _only_adds_or_drops(text, claim)
            found[text] = Expected("unsure" if is_narrower else "same")
    contrary = [text for text, a, b in plain if min(a[1], b[1]) >= LIKELY]
    for text, a, b in both_ways(contrary, DENIAL):
        if max(a[0], b[0]) >= LIKELY:  # The other way is a double negation, which it often misreads.
            found[text] = Expected("opposite", NOT_VETOED if min(a[0], b[0]) >= PLAIN_DENIAL else LIKELY)
    return found


def _only_adds_or_drops(earlier: str, claim: str) -> bool:
    """Whether one has just the other's words and more. To shorten a name does not count.

    >>> earlier = "Only Oss Bank staff vote."
    >>> [_only_adds_or_drops(earlier, claim) for claim in ("Oss Bank staff vote.", "Only Oss staff vote.")]
    [True, False]
    """
    names = " ".join(word for word in earlier.split()[1:] if word[0].isupper())
    old, new, named = map(set, terms([earlier, claim, names]))
    return old < new or (new < old and not old - new <= named)


def _agreed(reply: Reply, expected: Expected | None) -> Likeness:
    same, opposite, different = reply.probabilities
    kind, enough = expected or (None, SURE)
    if same >= enough and kind in (None, "same"):
        return "same"
    if opposite >= enough and kind in (None, "opposite"):
        return "opposite"
    return "different" if different >= SURE and kind != "opposite" else "unsure"
