"""A framework with its arguments numbered: the form that the algorithms work on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from argllm_graph.qbaf.semantics import Formula

Links = list[list[int]]


@dataclass(frozen=True)
class Network:
    names: list[str]
    base: list[float]
    attackers: Links
    supporters: Links

    def __len__(self) -> int:
        return len(self.names)

    def sources(self, x: int) -> list[int]:
        return self.attackers[x] + self.supporters[x]

    def update(self, x: int, strengths: Sequence[float], formula: Formula) -> float:
        """The strength of `x`, given those of its sources."""
        attacks = [strengths[a] for a in self.attackers[x]]
        supports = [strengths[s] for s in self.supporters[x]]
        return formula(self.base[x], attacks, supports)

    @cached_property
    def targets(self) -> list[list[tuple[int, bool]]]:
        """For each argument, what it points at, and whether it supports it."""
        targets: list[list[tuple[int, bool]]] = [[] for _ in self.names]
        for supports, links in ((False, self.attackers), (True, self.supporters)):
            for target, sources in enumerate(links):
                for source in sources:
                    targets[source].append((target, supports))
        return targets

    @cached_property
    def order(self) -> list[int]:
        """The arguments that lead to no cycle, each after its sources: all of them if there is no cycle."""
        waiting = [0] * len(self)
        for sources in (*self.attackers, *self.supporters):
            for source in sources:
                waiting[source] += 1
        order = [x for x, targets in enumerate(waiting) if not targets]
        for x in order:
            for source in self.sources(x):
                waiting[source] -= 1
                if not waiting[source]:
                    order.append(source)
        return order[::-1]

    @property
    def acyclic(self) -> bool:
        return len(self.order) == len(self)

    def leading_to(self, root: int) -> "Network":
        """The part with a path to `root`, which comes last. If acyclic, sources come before targets."""
        part = self.keep(self.upstream(root)[::-1])
        return part.keep(part.order) if part.acyclic else part

    def upstream(self, root: int, absent: Iterable[int] = ()) -> list[int]:
        """`root`, then every argument with a path to it that avoids the absent ones."""
        found, seen = [root], {root, *absent}
        for x in found:
            for source in self.sources(x):
                if source not in seen:
                    seen.add(source)
                    found.append(source)
        return found

    def keep(self, kept: Sequence[int]) -> "Network":
        """Only these arguments, numbered in this order, and the edges among them."""
        number = {x: i for i, x in enumerate(kept)}

        def among(links: Links) -> Links:
            return [[number[source] for source in links[x] if source in number] for x in kept]

        names, base = [self.names[x] for x in kept], [self.base[x] for x in kept]
        return Network(names, base, among(self.attackers), among(self.supporters))
