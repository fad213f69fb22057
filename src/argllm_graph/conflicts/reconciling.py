"""The front door: find the conflicts, verify the statements if there is evidence, and put both together."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise, product
from math import comb
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from argllm_graph.conflicts.finding import Search
from argllm_graph.conflicts.reconciliation import Checked, Reconciliation, Statement
from argllm_graph.errors import InputError
from argllm_graph.evidence import Evidence, EvidenceLike
from argllm_graph.threads import async_twin, check_cancelled, side_by_side
from argllm_graph.verification import Verification, words
from argllm_graph.verification.fields import clean_context

# A saved result is edited and shown without loading LangChain.
if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

    from argllm_graph.ledger import Ledger
    from argllm_graph.models import ModelLike
    from argllm_graph.verifier import Verifier, VerifierSettings

MAX_STATEMENTS = 1_000
_LIST_MARK = re.compile(r"(?:[-*+•]|[(\[]?(?P<number>\d{1,4})[.)\]])\s+")

Statements: TypeAlias = Iterable[str | Mapping[str, Any] | Statement]


def reconcile(
    statements: Statements,
    model: "ModelLike" = None,
    *,
    context: str | None = None,
    conflicts: Iterable[Sequence[int]] | None = None,
    ledger: "Ledger | None" = None,
    config: "RunnableConfig | None" = None,
    **settings: Unpack["VerifierSettings"],
) -> Reconciliation:
    """Find which statements cannot both be true, and say what can be held together.

    A statement is a text, or a mapping with `text` and perhaps `source` and `date`. With `evidence=` each is
    verified, and a `ledger` stores the verifications. `conflicts` gives the pairs, and none is looked for.
    """
    from argllm_graph.verifier import Verifier

    verifier = Verifier(model, ledger=ledger, **settings)
    return reconcile_with(verifier, statements, context, conflicts=conflicts, config=config)


areconcile = async_twin(reconcile)


def reconcile_with(
    verifier: "Verifier",
    statements: Statements,
    context: str | None = None,
    evidence: EvidenceLike | None = None,
    *,
    conflicts: Iterable[Sequence[int]] | None = None,
    config: "RunnableConfig | None" = None,
    on_progress: Callable[[str], object] = lambda line: None,
) -> Reconciliation:
    """`reconcile` on a verifier that is kept. `evidence` joins any that is bound."""
    from argllm_graph.tracing import traced

    given, context = unreconciled(statements, conflicts), clean_context(context)
    # On one line, a statement cannot pose as another part of a prompt.
    texts = [" ".join(statement.text.split()) for statement in given.statements]
    places = defaultdict(list)
    for index, text in enumerate(texts):
        places[text].append(index)
    distinct, indexes = [*places], [*places.values()]

    def work() -> Reconciliation:
        # Evidence that cannot be read is refused before any judgement is paid for.
        verified = _verify(verifier, distinct, context, evidence, on_progress)
        search = Search(distinct, verifier.resources, context, on_progress)
        notes = [note for v in verified.values() for note in (*words.planted(v), *words.unread(v.settings))]
        if conflicts is None:
            search.run()
            if len(search.judged) < (pairs := comb(len(distinct), 2)):
                compared = f"Of {pairs:,} pairs, the {len(search.judged):,} most alike were compared."
                notes.append(f"{compared} A conflict between others would be missed.")
            if search.unsettled:
                left = words.counted(search.unsettled, "pair")
                notes.append(f"That leaves {left} within disputes, so a position may join rivals.")
        found = (sorted(pair) for a, b in search.conflicts for pair in product(indexes[a], indexes[b]))
        check_cancelled()
        if verifier.ledger is not None and verified:
            verifier.ledger.save_many([*verified.values()])
        return Reconciliation(
            statements=given.statements,
            found=(*given.conflicts, *sorted((a, b) for a, b in found)),
            checked=tuple(Checked.of(verified[text]) for text in texts if verified),
            notes=tuple(dict.fromkeys(notes)),
            usage=sum((v.usage for v in verified.values()), search.usage),
        )

    return traced("reconcile", work, {"statements": texts}, config)


def unreconciled(statements: Statements, conflicts: Iterable[Sequence[int]] | None = None) -> Reconciliation:
    """The input, checked."""
    if isinstance(statements, str | bytes | Mapping | set) or not isinstance(statements, Iterable):
        raise InputError(f"The statements are a list, not a {type(statements).__name__}.")
    if not (listed := [*statements]):
        raise InputError("There are no statements. Give two or more.")
    if len(listed) > MAX_STATEMENTS:
        raise InputError(f"There are {len(listed):,} statements. Give {MAX_STATEMENTS:,} or fewer.")
    r = Reconciliation.load({"statements": listed, "found": [] if conflicts is None else conflicts})
    return Reconciliation(statements=_without_list_marks(r.statements), found=r.found)


def _without_list_marks(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
    """Models take "1." and "2." for two subjects. A list has one bullet throughout, or counts from 1."""
    marks = [mark for statement in statements if (mark := _LIST_MARK.match(statement.text))]
    numbers = [int(mark["number"] or 0) for mark in marks]
    counts = all(b in (1, a + 1) for a, b in pairwise([0, *numbers]))
    is_bulleted = not any(numbers) and len({mark[0][0] for mark in marks}) == 1
    if len(marks) < max(2, len(statements)) or not (counts or is_bulleted):
        return statements
    return tuple(
        s.model_copy(update={"text": s.text[m.end() :]}) for s, m in zip(statements, marks, strict=True)
    )


def _verify(
    verifier: "Verifier",
    texts: list[str],
    context: str | None,
    evidence: EvidenceLike | None,
    on_progress: Callable[[str], object],
) -> dict[str, Verification]:
    """Without evidence nothing is verified: a model's own belief is no ground to defeat a witness."""
    if evidence is None and verifier.resources.evidence is None:
        return {}
    verifier.resources.load()
    indexed = None if evidence is None else Evidence(evidence)
    jobs = [partial(verifier.verify, text, context, indexed, store=False) for text in texts]
    made = side_by_side(jobs, lambda done: on_progress(f"Verified {done:,} of {len(texts):,} statements"))
    return dict(zip(texts, made, strict=True))
