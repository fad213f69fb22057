"""Arguments and the attacks between them: by number for the algorithms, and by name for the caller."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from argllm_graph.errors import InputError, NotFoundError

if TYPE_CHECKING:
    import networkx as nx


Mask: TypeAlias = NDArray[np.bool_]
"""A set of arguments: one truth value for each."""
Numbers: TypeAlias = NDArray[np.intp]


class AttackGraph:
    """Attacks among arguments numbered from 0, and what can be read off them in about linear time.

    Attack i runs from `tails[i]` to `heads[i]`. They are in order, and none is there twice.
    """

    def __init__(self, size: int, attackers: ArrayLike, targets: ArrayLike) -> None:
        self.size = size
        keys = np.sort(np.asarray(attackers, np.int64) * size + np.asarray(targets, np.int64))
        self.tails, self.heads = np.divmod(keys[np.diff(keys, prepend=-1) > 0], max(size, 1))
        self.attacker_counts = np.bincount(self.heads, minlength=size)

    @cached_property
    def targets(self) -> list[list[int]]:
        return _runs(self.heads, np.bincount(self.tails, minlength=self.size))

    @cached_property
    def attackers(self) -> list[list[int]]:
        return _runs(self.tails[np.argsort(self.heads, kind="stable")], self.attacker_counts)

    @cached_property
    def returned(self) -> Mask:
        """For each attack, whether it goes both ways. A self-attack does."""
        forward, backward = self.tails * self.size + self.heads, self.heads * self.size + self.tails
        return np.isin(forward, backward, assume_unique=True)

    @cached_property
    def self_attacking(self) -> Mask:
        return self.mask(self.heads[self.tails == self.heads])

    @cached_property
    def self_defending(self) -> Mask:
        """The arguments that are admissible on their own, since they return every attack."""
        return ~self.mask(self.heads[~self.returned]) & ~self.self_attacking

    def mask(self, members: ArrayLike = ()) -> Mask:
        mask = np.zeros(self.size, bool)
        mask[np.asarray(members, int)] = True
        return mask

    def attacked_by(self, members: Mask) -> Mask:
        return self.mask(self.heads[members[self.tails]])

    def attacking(self, members: Mask) -> Mask:
        return self.mask(self.tails[members[self.heads]])

    def restricted_to(self, members: Mask) -> "AttackGraph":
        kept, number = members[self.tails] & members[self.heads], members.cumsum() - 1
        return AttackGraph(int(members.sum()), number[self.tails[kept]], number[self.heads[kept]])

    def among(self, members: Numbers) -> "AttackGraph":
        """`restricted_to` whole components, in time that depends on their size alone. `members` ascend."""
        targets = [self.targets[member] for member in members.tolist()]
        tails = np.arange(len(members)).repeat([*map(len, targets)])
        return AttackGraph(len(members), tails, members.searchsorted([*chain.from_iterable(targets)]))

    def components(self) -> Numbers:
        """For each argument, the lowest one that attacks join it to, whatever their direction."""
        root = np.arange(self.size)
        while ((first := root[self.tails]) != (second := root[self.heads])).any():
            np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
            while (root != root[root]).any():
                root = root[root]
        return root

    def closure(self, start: Mask) -> Mask:
        """`start` with all that it defends, directly or not. From the empty set, the grounded extension."""
        standing = self.attacker_counts
        inside = start | (standing == 0)
        queue = np.flatnonzero(inside).tolist()
        if not queue:
            return np.asarray(inside)
        counts, members, beaten, targets = standing.tolist(), inside.tolist(), set(), self.targets
        for winner in queue:
            for loser in targets[winner]:
                if loser not in beaten:
                    beaten.add(loser)
                    for relieved in targets[loser]:
                        counts[relieved] -= 1
                        if not counts[relieved] and not members[relieved]:
                            members[relieved] = True
                            queue.append(relieved)
        return np.array(members, bool)

    def defensible(self, candidates: Mask) -> Mask:
        """The largest subset of `candidates` that attacks all its attackers.

        It holds every admissible subset, and is itself admissible when `candidates` is conflict-free.
        """
        answers = np.bincount(self.heads[candidates[self.tails]], minlength=self.size)
        queue = np.flatnonzero((answers == 0) & self.attacking(candidates)).tolist()
        if not queue:
            return candidates
        counts, members, targets = answers.tolist(), candidates.tolist(), self.targets
        for unanswered in queue:
            for lost in targets[unanswered]:
                if members[lost]:
                    members[lost] = False
                    for freed in targets[lost]:
                        counts[freed] -= 1
                        if not counts[freed]:
                            queue.append(freed)
        return np.array(members, bool)

    def grounded(self) -> tuple[Mask, Mask]:
        """The grounded labelling, as the accepted arguments and the undecided ones."""
        accepted = self.closure(self.mask())
        return accepted, ~accepted & ~self.attacked_by(accepted)


def _runs(values: Numbers, lengths: Numbers) -> list[list[int]]:
    listed = values.tolist()
    return [listed[start:end] for start, end in pairwise([0, *lengths.cumsum().tolist()])]


@dataclass(frozen=True)
class Framework:
    """Argument `names[a]` is number `a` in `graph`."""

    names: tuple[Hashable, ...]
    graph: AttackGraph
    texts: Mapping[Hashable, str] = field(default_factory=dict)
    task: str | None = None
    """The task that a JSON file asks for, if it names one."""
    notes: tuple[str, ...] = ()
    """What its file holds that was not used."""

    @classmethod
    def of(
        cls,
        arguments: Iterable[Hashable],
        attacks: Iterable[tuple[Hashable, Hashable]],
        texts: Mapping[Hashable, str] | None = None,
    ) -> "Framework":
        """Each attack is (attacker, target). An argument or attack given twice counts once."""
        names = tuple(dict.fromkeys(arguments))
        numbers = {name: number for number, name in enumerate(names)}
        attackers, targets = [], []
        for attacker, target in attacks:
            for name in (attacker, target):
                if name not in numbers:
                    raise InputError(
                        f'The attack of "{attacker}" on "{target}" names "{name}", which is not among the '
                        f"arguments ({_some(names)}). Add it, or correct the name."
                    )
            attackers.append(numbers[attacker])
            targets.append(numbers[target])
        return cls(names, AttackGraph(len(names), attackers, targets), texts or {})

    @classmethod
    def from_networkx(cls, graph: "nx.DiGraph") -> "Framework":
        """An edge runs from attacker to target. A node's `text` attribute is its text."""
        if not graph.is_directed():
            raise InputError(
                "Attacks have a direction, and this graph is undirected. "
                "Pass a DiGraph, or graph.to_directed() if every attack is mutual."
            )
        texts = {name: str(text) for name, text in graph.nodes(data="text") if text is not None}
        return cls.of(graph, graph.edges(), texts)

    @cached_property
    def _numbers(self) -> dict[Hashable, int]:
        return {name: number for number, name in enumerate(self.names)}

    def number(self, name: Hashable) -> int:
        if name not in self._numbers:
            raise NotFoundError(f"No argument {name!r} in the framework. It has {_some(self.names)}.")
        return self._numbers[name]


def _some(names: tuple[Hashable, ...]) -> str:
    listed = ", ".join(map(repr, names[:8])) or "none"
    return f"{listed} and {len(names) - 8:,} more" if len(names) > 8 else listed
