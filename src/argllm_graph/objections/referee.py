"""The choices that are left to a model. It only ever picks among labels, and is not believed unless sure."""

import math
from collections.abc import Callable, Sequence

from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.models.requests import Choose, Model, Prompt
from argllm_graph.objections.intents import Intent
from argllm_graph.objections.judgements import DOWN, UP
from argllm_graph.prompts.objections import AGREEMENT, NO_TOPIC, OPINION, OPINION_LABELS, TOPIC, YES_OR_NO
from argllm_graph.verification import Argument, Relation
from argllm_graph.verification.words import one_line

# These were set on the embedded model, which leans to Yes. A surer model clears them all.
SURE_OPINION = 0.85
AGREES, DISAGREES = 0.6, 0.5
LEAST_LIFT, LEAST_LEAD = 0.4, 0.35

MOST_CANDIDATES = 12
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

    def about(self, topic: str, candidates: Sequence[Argument], *, caution: float = 1) -> Argument | None:
        """The one argument that is about `topic`.

        Some texts draw a Yes whatever the topic, so each is judged by its lift: the log-odds of Yes for this
        topic, less those for no topic in particular.
        """
        if len(candidates) > MOST_CANDIDATES:
            return None
        texts = [one_line(candidate.text, _MOST_TEXT) for candidate in candidates]
        prompts = [TOPIC.fill(text=text, topic=asked) for text in texts for asked in (topic, NO_TOPIC)]
        yes = [shares[0] for shares in self._shares(prompts, YES_OR_NO)]
        pairs = zip(yes[::2], yes[1::2], strict=True)
        lifts = [_log_odds(fits) - _log_odds(min(max(usual, 0.45), 0.8)) for fits, usual in pairs]
        best, second, *_ = [*sorted(lifts, reverse=True), -math.inf, -math.inf]
        clear = best >= caution * LEAST_LIFT and best - second >= caution * LEAST_LEAD
        return candidates[lifts.index(best)] if clear else None

    def side(self, text: str, parent: str) -> Relation | None:
        for yes, _ in self._shares([AGREEMENT.fill(parent=one_line(parent), text=one_line(text))], YES_OR_NO):
            if not DISAGREES <= yes < AGREES:
                return "support" if yes >= AGREES else "attack"
        return None

    def _shares(self, prompts: Sequence[Prompt], labels: tuple[str, ...]) -> list[tuple[float, ...]]:
        """Nothing, if the model answers with none of the labels: then the person is asked."""
        try:
            replies = self._model().ask([Choose(prompt, labels) for prompt in prompts]) if prompts else []
        except ModelUnavailableError:
            raise
        except ModelError:
            return []
        return [reply.probabilities for reply in replies]


def _log_odds(probability: float) -> float:
    bounded = min(max(probability, 0.01), 0.99)
    return math.log(bounded / (1 - bounded))
