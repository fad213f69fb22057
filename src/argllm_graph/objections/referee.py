"""The choices that are left to a model. It never writes an edit, and is not believed unless sure."""

import math
from collections.abc import Callable, Sequence

from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.models.requests import Choose, Model, Prompt, Reply, Request, Write
from argllm_graph.objections.intents import Intent
from argllm_graph.objections.judgements import DOWN, UP
from argllm_graph.prompts.objections import (
    AGREEMENT,
    NEAREST_WORD,
    NO_TOPIC,
    OPINION,
    OPINION_LABELS,
    TOPIC,
    YES_OR_NO,
)
from argllm_graph.verification import Argument, Relation
from argllm_graph.verification.words import one_line

# These were set on the embedded model, which leans to Yes. A surer model clears them all.
SURE_OPINION = 0.85
AGREES, DISAGREES = 0.8, 0.5

_WORD_TOKENS = 4
_MOST_TEXT = 300


class Referee:
    def __init__(self, model: Callable[[], Model]) -> None:
        self._model = model

    def opinions(self, comments: Sequence[str]) -> list[Intent | None]:
        """What each comment on X implies for its score."""
        prompts = [OPINION.fill(comment=comment.replace("X", "this argument")) for comment in comments]
        found: list[Intent | None] = [None] * len(comments)
        for index, (negative, positive, _) in enumerate(self._shares(prompts, OPINION_LABELS)):
            if max(negative, positive) >= SURE_OPINION:
                found[index] = Intent("score", direction=DOWN if negative > positive else UP)
        return found

    def topic(self, topic: str, candidates: Sequence[Argument]) -> tuple[str, dict[str, float]]:
        """Two views of which argument is about `topic`: their word nearest to it, and each one's lift.

        Some texts draw a Yes whatever the topic. A lift is the log-odds of Yes for this topic, less those for
        no topic in particular.
        """
        texts = [one_line(candidate.text, _MOST_TEXT) for candidate in candidates]
        word = Write(NEAREST_WORD.fill(texts=" ".join(texts), topic=topic), _WORD_TOKENS, until="sentence")
        prompts = [TOPIC.fill(text=text, topic=asked) for text in texts for asked in (topic, NO_TOPIC)]
        if not (replies := self._ask([word, *(Choose(prompt, YES_OR_NO) for prompt in prompts)])):
            return "", {}
        yes = [reply.probabilities[0] for reply in replies[1:]]
        return replies[0].text, {
            candidate.id: _log_odds(fits) - _log_odds(min(max(usual, 0.45), 0.8))
            for candidate, fits, usual in zip(candidates, yes[::2], yes[1::2], strict=True)
        }

    def side(self, text: str, parent: str) -> Relation | None:
        for yes, _ in self._shares([AGREEMENT.fill(parent=one_line(parent), text=one_line(text))], YES_OR_NO):
            if not DISAGREES <= yes < AGREES:
                return "support" if yes >= AGREES else "attack"
        return None

    def _shares(self, prompts: Sequence[Prompt], labels: tuple[str, ...]) -> list[tuple[float, ...]]:
        return [reply.probabilities for reply in self._ask([Choose(prompt, labels) for prompt in prompts])]

    def _ask(self, requests: Sequence[Request]) -> list[Reply]:
        """Nothing, if the model gives no usable answer: then the person is asked."""
        try:
            return self._model().ask(requests) if requests else []
        except ModelUnavailableError:
            raise
        except ModelError:
            return []


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.01), 0.99)
    return math.log(bounded / (1 - bounded))
