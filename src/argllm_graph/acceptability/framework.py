"""Named arguments and the attacks between them."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from argllm_graph.acceptability.graph import AttackGraph
from argllm_graph.errors import InputError, NotFoundError

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Framework:
    """Argument `names[a]` is number `a` in `graph`."""

    names: tuple[Hashable, ...]
    graph: AttackGraph
    texts: Mapping[Hashable, str] = field(default_factory=dict)
    task: str | None = None
    """The task that a JSON file asks for, if it names one."""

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
        return cls(names, AttackGraph.from_pairs(len(names), attackers, targets), texts or {})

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
