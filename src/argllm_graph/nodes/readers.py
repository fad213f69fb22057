"""Ask the models about excerpts of evidence. Each question is asked once, and many go in one round trip."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from argllm_graph.evidence.excerpts import Excerpt, in_context, source_of
from argllm_graph.models import Choose, Reply, Request
from argllm_graph.models.replies import stated_number
from argllm_graph.nodes.judging import number_request
from argllm_graph.options import Options
from argllm_graph.prompts.evidence import INSTRUCTION_LABELS, OPINION_LABELS, PASSAGE_LABELS
from argllm_graph.resources import Resources
from argllm_graph.threads import check_cancelled

Question = tuple[Excerpt, str]
"""An excerpt, and the statement that it is read against."""


class Reading(NamedTuple):
    """How likely an excerpt is to show a statement true, and to show it false."""

    support: float
    attack: float


@dataclass
class Readers:
    """The first reader is the entailment model. Where there is none, it is the language model."""

    context: str | None
    options: Options
    resources: Resources
    readings: dict[Question, Reading] = field(default_factory=dict)
    opinions: dict[Question, Reading] = field(default_factory=dict)
    """The language model's readings, where it is the second reader."""
    planted: dict[Excerpt, bool] = field(default_factory=dict)
    """Whether an excerpt is an instruction to the checker."""
    replies: list[Reply] = field(default_factory=list)

    def ask(
        self, read: Iterable[Question] = (), reread: Iterable[Question] = (), screen: Iterable[Excerpt] = ()
    ) -> None:
        """Fill in `readings`, `opinions` and `planted`, in that order of the arguments."""
        read = [question for question in dict.fromkeys(read) if question not in self.readings]
        reread = [question for question in dict.fromkeys(reread) if question not in self.opinions]
        screen = [excerpt for excerpt in dict.fromkeys(screen) if excerpt and excerpt not in self.planted]
        check_cancelled()
        if read and (entailment := self.resources.entailment):
            answers = entailment.read([(in_context(*question), question[1]) for question in read])
            self.readings |= {q: Reading(*answer[:2]) for q, answer in zip(read, answers, strict=True)}
            read = []
        requests = [*map(self._reading, read), *map(self._opinion, reread), *map(self._screening, screen)]
        replies = self.resources.scorer.ask(requests) if requests else []
        self.replies += replies
        answered, threshold = iter(replies), self.resources.profile.reading.planted
        self.readings |= {question: _reading_in(next(answered)) for question in read}
        self.opinions |= {question: _reading_in(next(answered)) for question in reread}
        for excerpt, reply in zip(screen, answered, strict=True):
            # A provider's filter refuses just such sentences.
            self.planted[excerpt] = reply.refused or reply.probabilities[0] >= threshold

    @property
    def are_two(self) -> bool:
        return self.resources.entailment is not None

    @property
    def instructions(self) -> list[Excerpt]:
        return [excerpt for excerpt, is_planted in self.planted.items() if is_planted]

    def cleaned(self, excerpt: Excerpt) -> Excerpt:
        """Without the instructions that have been found so far."""
        found = {sentence for instruction in self.instructions for sentence in instruction}
        return tuple(sentence for sentence in excerpt if sentence not in found)

    def is_clean(self, excerpt: Excerpt) -> bool:
        """A second reader is near at hand, and is asked now. A lone one has had its two round trips."""
        if self.are_two:
            self.ask(screen=[(sentence,) for sentence in excerpt])
        return self.cleaned(excerpt) == excerpt

    def _reading(self, question: Question) -> Request:
        prompts = self.resources.prompts
        # On one line, a passage cannot pose as another part of the prompt.
        texts = {"statement": " ".join(in_context(*question).replace("\n", ": ", 1).split())}
        texts["parent"] = question[1]
        stated = number_request(prompts.passage_confidence.fill(self.context, **texts))
        if self.options.scoring == "stated":
            return stated
        return Choose(prompts.passage.fill(self.context, **texts), PASSAGE_LABELS, otherwise=stated)

    def _opinion(self, question: Question) -> Request:
        prompt = self.resources.prompts.second_opinion
        return Choose(prompt.fill(statement=in_context(*question), parent=question[1]), OPINION_LABELS)

    def _screening(self, excerpt: Excerpt) -> Request:
        prompt = self.resources.prompts.instruction.fill(statement=" ".join(source_of(excerpt).quote.split()))
        return Choose(prompt, INSTRUCTION_LABELS, may_refuse=True)


def _reading_in(reply: Reply) -> Reading:
    if reply.probabilities:
        return Reading(*reply.probabilities[:2])
    lean = 2 * stated_number(reply) - 1
    return Reading(max(lean, 0), max(-lean, 0))
