"""The front door: the grounded labelling first, then proofs, then estimates for what is left."""

import asyncio
import math
import time
from collections.abc import Hashable, Iterable
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from argllm_graph.acceptability.acceptance import Acceptance
from argllm_graph.acceptability.answers import Findings
from argllm_graph.acceptability.formats import read_framework
from argllm_graph.acceptability.framework import Framework
from argllm_graph.acceptability.parts import prove_in_parts
from argllm_graph.acceptability.sat import Budget
from argllm_graph.acceptability.tasks import AUTO_BUDGET, DEFAULT_TASK, METHODS, Method, parse_task
from argllm_graph.acceptability.witnesses import witnesses
from argllm_graph.errors import InputError, MissingExtraError

if TYPE_CHECKING:
    import networkx as nx

Source: TypeAlias = "nx.DiGraph | Framework | Path"


def accept(
    framework: Source,
    task: str | None = None,
    *,
    method: Method = "auto",
    budget: float | None = None,
    arguments: Iterable[Hashable] | None = None,
    witness: bool = False,
    weights: Path | None = None,
) -> Acceptance:
    """Say which arguments are accepted. An edge of the digraph runs from attacker to target.

    `task` is DC (credulous) or DS (sceptical) with PR, ST, CO or GR; DC-PR if left out. `budget` is the
    seconds allowed for proofs: 5 for `auto` and no limit for `exact` if left out. `arguments` narrows the
    question, `witness` asks for extensions that show the answers, and `weights` replaces the shipped network.

    >>> import networkx as nx
    >>> print(accept(nx.DiGraph([("a", "b"), ("b", "a"), ("a", "c"), ("b", "c"), ("c", "d")]), "DS-PR"))
    DS-PR (accepted means in every preferred extension): 1 proved accepted, 3 proved rejected.
      a: rejected (proved); cannot always answer b
      b: rejected (proved); cannot always answer a
      c: rejected (proved); cannot always answer a, b
      d: accepted (proved)
    """
    seconds = allowed_seconds(method, budget)
    if witness and method == "gcn":
        raise InputError('A witness takes a search, which "gcn" does not make. Use "auto" or "exact".')
    framework = _framework(framework)
    limit = Budget(deadline=time.monotonic() + seconds)
    if isinstance(arguments, str):
        arguments = [arguments]
    asked = ~framework.graph.mask()
    if arguments is not None:
        asked = framework.graph.mask([framework.number(name) for name in arguments])

    findings = Findings(framework, parse_task(task or framework.task or DEFAULT_TASK), asked)
    proofs, in_core, sceptical = findings.proofs, asked[findings.undecided], findings.sceptical
    if method != "gcn" and (findings.open().any() or (witness and proofs.stable)):
        prove_in_parts(proofs, in_core, limit, sceptical=sceptical)
    if findings.open().any():
        proofs.conclude()
    if witness:
        findings.extensions = witnesses(proofs, in_core, limit, sceptical=sceptical)
    if findings.open().any():
        _estimate(findings, method, weights)
    return findings.acceptance(witness)


async def aaccept(
    framework: Source,
    task: str | None = None,
    *,
    method: Method = "auto",
    budget: float | None = None,
    arguments: Iterable[Hashable] | None = None,
    witness: bool = False,
    weights: Path | None = None,
) -> Acceptance:
    """`accept` in a thread. Cancelling it does not stop the search, which runs until its budget is spent."""
    return await asyncio.to_thread(
        accept,
        framework,
        task,
        method=method,
        budget=budget,
        arguments=arguments,
        witness=witness,
        weights=weights,
    )


def allowed_seconds(method: str, budget: float | None) -> float:
    """The time that `method` may spend on proofs."""
    if method not in METHODS:
        raise InputError(f'No method "{method}". Choose one of {", ".join(METHODS)}.')
    if budget is None:
        return AUTO_BUDGET if method == "auto" else math.inf
    if not isinstance(budget, Real) or not budget >= 0:
        raise InputError(f"The budget is {budget!r}. Give a number of seconds, 0 or more.")
    return budget


def _framework(source: Source) -> Framework:
    if isinstance(source, Framework):
        return source
    if isinstance(source, Path):
        return read_framework(source)
    if hasattr(source, "is_directed"):
        return Framework.from_networkx(source)
    raise InputError(
        f"Cannot take a {type(source).__name__} as a framework. "
        "Pass a networkx.DiGraph, a Framework, or a pathlib.Path to read a file."
    )


def _estimate(findings: Findings, method: Method, weights: Path | None) -> None:
    if method == "exact":
        findings.notes.append("The budget ran out before every answer was proved. A larger one may do.")
        return
    try:
        from argllm_graph.acceptability.estimate import estimate
    except MissingExtraError as error:
        if method == "gcn":
            raise
        findings.notes.append(f"The budget ran out, and the network cannot estimate the rest. {error}")
    else:
        findings.estimates = estimate(findings, weights)
