"""The choices that are left to a model. It only ever picks among labels, and is not believed unless sure."""

from collections.abc import Callable, Sequence

from argllm_graph.errors import ModelError, ModelUnavailableError
from argllm_graph.models.requests import Choose, Model, Prompt
from argllm_graph.objections.intents import Intent
from argllm_graph.objections.judgements import DOWN, UP
from argllm_graph.prompts.objections import OPINION, OPINION_LABELS, TOPIC, TOPIC_LABELS
from argllm_graph.prompts.scoring import SIDE, SIDE_LABELS
from argllm_graph.verification import Argument, Relation
from argllm_graph.verification.words import one_line

SURE = 0.7
MOST_CANDIDATES = 12
_MOST_TEXT = 300


class Referee:
    def __init__(self, model: Callable[[], Model]) -> None:
        self._model = model

    def opinions(self, comments: Sequence[str]) -> list[Intent | None]:
        """What each comment on X implies."""
        prompts = [OPINION.fill(comment=comment) for comment in comments]
        return [_implied(*shares[:3]) for shares in self._shares(prompts, OPINION_LABELS)]

    def about(self, topic: str, candidates: Sequence[Argument]) -> Argument | None:
        """The one argument that is about `topic`."""
        if len(candidates) > MOST_CANDIDATES:
            return None
        prompts = [TOPIC.fill(text=one_line(a.text, _MOST_TEXT), topic=topic) for a in candidates]
        fits = [yes for yes, _ in self._shares(prompts, TOPIC_LABELS)]
        best, second, *_ = [*sorted(fits, reverse=True), 0.0]
        return candidates[fits.index(best)] if best >= 0.5 and best - second >= 0.15 else None

    def side(self, text: str, parent: str) -> Relation | None:
        ((pro, con, _),) = self._shares([SIDE.fill(parent=parent, statement=text)], SIDE_LABELS)
        return "support" if pro >= SURE else "attack" if con >= SURE else None

    def _shares(self, prompts: Sequence[Prompt], labels: tuple[str, ...]) -> list[tuple[float, ...]]:
        if not prompts:
            return []
        try:
            return [reply.probabilities for reply in self._model().ask([Choose(p, labels) for p in prompts])]
        except ModelUnavailableError:
            raise
        except ModelError:  # It answered with none of the labels, so the person is asked.
            return [(0.0,) * len(labels)] * len(prompts)


def _implied(weaker: float, stronger: float, delete: float) -> Intent | None:
    if delete >= SURE:
        return Intent("remove")
    if max(weaker + delete, stronger) >= SURE:
        return Intent("score", direction=UP if stronger >= SURE else DOWN)
    return None
