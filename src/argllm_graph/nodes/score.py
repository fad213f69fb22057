"""Give every new statement a side and a base score in one round trip, and choose what to argue further."""

import sys
from collections.abc import Mapping, Sequence

from argllm_graph.evidence import Evidence
from argllm_graph.evidence.excerpts import Retrieved
from argllm_graph.models import total_usage
from argllm_graph.models.calibration import Calibration, kind_of
from argllm_graph.nodes.evidence import argue_from
from argllm_graph.nodes.judging import Judge, Judgement, Sides, Statement
from argllm_graph.options import USUAL_MARGIN, Options
from argllm_graph.qbaf import SEMANTICS, Semantics
from argllm_graph.resources import Resources
from argllm_graph.state import Candidate, Json, State, Topic
from argllm_graph.verification import Relation, Settings, Usage, verdict_of

AUTO_BUDGET, AUTO_AT_ONCE = 4, 2
"""With depth "auto", the most arguments that are argued about in all, and in one round."""
AUTO_FORCE = 0.5
"""How far toward 0 or 1 a further level is expected to move an argument."""


def score(state: State, resources: Resources) -> State:
    state = with_passages_apart(state)
    options, inquiry = Options(**state["inquiry"]["options"]), state["inquiry"]
    known = [*(state["verification"] or {}).get("arguments", []), *state["candidates"]]
    judge = Judge(known, inquiry["context"], options, resources)
    judgements = judge([candidate for candidate in state["candidates"] if "base_score" not in candidate])
    argued = argue_from(state, options, resources)
    replies = judge.replies + argued.replies
    scoring = "token_probabilities" if all(r.probabilities or r.refused for r in replies) else "stated"
    scoring = state["settings"].get("scoring", scoring)  # A later round may have had nothing to ask.
    calibration = resources.calibration if options.procedure.calibrated else None
    if calibration and replies and calibration.scoring != scoring:
        calibration = None

    candidates, dropped, gone = [], list(state["dropped"]), set()
    for candidate in state["candidates"]:
        judgement = judgements.get(candidate["id"])
        if candidate["parent"] in gone:
            gone.add(candidate["id"])
        elif judgement and judgement.dropped:
            gone.add(candidate["id"])
            about = {key: dict(candidate)[key] for key in ("parent", "relation", "text")}
            dropped.append(about | {"reason": judgement.dropped})
        else:
            candidates.append(scored(candidate, judgement, calibration) if judgement else candidate)
    dropped = [entry for entry in dropped if entry["parent"] not in gone]

    # A margin is fitted to the model's own belief and arguments. Evidence and corrections have none of those.
    fitted = calibration.margin if calibration and known[0]["origin"] == "model" else None
    helped = resources.entailment if inquiry["evidence"] or options.procedure.reads_arguments else None
    settings: Json = resources.scorer.details | {
        "margin": next(m for m in (options.margin, fitted, USUAL_MARGIN) if m is not None),
        "model": resources.model.name,
        "scoring_model": resources.scorer.name,
        "scoring": scoring,
        "entailment_model": helped and helped.name,
        "calibration": calibration and calibration.name,
        "prompts": resources.prompts.fingerprint,
    }
    topics = []
    if options.depth == "auto" and not state["verification"]:
        rule = Settings(
            semantics=options.semantics or "dfquad",
            margin=settings["margin"],
            two_way=options.procedure.two_way,
        )
        topics = worth_arguing(candidates, dropped, rule)
    return {
        "retrieved": None,
        "topics": topics,
        "candidates": candidates + argued.candidates,
        "dropped": dropped + argued.dropped,
        "usage": (Usage(**state["usage"]) + total_usage(replies)).to_dict(),
        "settings": settings,
    }


def with_passages_apart(state: State) -> State:
    """A thread that release 0.1.0 left at this step has its passages among the candidates."""
    unread = [c for c in state["candidates"] if c["origin"] == "evidence" and "base_score" not in c]
    if not unread:
        return state
    passages = Evidence([c["source"] for c in unread]).find(state["inquiry"]["claim"], sys.maxsize)
    others = [candidate for candidate in state["candidates"] if candidate not in unread]
    return state | {"candidates": others, "retrieved": Retrieved.of(passages).to_dict()}


def side_taken(candidate: Candidate, sides: Sides) -> Relation:
    """A model's argument goes to the side that it clearly leans to. A person's stays put."""
    asked = candidate["relation"]
    if asked and (candidate["origin"] != "model" or abs(sides.support - sides.attack) < 0.1):
        return asked
    return "support" if sides.support >= sides.attack else "attack"


def scored(candidate: Candidate, judgement: Judgement, calibration: Calibration | None) -> Candidate:
    """The candidate on the side it really takes.

    raw score = P(the statement is true) · P(it takes that side) · (1 - doubt)
    """
    asked = relation = candidate["relation"]
    raw = judgement.truth * (1 - judgement.doubt)
    if judgement.sides is not None:
        relation = side_taken(candidate, judgement.sides)
        # A person may see a link that the model does not.
        raw *= getattr(judgement.sides, relation) + judgement.sides.neither / 2 * (
            candidate["origin"] != "model"
        )
    curve = calibration and calibration.curves.get(kind_of(candidate["origin"], candidate["parent"]))
    return candidate | {
        "relation": relation,
        "asked_for": asked if relation != asked else None,
        "base_score": round(curve(raw), 4) if curve else raw,
        "raw_score": raw if curve else None,
    }


def worth_arguing(tree: Sequence[Candidate], dropped: Sequence[Json], settings: Settings) -> list[Topic]:
    """The unargued arguments on which the verdict could still turn: first those that move it most."""
    argued = {statement["parent"] for statement in [*tree[1:], *dropped]} | {tree[0]["id"]}
    verdict = verdict_of(claim_strength(tree, settings.semantics, {}), settings)
    swings = []
    for leaf in (candidate for candidate in tree if candidate["id"] not in argued):
        lowest = leaf["base_score"] * (1 - AUTO_FORCE)
        ends = [
            claim_strength(tree, settings.semantics, {leaf["id"]: s}) for s in (lowest, lowest + AUTO_FORCE)
        ]
        if any(verdict_of(strength, settings) != verdict for strength in ends):
            swings.append((abs(ends[0] - ends[1]), Topic(id=leaf["id"], text=leaf["text"], levels=1)))
    room = min(AUTO_AT_ONCE, AUTO_BUDGET + 1 - len(argued))
    return [topic for _, topic in sorted(swings, key=lambda swing: -swing[0])[:room]]


def claim_strength(tree: Sequence[Statement], semantics: Semantics, supposed: Mapping[str, float]) -> float:
    """The strength of the first statement, if some had these base scores. Parents come before children."""
    forces: dict[tuple[str | None, str | None], list[float]] = {}
    for s in reversed(tree):
        attacks, supports = (forces.get((s["id"], side), []) for side in ("attack", "support"))
        strength = SEMANTICS[semantics](supposed.get(s["id"], s["base_score"]), attacks, supports)
        forces.setdefault((s["parent"], s["relation"]), []).append(strength)
    return strength
