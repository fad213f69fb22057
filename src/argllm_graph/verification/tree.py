"""The arguments of one revision as a tree: how it is checked, searched, changed and evaluated."""

import re
from collections.abc import Collection, Iterable, Reversible, Sequence
from functools import lru_cache

from argllm_graph.errors import InputError
from argllm_graph.qbaf import QBAF, Semantics
from argllm_graph.verification.arguments import (
    CLAIM,
    OUR_LABEL,
    Argument,
    Node,
    with_strength,
    without_strength,
)
from argllm_graph.verification.edits import (
    StoredEdit,
)
from argllm_graph.verification.fields import MAX_ARGUMENTS
from argllm_graph.verification.words import listed, who


class UnknownArgumentError(InputError, KeyError):
    """An id names no argument of this verification."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


def to_qbaf(nodes: Sequence[Node]) -> QBAF:
    return QBAF(
        base={node.id: node.base_score for node in nodes},
        attacks=[(node.id, node.parent) for node in nodes if node.parent and node.relation == "attack"],
        supports=[(node.id, node.parent) for node in nodes if node.parent and node.relation == "support"],
    )


def find(label: str, labels: Collection[str], verification_id: str, edits: Reversible[StoredEdit]) -> str:
    """The one of `labels` that is meant, in any letter case. `edits` tell where a missing one went."""
    if label in labels:
        return label
    wanted = str(label).strip().upper()
    for candidate in labels:
        if candidate.upper() == wanted:
            return candidate
    present = listed(list(labels), most=20)
    for edit in reversed(edits):
        if gone := next((node.id for node in edit.before if node.id.upper() == wanted), None):
            raise UnknownArgumentError(
                f"{gone} was removed by {who(edit.actor, edit.author)}. That leaves {present}."
            )
    raise UnknownArgumentError(f'No argument "{label!s:.80}" in {verification_id[:4]}. It has {present}.')


def check_size(arguments: int) -> None:
    if arguments > MAX_ARGUMENTS:
        raise InputError(f"A verification holds at most {MAX_ARGUMENTS:,} arguments, not {arguments:,}.")


@lru_cache(maxsize=2 * MAX_ARGUMENTS)
def _reading_order(label: str) -> tuple[bool, str, str]:
    """S1, S2, ..., S10, then A1. It depends on the label alone, so an undo restores the order as well."""
    last = label.rpartition(".")[2]
    return last.startswith("A"), re.sub(r"\d+", lambda digits: digits[0].zfill(8), last), label


class Tree:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.id: node for node in nodes}
        self.children: dict[str, set[str]] = {label: set() for label in self.nodes}
        for node in self.nodes.values():
            if node.parent is not None:
                self.children[node.parent].add(node.id)

    def subtree(self, top: str = CLAIM) -> list[Node]:
        """`top` and all below it, in reading order: each argument is followed by those about it."""
        found, waiting = [], [top]
        while waiting:
            label = waiting.pop()
            found.append(self.nodes[label])
            if children := self.children[label]:
                waiting += sorted(children, key=_reading_order, reverse=True)
        return found

    def evaluated(self, semantics: Semantics) -> list[Argument]:
        nodes = self.subtree()
        strengths = to_qbaf(nodes).strengths(semantics)
        return [with_strength(node, strengths[node.id]) for node in nodes]

    def swap(self, old: Sequence[Node], new: Sequence[Node]) -> None:
        """Put `new` in place of `old`. Both list parents first. Every edit, and its inverse, is one swap."""
        kept = {node.id for node in old} & {node.id for node in new}
        for node in reversed(old):
            _require(node.id in self.nodes and without_strength(self.nodes[node.id]) == node, node)
            if node.id not in kept:
                _require(not self.children[node.id] and node.parent is not None, node)
                del self.nodes[node.id], self.children[node.id]
                self.children[node.parent or CLAIM].remove(node.id)
        for node in new:
            _require((node.parent is None) == (node.relation is None), node)
            if node.id in kept:
                _require(node.parent == self.nodes[node.id].parent, node)
            else:
                _require(node.id not in self.nodes and node.parent in self.nodes, node)
                self.children[node.id] = set()
                self.children[node.parent or CLAIM].add(node.id)
            self.nodes[node.id] = node
        check_size(len(self.nodes))


def _require(consistent: bool, node: Node) -> None:
    if not consistent:
        raise InputError(
            f"The record's edits do not match its argument {node.id}. "
            'To load it as a new tree, leave out its "id" and "edits".'
        )


def plant(claim: str, nodes: Sequence[Node]) -> Tree:
    """Check that `nodes` form one tree. Its root is called C, and is a neutral claim if they have none."""
    labels: dict[str, str] = {}
    for node in nodes:
        if node.id.upper() in labels:
            raise InputError(f'Two arguments have the id "{node.id}". Give each its own.')
        labels[node.id.upper()] = node.id
    roots = [node for node in nodes if node.parent is None and node.relation is None]
    root = next((node for node in roots if node.id.upper() == CLAIM), roots[0] if roots else None)
    if CLAIM in labels and (root is None or root.id != labels[CLAIM]):
        raise InputError('C is the claim: its "parent" and "relation" must be null.')
    if root is not None and _is_a_loose_argument(root, claim, nodes):
        raise _unattached(root)
    if root is None:
        root = Node(id=CLAIM, text=claim, base_score=0.5, origin="neutral")
    labels[root.id.upper()] = labels[CLAIM] = CLAIM

    placed = [root if root.id == CLAIM else root.model_copy(update={"id": CLAIM})]
    placed += [_attached(node, labels) for node in nodes if node is not root]
    check_size(len(placed))
    tree = Tree(placed)
    if circle := tree.nodes.keys() - {node.id for node in tree.subtree()}:
        raise InputError(f"The parents of {listed(sorted(circle))} go in a circle. They must lead to C.")
    return tree


def _is_a_loose_argument(root: Node, claim: str, nodes: Sequence[Node]) -> bool:
    """Taken for the claim, it would lend the claim its score, whichever side it was meant for."""
    if root.id.upper() == CLAIM or root.text.casefold().rstrip(".") == claim.casefold().rstrip("."):
        return False
    is_argued = any((node.parent or "").upper() == root.id.upper() for node in nodes)
    return not is_argued or OUR_LABEL.fullmatch(root.id) is not None


def _unattached(node: Node) -> InputError:
    return InputError(f'Argument {node.id} needs a "parent", and a "relation" of "support" or "attack".')


def _attached(node: Node, labels: dict[str, str]) -> Node:
    if node.parent is None or node.relation is None:
        raise _unattached(node)
    parent = labels.get(node.parent.upper())
    if parent is None:
        raise InputError(f'The parent of {node.id} is "{node.parent}", but no argument has that id.')
    return node if parent == node.parent else node.model_copy(update={"parent": parent})
