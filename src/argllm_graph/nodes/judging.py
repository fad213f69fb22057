"""Ask how likely statements are to be true, and which side they take."""

from dataclasses import dataclass

from argllm_graph.models import Choose, Prompt, Reply, Request, Write
from argllm_graph.models.replies import stated_number
from argllm_graph.nodes import reading
from argllm_graph.nodes.reading import Sides
from argllm_graph.options import Options
from argllm_graph.prompts import Prompts
from argllm_graph.prompts.scoring import SIDE_LABELS, TRUTH_LABELS
from argllm_graph.resources import Resources
from argllm_graph.state import Candidate

NUMBER_TOKENS = 64


@dataclass
class Judgement:
    truth: float = 1.0
    sides: Sides | None = None
    """None for the claim, and for the paper's arguments, whose one score covers their side too."""
    declined: bool = False
    """A content filter refused to score one of the model's own arguments."""


def judge(
    candidates: list[Candidate], context: str | None, options: Options, resources: Resources
) -> tuple[dict[str, Judgement], list[Reply]]:
    """A judgement of each candidate, and the replies that they took."""
    entailment, prompts = resources.entailment, resources.prompts
    judgements = {candidate["id"]: Judgement() for candidate in candidates}
    requests: dict[tuple[str, str], Request] = {}
    for candidate in candidates:
        label, text, parent = candidate["id"], candidate["text"], candidate["parent_text"]
        requests[label, "truth"] = truth_request(candidate, context, options, prompts)
        if candidate["parent"] is None or options.paper:
            continue
        if entailment:
            judgements[label].sides = reading.argument_sides(entailment, text, parent)
        else:
            prompt = prompts.side.fill(context, statement=text, parent=parent)
            requests[label, "sides"] = Choose(prompt, SIDE_LABELS, may_refuse=candidate["origin"] == "model")

    replies = resources.scorer.ask(list(requests.values())) if requests else []
    written = {c["id"] for c in candidates if c["origin"] == "model" and c["parent"]}
    for (label, about), reply in zip(requests, replies, strict=True):
        if reply.refused and label in written:
            judgements[label].declined = True
            continue
        setattr(judgements[label], about, truth_in(reply) if about == "truth" else sides_in(reply))
    if entailment and context and not options.paper:
        for candidate in candidates:
            judgement = judgements[candidate["id"]]
            judgement.truth = reading.truth_given(entailment, context, candidate["text"], judgement.truth)
    return judgements, replies


def truth_request(candidate: Candidate, context: str | None, options: Options, prompts: Prompts) -> Request:
    statement = candidate["text"]
    if options.paper:
        template = (
            prompts.paper_argument_confidence if candidate["parent"] else prompts.paper_claim_confidence
        )
        side = "for" if candidate["relation"] == "support" else "against"
        return number_request(
            template.fill(context, statement=statement, parent=candidate["parent_text"], side=side)
        )
    stated = number_request(prompts.confidence.fill(context, statement=statement))
    if options.scoring == "stated":
        return stated
    return Choose(prompts.truth.fill(context, statement=statement), TRUTH_LABELS, stated, may_refuse=True)


def number_request(prompt: Prompt) -> Write:
    return Write(prompt, NUMBER_TOKENS, until="number")


def truth_in(reply: Reply) -> float:
    return reply.probabilities[0] if reply.probabilities else stated_number(reply)


def sides_in(reply: Reply) -> Sides:
    return Sides(*reply.probabilities)
