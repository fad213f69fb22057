"""Find the pairs of statements that cannot both be true, with judgements linear in their number."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb, log
from typing import TYPE_CHECKING

import numpy as np

from argllm_graph.acceptability.framework import AttackGraph, Numbers
from argllm_graph.conflicts.reconciliation import Pair
from argllm_graph.evidence.ranking import Embeddings, Words, bm25, embed
from argllm_graph.models.requests import Choose, total_usage
from argllm_graph.prompts.conflicts import CONFLICT, CONFLICT_LABELS
from argllm_graph.sentences import terms
from argllm_graph.verification import Usage

if TYPE_CHECKING:
    from argllm_graph.models.local.entailment import Entailment
    from argllm_graph.resources import Resources

NEAREST_PAIRS, DISPUTE_PAIRS = 4, 1
"""How many pairs a longer list may cost for each statement: of the most alike, then within its disputes."""
LEAST_PAIRS = 200
"""Either step may cost this many, however short the list."""
CONTRADICTS = 0.8
"""What an entailment model must give, reading the pair in either order."""
NOT_VETOED = 0.02
"""An entailment model misses few conflicts, but takes look-alikes for the same thing. A small language model
is sure that those are compatible and unsure of much else, so it only gets a veto."""
ROUND = 128


@dataclass
class Search:
    """Over distinct texts. `on_progress` hears a line for a person who is waiting."""

    texts: Sequence[str]
    resources: "Resources"
    context: str | None
    on_progress: Callable[[str], object]
    judged: dict[Pair, bool] = field(default_factory=dict)
    usage: Usage = Usage()  # noqa: RUF009
    unsettled: int = 0
    """Pairs within one dispute that were never compared."""

    @property
    def conflicts(self) -> list[Pair]:
        return [pair for pair, conflict in self.judged.items() if conflict]

    def run(self) -> None:
        count = len(self.texts)
        if comb(count, 2) <= LEAST_PAIRS:
            self._judge([*combinations(range(count), 2)])
            return
        ranked = most_alike(self.texts, self.resources.embeddings)
        first = max(NEAREST_PAIRS * count, LEAST_PAIRS)
        self._judge([(a, b) for a, b in ranked[:first].tolist()])
        # Rivals of one statement are often rivals of each other, and a position must not join them unasked.
        dispute = AttackGraph(count, *np.reshape(self.conflicts, (-1, 2)).T).components()
        rest = ranked[first:]
        within = rest[dispute[rest[:, 0]] == dispute[rest[:, 1]]]
        further = max(DISPUTE_PAIRS * count, LEAST_PAIRS)
        self._judge([(a, b) for a, b in within[:further].tolist()])
        self.unsettled = len(within[further:])

    def _judge(self, pairs: list[Pair]) -> None:
        for start in range(0, len(pairs), ROUND):
            self.on_progress(f"Comparing statements: {len(self.judged):,} pairs so far")
            suspects, least = pairs[start : start + ROUND], 0.5
            self.judged |= dict.fromkeys(suspects, False)
            if entailment := self.resources.entailment:
                least = NOT_VETOED
                suspects = self._contradicting(entailment, suspects)
                suspects = [(a, b) for b, a in self._contradicting(entailment, [(b, a) for a, b in suspects])]
            prompts = (
                CONFLICT.fill(self.context, first=self.texts[a], second=self.texts[b]) for a, b in suspects
            )
            replies = self.resources.scorer.ask([Choose(prompt, CONFLICT_LABELS) for prompt in prompts])
            self.judged |= {p: r.probabilities[0] > least for p, r in zip(suspects, replies, strict=True)}
            self.usage += total_usage(replies)

    def _contradicting(self, entailment: "Entailment", pairs: list[Pair]) -> list[Pair]:
        readings = entailment.read([(self.texts[a], self.texts[b]) for a, b in pairs])
        return [pair for pair, (_, against, _) in zip(pairs, readings, strict=True) if against >= CONTRADICTS]


def most_alike(texts: Sequence[str], embeddings: Embeddings | None) -> Numbers:
    """Every pair, shape (pairs, 2): each text with its nearest, then with its second nearest, and so on.

    The rarest word that two share counts most, as it likely names their subject. Otherwise a text's nearest
    would be the same sentence about each other branch, order or product.
    """
    words = [Words.of(texts)]
    likeness = np.stack([bm25(text, words) for text in texts])
    likeness /= likeness.diagonal().clip(1e-9)[:, None]
    holders = defaultdict(list)
    for number, found in enumerate(terms(texts)):
        for term in set(found):
            holders[term].append(number)
    rarest = np.zeros_like(likeness)
    for numbers in sorted(holders.values(), key=len, reverse=True):
        rarest[np.ix_(numbers, numbers)] = log(1 + len(texts) / len(numbers))
    likeness += rarest
    if embeddings is not None:
        vectors = embed(embeddings, [*texts]).astype(np.float32)
        likeness += vectors @ vectors.T
    np.fill_diagonal(likeness, -np.inf)
    rank = (-likeness).argsort(kind="stable").argsort()
    a, b = np.triu_indices(len(texts), 1)
    order = np.lexsort((-likeness[a, b] - likeness[b, a], np.minimum(rank[a, b], rank[b, a])))
    return np.column_stack([a, b])[order]
