"""Find the corrections that people have made to this very claim, and tell them from look-alikes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.evidence import Passage
from argllm_graph.ledger.precedents import Correction, carried_over, in_force
from argllm_graph.models import Choose, Reply, total_usage
from argllm_graph.prompts.precedents import SAME_CLAIM, SAME_CLAIM_LABELS
from argllm_graph.prompts.scoring import DENIAL
from argllm_graph.resources import Resources
from argllm_graph.sentences import wording
from argllm_graph.state import Inquiry, State
from argllm_graph.verification import Precedent, Usage, Verification

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger, Retirement

Likeness = Literal["same", "opposite", "unsure", "different"]

SURE = 0.7
"""How likely the language model must find its answer. Where an entailment model agrees, LIKELY will do."""
LIKELY = 0.5
MOST_MENTIONED = 3


def recall(
    start: Callable[[Callable[[Passage], bool]], State], ledger: Ledger, resources: Resources
) -> State:
    """The state from which `start` begins a claim without the retired passages, and what the ledger adds."""
    retired = ledger.retired()
    met: dict[str, Retirement] = {}

    def is_retired(passage: Passage) -> bool:
        found = {r.source: r for r in retired if r.covers(passage.document.name, passage.document.title)}
        met.update(found)
        return bool(found)

    state = start(is_retired)
    inquiry = state["inquiry"]
    inquiry["unread_files"] = [*inquiry.get("unread_files", []), *map(str, met.values())]
    candidates = ledger.corrections(inquiry["claim"])
    likeness, usage = compare_claims(inquiry["claim"], [c.precedent.claim for c in candidates], resources)

    matching: list[Correction] = []
    related: list[Correction] = []
    for correction in candidates:
        kind = likeness[correction.precedent.claim]
        outdated = any(r.covers(s.name, s.title) for r in retired for s in correction.relied_on)
        applies = not outdated and wording(correction.context or "") == wording(inquiry["context"] or "")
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
    asked = [other for other in others if entailed.get(other) != "different"]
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


def _by_entailment(claim: str, others: Sequence[str], resources: Resources) -> dict[str, Likeness]:
    """The most that each could be, if there is an entailment model.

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
    found: dict[str, Likeness] = {
        text: "same" if max(a[0], b[0]) >= LIKELY else "different" for text, a, b in plain
    }
    contrary = [text for text, a, b in plain if min(a[1], b[1]) >= LIKELY]
    return found | {
        text: "opposite" for text, a, b in both_ways(contrary, DENIAL) if min(a[0], b[0]) >= LIKELY
    }


def _agreed(reply: Reply, entailed: Likeness | None) -> Likeness:
    same, opposite, different = reply.probabilities
    enough = SURE if entailed is None else LIKELY
    if same >= enough and entailed in (None, "same"):
        return "same"
    if opposite >= enough and entailed in (None, "opposite"):
        return "opposite"
    return "different" if different >= SURE and entailed != "opposite" else "unsure"
