"""Settings bound once, for any number of runs of the graph."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Unpack

from langchain_core.runnables import RunnableConfig

from argllm_graph import graph
from argllm_graph.evidence import Evidence, EvidenceLike
from argllm_graph.models import ModelLike
from argllm_graph.nodes.evidence import with_evidence
from argllm_graph.run import Run, VerifierSettings
from argllm_graph.state import Event, State
from argllm_graph.threads import async_twin
from argllm_graph.tracing import traced
from argllm_graph.verification import Actor, Edits, Verification, parse_edits

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger

__all__ = ["Verifier", "VerifierSettings"]


class Verifier:
    """Any number of threads may share one. With a `ledger`, a call stores its result unless told not to.

    `on_event` hears of each stage as it begins, and of the arguments written and scored by then.
    """

    def __init__(
        self, model: ModelLike = None, *, ledger: "Ledger | None" = None, **settings: Unpack[VerifierSettings]
    ) -> None:
        run = Run.of(model, ledger, settings)
        self.options, self.resources, self.ledger = run.options, run.resources, ledger
        self.precedents = run.precedents

    def verify(
        self,
        claim: str,
        context: str | None = None,
        evidence: EvidenceLike | None = None,
        *,
        config: RunnableConfig | None = None,
        store: bool = True,
        on_event: Callable[[Event], object] | None = None,
    ) -> Verification:
        """`evidence` joins any that is bound."""
        if not (evidence is None or isinstance(evidence, Evidence)):
            evidence = Evidence(evidence)
        given = State(claim=claim, context=context, evidence=evidence)
        return Verification.load(graph.invoke(self.run(store, on_event), given, config)["verification"] or {})

    def contest(
        self,
        verification: Verification,
        edits: Edits,
        *,
        actor: Actor = "person",
        author: str | None = None,
        group: str | None = None,
        config: RunnableConfig | None = None,
        store: bool = True,
        on_event: Callable[[Event], object] | None = None,
    ) -> Verification:
        """Like `Verification.contest`, but the model fills in the scores and arguments that edits lack.

        The edits are made on the revision given, and stored after any that were made meanwhile. A call
        repeated with the same `group` stores nothing twice.
        """
        run = self.run(store, on_event)
        return graph.contested(run, verification, parse_edits(edits), actor, author, group, config)

    def add_evidence(
        self,
        verification: Verification,
        evidence: EvidenceLike,
        *,
        actor: Actor = "person",
        author: str | None = None,
        config: RunnableConfig | None = None,
        store: bool = True,
    ) -> Verification:
        """Add the arguments that further evidence gives. With none, the revision stays as it is."""
        run = self.run(store)
        work = partial(with_evidence, verification, Evidence(evidence), run, actor, author)
        return run.keep(traced("add_evidence", work, {"claim": verification.claim}, config))

    averify = async_twin(verify)
    acontest = async_twin(contest)

    def run(self, store: bool = True, on_event: Callable[[Event], object] | None = None) -> Run:
        return Run(
            self.options,
            self.resources,
            self.ledger,
            precedents=self.precedents,
            store=store,
            on_event=on_event,
        )
