"""What a person can do on the page, apart from how it is sent and shown. Everything here blocks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

from argllm_graph.ledger import Ledger
from argllm_graph.objections import Reading, interpret
from argllm_graph.state import PROGRESS, Candidate
from argllm_graph.verification import Edit, Verification, needs_model, rehearse
from argllm_graph.verifier import Verifier
from argllm_graph.web.forms import Claim


@dataclass
class Desk:
    ledger: Ledger
    verifier: Verifier
    author: str | None
    _loading: Lock = field(default_factory=Lock)

    def verify(
        self, form: Claim, say: Callable[[str], object], show: Callable[[list[Candidate]], object]
    ) -> Verification:
        show([])
        say(PROGRESS["retrieve"])
        sources = form.sources()
        say("Loading the model")
        v = self._loaded().verify(
            form.claim, form.context, sources, on_event=lambda e: (say(e["message"]), show(e["arguments"]))
        )
        return self.ledger.save(v)

    def seen(self, id: str, revision: int | None) -> Verification:
        v = self.ledger.get(id)
        return v if revision is None else v.at(revision)

    def contest(self, seen: Verification, edits: list[Edit]) -> tuple[Verification, Verification]:
        """Make edits on the revision that the person saw, then store them after any made meanwhile.

        So an undo takes back the edit that they meant, and never a newer one from another tab.
        """
        verifier = self.verifier
        if any(map(needs_model, edits)):
            rehearse(seen, edits)
            verifier = self._loaded()
        made = verifier.contest(seen, edits, actor="person", author=self.author).edits[seen.revision :]
        return self.ledger.update(seen.id, lambda latest: latest.rebase(made), repeatable=True)

    def read(self, words: str, seen: Verification) -> Reading:
        return interpret(words, seen, lambda: self._loaded().resources.model)

    def _loaded(self) -> Verifier:
        """Looking and rescoring need no model, so it loads on first use: once, however many tabs ask."""
        with self._loading:
            self.verifier.resources.load()
        return self.verifier
