"""Give every new statement a side and a base score, all in one round trip."""

from dataclasses import dataclass

from argllm_graph.evidence import without_instructions
from argllm_graph.models import Choose, Prompt, Reply, Request, Write, total_usage
from argllm_graph.models.calibration import Calibration
from argllm_graph.models.replies import stated_number
from argllm_graph.options import Options
from argllm_graph.prompts import Prompts
from argllm_graph.prompts.scoring import SIDE_LABELS, TRUTH_LABELS
from argllm_graph.resources import Resources
from argllm_graph.state import Candidate, Json, Work
from argllm_graph.verification import Relation, Usage

NUMBER_TOKENS = 64
RELEVANT = 0.25
"""A passage less likely than this to take either side is dropped."""
UNSURE_SHARE = 0.5
"""An entailment model calls most good arguments neutral, since they prove nothing. So much of that counts."""


@dataclass
class Judgement:
    """How likely a statement is to be true, and to be for its parent, against it or neither."""

    truth: float = 1.0
    sides: tuple[float, ...] | None = None


def score(state: Work, resources: Resources) -> Work:
    options, context = Options(**state["inquiry"]["options"]), state["inquiry"]["context"]
    unscored = {c["id"]: c for c in state["candidates"] if "base_score" not in c}
    entailment = None if options.paper and not state["inquiry"]["evidence"] else resources.entailment

    requests: dict[tuple[str, str], Request] = {}
    pairs: dict[str, tuple[str, str]] = {}
    judgements = {label: Judgement() for label in unscored}
    for label, candidate in unscored.items():
        is_passage = candidate["origin"] == "evidence"
        text = without_instructions(candidate["text"]) if is_passage else candidate["text"]
        if not is_passage:
            requests[label, "truth"] = truth_request(candidate, context, options, resources.prompts)
        if candidate["parent"] is None or (options.paper and not is_passage):
            continue
        if not text.strip():
            judgements[label].sides = (0, 0, 1)
        elif entailment:
            pairs[label] = (text, candidate["parent_text"])
        else:
            requests[label, "sides"] = side_request(candidate, text, context, options, resources.prompts)

    replies = resources.scorer.ask(list(requests.values())) if requests else []
    for (label, about), reply in zip(requests, replies, strict=True):
        setattr(judgements[label], about, truth_in(reply) if about == "truth" else sides_in(reply))
    for label, sides in zip(pairs, entailment.read(list(pairs.values())) if entailment else [], strict=True):
        judgements[label].sides = sides if unscored[label]["origin"] == "evidence" else leaning(sides)

    stated = any(not reply.probabilities for reply in replies)
    calibration = None if options.paper or options.scoring == "stated" else resources.calibration
    candidates, dropped = [], list(state["dropped"])
    for candidate in state["candidates"]:
        if candidate["id"] not in judgements:
            candidates.append(candidate)
        elif placed := scored(candidate, judgements[candidate["id"]], calibration):
            candidates.append(placed)
        else:
            dropped.append(
                {"parent": candidate["parent"], "reason": "irrelevant", "source": candidate["source"]}
            )
    settings: Json = resources.scorer.details | {
        "model": resources.model.name,
        "scoring_model": resources.scorer.name,
        "scoring": "stated" if stated else "token_probabilities",
        "entailment_model": entailment and entailment.name,
        "calibration": calibration and calibration.name,
        "prompts": resources.prompts.fingerprint,
    }
    usage = (Usage(**state["usage"]) + total_usage(replies)).to_dict()
    return {
        "candidates": candidates,
        "dropped": dropped,
        "usage": usage,
        "settings": settings,
        "next": "semantics",
    }


def _number(prompt: Prompt) -> Write:
    return Write(prompt, NUMBER_TOKENS, until="number")


def truth_request(candidate: Candidate, context: str | None, options: Options, prompts: Prompts) -> Request:
    statement = candidate["text"]
    if options.paper:
        template = (
            prompts.paper_argument_confidence if candidate["parent"] else prompts.paper_claim_confidence
        )
        side = "for" if candidate["relation"] == "support" else "against"
        return _number(
            template.fill(context, statement=statement, parent=candidate["parent_text"], side=side)
        )
    stated = _number(prompts.confidence.fill(context, statement=statement))
    if options.scoring == "stated":
        return stated
    return Choose(prompts.truth.fill(context, statement=statement), TRUTH_LABELS, otherwise=stated)


def side_request(
    candidate: Candidate, text: str, context: str | None, options: Options, prompts: Prompts
) -> Request:
    texts = {"statement": " ".join(text.split()), "parent": candidate["parent_text"]}
    if candidate["origin"] != "evidence":
        return Choose(prompts.side.fill(context, **texts), SIDE_LABELS)
    stated = _number(prompts.passage_confidence.fill(context, **texts))
    if options.scoring == "stated":
        return stated
    return Choose(prompts.passage.fill(context, **texts), SIDE_LABELS, otherwise=stated)


def truth_in(reply: Reply) -> float:
    return reply.probabilities[0] if reply.probabilities else stated_number(reply)


def sides_in(reply: Reply) -> tuple[float, ...]:
    if reply.probabilities:
        return reply.probabilities
    lean = 2 * stated_number(reply) - 1
    return max(lean, 0), max(-lean, 0), 1 - abs(lean)


def leaning(sides: tuple[float, ...]) -> tuple[float, ...]:
    """Share out part of "neither" between the two sides, in the ratio that they already have."""
    pro, con, neither = sides
    gain = 1 + UNSURE_SHARE * neither / (pro + con)
    return pro * gain, con * gain, (1 - UNSURE_SHARE) * neither


def scored(candidate: Candidate, judgement: Judgement, calibration: Calibration | None) -> Candidate | None:
    """The candidate on the side it really takes, or nothing for an irrelevant passage.

    raw score = P(the statement is true) · P(it takes that side)
    """
    asked, origin, raw = candidate["relation"], candidate["origin"], judgement.truth
    relation = asked
    if judgement.sides is not None:
        shares: dict[Relation, float] = {"support": judgement.sides[0], "attack": judgement.sides[1]}
        # A person's argument stays on the side where they put it.
        if asked is None or (origin == "model" and shares[asked] < max(shares.values())):
            relation = max(shares, key=shares.__getitem__)
        raw *= shares[relation or "support"]
    if origin == "evidence" and raw < RELEVANT:
        return None
    kind = "passage" if origin == "evidence" else "argument" if candidate["parent"] else "claim"
    curve = getattr(calibration, kind, None)
    return candidate | {
        "relation": relation,
        "asked_for": asked if relation != asked else None,
        "base_score": round(curve(raw), 4) if curve else raw,
        "raw_score": raw if curve else None,
    }
