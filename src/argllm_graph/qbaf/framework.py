"""The QBAF: checks what it is given, and hands each question to its algorithm."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, Self, get_args, overload

from argllm_graph.errors import InputError
from argllm_graph.qbaf import shapley
from argllm_graph.qbaf.gradient import gradient
from argllm_graph.qbaf.removal import removal
from argllm_graph.qbaf.semantics import SEMANTICS, Formula, Semantics
from argllm_graph.qbaf.strengths import Links, Network, evaluate

if TYPE_CHECKING:
    import networkx as nx

Method = Literal["removal", "intrinsic_removal", "shapley", "gradient"]
Edge = tuple[str, str]


class QBAF:
    """A quantitative bipolar argumentation framework: base scores, and edges as (from, to). Immutable.

    >>> q = QBAF(base={"c": 0.5, "a": 0.75, "s": 0.25}, attacks=[("a", "c")], supports=[("s", "c")])
    >>> q.strengths()
    {'c': 0.25, 'a': 0.75, 's': 0.25}
    >>> q.attributions("c", method="shapley")
    {'a': -0.375, 's': 0.125}
    """

    def __init__(
        self,
        base: Mapping[str, float],
        attacks: Iterable[Sequence[str]] = (),
        supports: Iterable[Sequence[str]] = (),
    ) -> None:
        if not isinstance(base, Mapping):
            raise InputError(
                f"base must map each argument to its base score, not be a {type(base).__name__}."
            )
        self._number = {name: x for x, name in enumerate(base)}
        scores = [_score(name, score) for name, score in base.items()]
        self._network = Network(list(base), scores, self._links(attacks), self._links(supports))
        self._refuse_double_edges()

    @property
    def base(self) -> Mapping[str, float]:
        return MappingProxyType(self._named(self._network.base))

    @property
    def attacks(self) -> list[Edge]:
        return self._edges(self._network.attackers)

    @property
    def supports(self) -> list[Edge]:
        return self._edges(self._network.supporters)

    def strengths(self, semantics: Semantics = "dfquad") -> dict[str, float]:
        """Every argument's final strength. Raises `ConvergenceError` if a cycle does not settle."""
        return self._named(evaluate(self._network, _formula(semantics)))

    @overload
    def attributions(
        self,
        root: str,
        method: Literal["removal", "intrinsic_removal", "shapley"] = "removal",
        semantics: Semantics = "dfquad",
        *,
        samples: int | None = None,
        seed: int = 0,
    ) -> dict[str, float]: ...

    @overload
    def attributions(
        self, root: str, method: Method, semantics: Semantics = "dfquad"
    ) -> Mapping[str, float | None]: ...

    def attributions(
        self,
        root: str,
        method: Method = "removal",
        semantics: Semantics = "dfquad",
        *,
        samples: int | None = None,
        seed: int = 0,
    ) -> Mapping[str, float | None]:
        """How much each argument raises (positive) or lowers (negative) the strength of `root`.

        Only "gradient" includes the root, and only it can give None: at a tie under DF-QuAD, where raising
        and lowering a score have different slopes. "shapley" is exact for up to 18 arguments. Past that it
        returns an `Estimate` from `samples` random orders, a dict that states its `error`. The values sum to
        the root's strength less its base score, unless the root attacks or supports itself. A gradient is
        one-sided at 0 and 1, and a finite difference through a cycle.
        """
        formula = _formula(semantics)
        _check_choice("attribution method", method, get_args(Method))
        if samples is not None and (not isinstance(samples, int) or samples < shapley.MIN_SAMPLES):
            raise InputError(
                f"samples must be a whole number from {shapley.MIN_SAMPLES} up, not {samples!r}."
            )
        part = self._network.leading_to(self._find(root))
        unconnected = {name: 0.0 for name in self._number if name != root}
        values: Sequence[float | None]
        if method == "gradient":
            values = gradient(part, formula)
        elif method != "shapley":
            values = removal(part, formula, method != "removal")
        elif not part.acyclic:
            values = shapley.with_a_cycle(part, formula)
        elif len(part) <= shapley.MAX_EXACT:
            values = shapley.exact(part, formula)
        else:
            found = shapley.sampled(part, formula, samples, seed)
            return shapley.Estimate(unconnected | found, found.error, found.samples)
        return {**unconnected, **dict(zip(part.names, values, strict=False))}

    def to_networkx(self, semantics: Semantics | None = None) -> "nx.DiGraph[str]":
        """Nodes carry `base_score`, and `strength` if a semantics is named. Edges carry `relation`."""
        import networkx as nx

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from((name, {"base_score": score}) for name, score in self.base.items())
        graph.add_edges_from(self.attacks, relation="attack")
        graph.add_edges_from(self.supports, relation="support")
        if semantics is not None:
            nx.set_node_attributes(graph, self.strengths(semantics), "strength")
        return graph

    @classmethod
    def from_networkx(
        cls, graph: "nx.DiGraph[str]", base_score: str = "base_score", relation: str = "relation"
    ) -> Self:
        """The reverse of `to_networkx`. The last two parameters name the attributes to read."""
        if not graph.is_directed():
            raise InputError("The graph is undirected. Attacks and supports need a direction: use a DiGraph.")
        base = dict(graph.nodes(data=base_score))
        for name, score in base.items():
            if score is None:
                raise InputError(f"Node {name!r} has no {base_score!r}. Give it one from 0 to 1.")
        edges: dict[str, list[Edge]] = {"attack": [], "support": []}
        for source, target, kind in graph.edges(data=relation):
            if kind not in ("attack", "support"):
                raise InputError(
                    f"The {relation!r} of edge {(source, target)!r} is {kind!r}. Use 'attack' or 'support'."
                )
            edges[kind].append((source, target))
        return cls(base, edges["attack"], edges["support"])

    def __len__(self) -> int:
        return len(self._network)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, QBAF):
            return NotImplemented
        same_edges = set(self.attacks) == set(other.attacks) and set(self.supports) == set(other.supports)
        return same_edges and self.base == other.base

    def __repr__(self) -> str:
        return f"<QBAF arguments={len(self)} attacks={len(self.attacks)} supports={len(self.supports)}>"

    def _named(self, values: list[float]) -> dict[str, float]:
        return dict(zip(self._network.names, values, strict=True))

    def _edges(self, links: Links) -> list[Edge]:
        names = self._network.names
        return [(names[source], names[target]) for target, sources in enumerate(links) for source in sources]

    def _find(self, name: str) -> int:
        if name not in self._number:
            raise InputError(f"No argument {name!r} in this framework. Every argument needs a base score.")
        return self._number[name]

    def _links(self, edges: Iterable[Sequence[str]]) -> Links:
        """Each argument's sources. A relation is a set, so an edge listed twice counts once."""
        number = self._number
        links: Links = [[] for _ in number]
        for edge in edges:
            try:
                source, target = () if isinstance(edge, str) else edge
                links[number[target]].append(number[source])
            except KeyError as unknown:
                self._find(*unknown.args)
            except (TypeError, ValueError):
                raise InputError(f"An edge is a pair of names, (from, to), not {edge!r}.") from None
        for sources in links:
            if len(sources) > 1:
                sources[:] = dict.fromkeys(sources)
        return links

    def _refuse_double_edges(self) -> None:
        network = self._network
        for name, attackers, supporters in zip(
            network.names, network.attackers, network.supporters, strict=True
        ):
            if attackers and supporters and (both := set(attackers).intersection(supporters)):
                raise InputError(
                    f"{network.names[min(both)]!r} both attacks and supports {name!r}. Keep one."
                )


def _score(name: str, score: float) -> float:
    is_number = type(score) is float or (isinstance(score, Real) and not isinstance(score, bool))
    if not (is_number and 0 <= score <= 1):
        raise InputError(f"The base score of {name!r} is {score!r}. It must be a float from 0 to 1.")
    return float(score)


def _formula(semantics: str) -> Formula:
    _check_choice("semantics", semantics, list(SEMANTICS))
    return SEMANTICS[semantics]


def _check_choice(what: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        raise InputError(f"No {what} is called {given!r}. Choose from {', '.join(choices)}.")
