"""Give every new statement a side and a base score, all in one round trip."""

from argllm_graph.models import total_usage
from argllm_graph.models.calibration import Calibration, kind_of
from argllm_graph.nodes.evidence import argue_from
from argllm_graph.nodes.judging import Judgement, judge
from argllm_graph.nodes.reading import Sides
from argllm_graph.options import Options
from argllm_graph.resources import Resources
from argllm_graph.state import Candidate, Json, Work
from argllm_graph.verification import Relation, Usage


def score(state: Work, resources: Resources) -> Work:
    options, context = Options(**state["inquiry"]["options"]), state["inquiry"]["context"]
    unscored = [candidate for candidate in state["candidates"] if "base_score" not in candidate]
    judgements, replies = judge(unscored, context, options, resources)
    argued = argue_from(state, options, resources)
    replies += argued.replies
    scoring = "token_probabilities" if all(r.probabilities or r.refused for r in replies) else "stated"
    calibration = None if options.paper else resources.calibration
    if calibration and replies and calibration.scoring != scoring:
        calibration = None

    candidates, dropped = [], list(state["dropped"])
    declined = {label for label, judgement in judgements.items() if judgement.declined}
    for candidate in state["candidates"]:
        if candidate["id"] in declined or candidate["parent"] in declined:
            declined.add(candidate["id"])
            dropped.append(
                {key: dict(candidate)[key] for key in ("parent", "relation", "text")} | {"reason": "declined"}
            )
        elif candidate["id"] not in judgements:
            candidates.append(candidate)
        else:
            candidates.append(scored(candidate, judgements[candidate["id"]], calibration))

    helped = resources.entailment if state["inquiry"]["evidence"] or not options.paper else None
    settings: Json = resources.scorer.details | {
        "model": resources.model.name,
        "scoring_model": resources.scorer.name,
        "scoring": scoring,
        "entailment_model": helped and helped.name,
        "calibration": calibration and calibration.name,
        "prompts": resources.prompts.fingerprint,
    }
    usage = (Usage(**state["usage"]) + total_usage(replies)).to_dict()
    return {
        "retrieved": None,
        "candidates": candidates + argued.candidates,
        "dropped": [entry for entry in dropped if entry["parent"] not in declined] + argued.dropped,
        "usage": usage,
        "settings": settings,
    }


def side_taken(candidate: Candidate, sides: Sides) -> Relation:
    """A model's argument changes sides if that is the likeliest reading. A person's stays put."""
    asked = candidate["relation"]
    likelier: Relation = "support" if sides.support >= sides.attack else "attack"
    if asked is None:
        return likelier
    turned = candidate["origin"] == "model" and getattr(sides, likelier) > max(
        getattr(sides, asked), sides.neither
    )
    return likelier if turned else asked


def scored(candidate: Candidate, judgement: Judgement, calibration: Calibration | None) -> Candidate:
    """The candidate on the side it really takes.

    raw score = P(the statement is true) · P(it takes that side)
    """
    relation, raw = candidate["relation"], judgement.truth
    if judgement.sides is not None:
        relation = side_taken(candidate, judgement.sides)
        raw *= getattr(judgement.sides, relation)
    curve = calibration and calibration.curves.get(kind_of(candidate["origin"], candidate["parent"]))
    return candidate | {
        "relation": relation,
        "asked_for": candidate["relation"] if relation != candidate["relation"] else None,
        "base_score": round(curve(raw), 4) if curve else raw,
        "raw_score": raw if curve else None,
    }
