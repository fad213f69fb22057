"""Ask how likely statements are to be true, which side they take, and whether they say anything new.

A chat model answers all three. The embedded models leave the last two to their entailment model, which says
whether a text proves a statement. That is more than being a reason for it, so it calls most good arguments
neutral, and what counts is which way it leans. docs/accuracy.md says how the numbers were chosen.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from argllm_graph.models import Choose, Prompt, Reply, Request, Write
from argllm_graph.models.calibration import logit, sigmoid
from argllm_graph.models.replies import stated_number
from argllm_graph.options import Options
from argllm_graph.prompts.scoring import DENIAL, READING_LABELS, SOUND_ARGUMENT, TRUTH_CHECKS, said_before
from argllm_graph.resources import Resources
from argllm_graph.sentences import sentence_spans, terms
from argllm_graph.state import Candidate

if TYPE_CHECKING:
    from argllm_graph.models.local.entailment import Entailment

NUMBER_TOKENS = 64
COMPARED = 6
"""An argument is compared with this many of those before it, so that the cost stays linear."""
LEAN = 0.35
"""Turns the log-odds of entailment against contradiction into how much an argument bears on its parent."""
RESTATES, REPEATS, SURE = 0.8, 0.3, 0.9
NEW_WORDS = 4
"""A text with this many words that its parent lacks is no restatement, though it may follow from it."""
CONTEXT_CHARACTERS = 600

Statement: TypeAlias = Mapping[str, Any]


class Sides(NamedTuple):
    """How likely a text is to speak for a statement, against it, or neither."""

    support: float
    attack: float
    neither: float


@dataclass
class Judgement:
    truth: float = 1.0
    sides: Sides | None = None
    """None for the claim, and for the paper's arguments, whose one score covers their side too."""
    dropped: Literal["declined", "repeat", "surplus"] | None = None
    doubt: float = 0.0
    """How firmly the model's unprompted facts and belief rule out an argument that was made to order."""


@dataclass
class Judge:
    """Judges one round of new statements. `known` is the whole tree so far, parents first."""

    known: Sequence[Statement]
    context: str | None
    options: Options
    resources: Resources
    replies: list[Reply] = field(default_factory=list)

    def __call__(self, new: Sequence[Candidate]) -> dict[str, Judgement]:
        judgements = {candidate["id"]: Judgement() for candidate in new}
        read = [c for c in new if c["parent"] and self.options.procedure.reads_arguments]
        entailment = self.resources.entailment
        if entailment:
            read_sides(entailment, read, judgements)
            drop_surplus(read, judgements, self.options.breadth)
            read_repeats(entailment, read, self.known, judgements)
        self._ask([c for c in new if not judgements[c["id"]].dropped], [] if entailment else read, judgements)
        if entailment and self.context and self.options.procedure.reads_arguments:
            for candidate in (c for c in new if not judgements[c["id"]].dropped):
                judgement = judgements[candidate["id"]]
                judgement.truth = truth_given(entailment, self.context, candidate["text"], judgement.truth)
        if self.resources.profile.recalls and self.known[0]["id"] in judgements:
            doubt_the_unlikely_side(read, judgements, self.known[0]["id"])
        return judgements

    def _ask(self, rated: list[Candidate], read: list[Candidate], judgements: dict[str, Judgement]) -> None:
        asked = [(c, "truth", request) for c in rated for request in self._truth_requests(c)]
        for candidate, earlier in with_earlier(read, self.known):
            said = said_before(statement["text"] for statement in earlier)
            prompt = self.resources.prompts.side.fill(
                self.context, statement=candidate["text"], parent=candidate["parent_text"], earlier=said
            )
            asked.append(
                (candidate, "sides", Choose(prompt, READING_LABELS, may_refuse=is_written(candidate)))
            )
        replies = self.resources.scorer.ask([request for *_, request in asked]) if asked else []
        self.replies += replies
        truths: dict[str, list[float]] = {}
        for (candidate, about, _), reply in zip(asked, replies, strict=True):
            judgement = judgements[candidate["id"]]
            if reply.refused and is_written(candidate):  # A content filter would not score it.
                judgement.dropped = "declined"
            elif about == "truth":
                truths.setdefault(candidate["id"], []).append(truth_in(reply))
            else:
                support, attack, neither, echo, declined = reply.probabilities
                judgement.sides = Sides(support, attack, neither + echo + declined)
                if not (is_written(candidate) and echo + declined > RESTATES):
                    continue
                if self._tells_an_echo:
                    judgement.dropped = "repeat" if echo > declined else "declined"
                elif rest := support + attack + neither:
                    judgement.sides = Sides(support / rest, attack / rest, neither / rest)
        for candidate in (c for c in rated if not judgements[c["id"]].dropped):
            first, *more = found = truths[candidate["id"]]
            weights = list(self._checks(candidate).values())
            judgements[candidate["id"]].truth = sigmoid(fmean(map(logit, found), weights)) if more else first

    @cached_property
    def _tells_an_echo(self) -> bool:
        """A weak model calls any argument an echo or a refusal, so it is first tried on a sound one."""
        prompt = self.resources.prompts.side.fill(**SOUND_ARGUMENT)
        (reply,) = self.resources.scorer.ask([Choose(prompt, READING_LABELS)])
        self.replies.append(reply)
        return sum(reply.probabilities[-2:]) < 0.5

    def _checks(self, candidate: Candidate) -> Mapping[str, float]:
        profile = self.resources.profile
        return profile.argument_checks if candidate["parent"] else profile.claim_checks

    def _truth_requests(self, candidate: Candidate) -> list[Request]:
        prompts, context = self.resources.prompts, self.context
        statement, parent = candidate["text"], candidate["parent_text"]
        if not self.options.procedure.reads_arguments:
            template = prompts.paper_argument_confidence if parent else prompts.paper_claim_confidence
            side = "for" if candidate["relation"] == "support" else "against"
            return [number_request(template.fill(context, statement=statement, parent=parent, side=side))]
        stated = number_request(prompts.confidence.fill(context, statement=statement))
        if self.options.scoring == "stated":
            return [stated]
        return [
            Choose(
                getattr(prompts, name).fill(context, statement=statement),
                TRUTH_CHECKS[name],
                stated,
                may_refuse=True,
            )
            for name in self._checks(candidate)
        ]


def is_written(candidate: Statement) -> bool:
    """Only the model's own arguments are ever dropped."""
    return candidate["origin"] == "model" and candidate["parent"] is not None


def with_earlier(
    new: Sequence[Candidate], known: Iterable[Statement]
) -> list[tuple[Candidate, list[Statement]]]:
    """Each of the model's new arguments with the nearest before it: its siblings, then its parent's."""
    wanted = {c["id"]: c for c in new}
    children: dict[str | None, list[Statement]] = {}
    parents: dict[str | None, str | None] = {}
    found = []
    for statement in known:
        parent = parents[statement["id"]] = statement["parent"]
        if wanted.get(statement["id"]) is statement:
            uncles = [s for s in children.get(parents.get(parent), [])[-COMPARED:] if s["id"] != parent]
            nearest = [*uncles, *children.get(parent, [])[-COMPARED:]][-COMPARED:]
            found.append((wanted[statement["id"]], nearest if is_written(statement) else []))
        children.setdefault(parent, []).append(statement)
    return found


def read_sides(entailment: "Entailment", new: Sequence[Candidate], judgements: dict[str, Judgement]) -> None:
    """Find each argument's side. One that follows from its parent, or from its denial, adds no reason."""
    leans = [
        math.tanh(LEAN * math.log(max(implies, 1e-9) / max(contradicts, 1e-9)))
        for implies, contradicts, _ in entailment.read([(c["text"], c["parent_text"]) for c in new])
    ]
    sources = [
        c["parent_text"] if lean > 0 else DENIAL.format(c["parent_text"])
        for c, lean in zip(new, leans, strict=True)
    ]
    follows = entailment.read([(source, c["text"]) for source, c in zip(sources, new, strict=True)])
    for candidate, lean, (implied, *_) in zip(new, leans, follows, strict=True):
        judgements[candidate["id"]].sides = Sides(max(lean, 0), max(-lean, 0), 1 - abs(lean))
        own, parents = map(set, terms([candidate["text"], candidate["parent_text"]]))
        if is_written(candidate) and implied > RESTATES and len(own - parents) < NEW_WORDS:
            judgements[candidate["id"]].dropped = "repeat"


def drop_surplus(new: Sequence[Candidate], judgements: dict[str, Judgement], breadth: int) -> None:
    """A recalled fact takes one of its side's places. More on a side that it believes come too easily."""
    places: dict[tuple[str | None, bool], int] = {}
    for candidate in new:
        judgement = judgements[candidate["id"]]
        if judgement.dropped or judgement.sides is None:
            continue
        side = candidate["parent"], judgement.sides.support >= judgement.sides.attack
        if candidate["relation"] is None:
            places[side] = breadth - 1
        elif side in places:
            judgement.dropped = None if places[side] > 0 else "surplus"
            places[side] -= 1


def read_repeats(
    entailment: "Entailment",
    new: Sequence[Candidate],
    known: Sequence[Statement],
    judgements: dict[str, Judgement],
) -> None:
    """Let a fact count once, and doubt an argument that contradicts a recalled fact.

    Told which side to take, a small model invents what that side needs, and then believes it.
    """

    def kept(statement: Statement) -> bool:
        return statement["id"] not in judgements or not judgements[statement["id"]].dropped

    compared = [(c, other) for c, earlier in with_earlier(new, filter(kept, known)) for other in earlier]
    texts = [(other["text"], c["text"]) for c, other in compared]
    readings = entailment.read([*texts, *((b, a) for a, b in texts)])
    for (candidate, other), forth, back in zip(compared, readings, readings[len(texts) :], strict=False):
        judgement = judgements[candidate["id"]]
        if kept(other) and max(forth[0], back[0]) > REPEATS:
            judgement.dropped = "repeat"
        elif other["relation"] is None and other["parent"] == candidate["parent"]:
            judgement.doubt = forth[1]


def doubt_the_unlikely_side(new: Sequence[Candidate], judgements: dict[str, Judgement], claim: str) -> None:
    """The less the model believes a side, the likelier it is to have invented that side's argument."""
    belief = judgements[claim].truth
    for candidate in new:
        judgement = judgements[candidate["id"]]
        if candidate["parent"] == claim and candidate["relation"] and judgement.sides:
            side = belief if judgement.sides.support >= judgement.sides.attack else 1 - belief
            judgement.doubt = 1 - (1 - judgement.doubt) * min(1, 2 * side)


def truth_given(entailment: "Entailment", context: str, statement: str, belief: float) -> float:
    """A small model overlooks its context. Where that plainly settles a statement, it outranks the belief."""
    sentences = [context[start:end] for start, end in sentence_spans(context)]
    needs, *words = map(set, terms([statement, *sentences]))
    kept, room = [], CONTEXT_CHARACTERS
    for i in sorted(range(len(sentences)), key=lambda i: -len(words[i] & needs)):
        if words[i] & needs and len(sentences[i]) <= room:
            kept.append(i)
            room -= len(sentences[i])
    # The entailment model finds contradictions between texts that are merely about different things.
    if not kept or 2 * len(needs & set().union(*(words[i] for i in kept))) < len(needs):
        return belief
    ((support, attack, neither),) = entailment.read(
        [(" ".join(sentences[i] for i in sorted(kept)), statement)]
    )
    return support + neither * belief if max(support, attack) >= SURE else belief


def number_request(prompt: Prompt) -> Write:
    return Write(prompt, NUMBER_TOKENS, until="number")


def truth_in(reply: Reply) -> float:
    return reply.probabilities[0] if reply.probabilities else stated_number(reply)
