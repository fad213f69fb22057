"""The verify, explain and contest calls, for LangChain and MCP alike: what a model sends and is told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Protocol

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from argllm_graph.errors import InputError, NotFoundError, first_problem
from argllm_graph.evidence import text_evidence
from argllm_graph.render import to_text
from argllm_graph.verification import (
    Change,
    Edit,
    Explanation,
    Relation,
    Verification,
    compare,
    parse_edits,
    words,
)
from argllm_graph.verification.edits import Op
from argllm_graph.verifier import Verifier

LISTED = 20


def texts(evidence: object) -> list[str] | None:
    """Models fill a list that they do not need with nothing, so an empty one means that none was given."""
    return [passage.quote for passage in text_evidence(evidence)] or None


def named(evidence: list[str] | None) -> list[dict[str, str]] | None:
    """Passages are named here, so that an agent's text cannot pass for a document bound to the tool."""
    numbered = enumerate(evidence or [], start=1)
    return [{"source": f"the agent's passage {number}", "text": text} for number, text in numbered] or None


def _checked(edits: object) -> list[dict[str, Any]]:
    if isinstance(edits, list):
        edits = [_without_blanks(edit) for edit in edits]
    if parsed := parse_edits(edits):
        return [edit.to_dict() for edit in parsed]
    raise InputError('Give at least one edit, such as {"op": "set_score", "target": "A1", "score": 0.3}.')


def _without_blanks(edit: object) -> object:
    given = edit.model_dump() if isinstance(edit, EditCall) else edit
    if not isinstance(given, dict):
        return given
    return {name: value for name, value in given.items() if value != ""}


class Call(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: ClassVar[str]
    description: ClassVar[str]
    failure: ClassVar[str]
    """How an error begins, so that it cannot be read as a result."""


class Verify(Call):
    name = "verify_claim"
    failure = "The claim was not checked."
    description = (
        "Check one factual claim. It is argued for and against, and a verdict is computed from the "
        "arguments: true, false or undecided. Undecided is not a confirmation. Call it once for each claim."
    )

    claim: str = Field(description="One statement that makes sense alone, without pronouns. Not a question.")
    context: str | None = Field(None, description="Background that the user gave, to be taken as true.")
    evidence: Annotated[list[str] | None, BeforeValidator(texts)] = Field(
        None,
        description="Passages to judge the claim by, copied word for word. Never a file name or a URL, "
        "and never your own words. Leave it out if you have none.",
    )

    def to_input(self) -> dict[str, Any]:
        return {"claim": self.claim, "context": self.context, "evidence": named(self.evidence)}


class Explain(Call):
    name = "explain_verification"
    failure = "There is nothing to show."
    description = (
        "Show an earlier verification as it stands now: its arguments, which of them mattered most, and what "
        "would change the verdict. Without an id it shows the newest and lists the others, even those that "
        "are no longer in the conversation."
    )

    id: str | None = Field(None, description="The verification's id, or the start of it.")


class EditCall(BaseModel):
    # One flat shape, because several providers refuse a union in a tool's schema.
    op: Op = Field(
        description="set_score takes target and score. add takes parent, relation, text and perhaps score. "
        "remove takes target. reword takes target and text. set_relation takes target and relation. "
        "expand takes target, and has more arguments written about it. undo takes back the latest edit."
    )
    target: str | None = Field(None, description="An argument's id, such as A1 or A1.S1. The claim is C.")
    parent: str | None = Field(None, description="What a new argument is about. Left out: the claim.")
    relation: Relation | None = None
    text: str | None = None
    score: float | None = Field(None, description="A base score from 0 to 1.")
    reason: str | None = Field(None, description="Why, such as what the user said. It is stored.")


class Contest(Call):
    name = "contest_verification"
    failure = "Nothing was changed."
    description = (
        "Edit the arguments of an earlier verification, and get the verdict that follows. Use it when the "
        "user objects or new facts appear. Each edit is recorded as an agent's: tell the user what you did."
    )

    edits: Annotated[list[EditCall], BeforeValidator(_checked)] = Field(
        description="Made in order, all or none."
    )
    id: str | None = Field(
        None, description="The verification's id, or the start of it. Leave it out if you no longer have it."
    )
    dry_run: bool | None = Field(None, description="True to ask what would happen, and change nothing.")

    def parsed(self) -> list[Edit]:
        return parse_edits([edit.model_dump() for edit in self.edits])


def complaint(error: ValidationError) -> str:
    """The first thing wrong with a call, in one line."""
    place, cause = first_problem(error)
    return f'Bad "{place}": {cause}.'


class Heading(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def claim(self) -> str: ...
    @property
    def verdict(self) -> str: ...


class Records(Protocol):
    """Where earlier verifications are: a `Ledger` or a `Conversation`."""

    def get(self, id: str) -> Verification: ...
    def update(
        self, id: str, change: Callable[[Verification], Verification]
    ) -> tuple[Verification, Verification]: ...
    def list(self, limit: int) -> Sequence[Heading]: ...


@dataclass(frozen=True)
class Result:
    text: str
    verification: Verification
    explanation: Explanation | None = None
    change: Change | None = None


def verified(v: Verification) -> Result:
    lines = [_shown(v)]
    if v.decision == "rejected":
        lines.append(
            "A person reviewed this and rejected it. Do not rely on its verdict, and do not verify it again."
        )
    elif v.decision and v.edits:
        lines.append("A person reviewed this, changed it and approved it. Do not verify it again.")
    elif v.decision:
        lines.append("A person reviewed this and approved it unchanged.")
    return Result("\n".join(lines), v)


def explain(call: Explain, records: Records) -> Result:
    known = [] if call.id else _newest(records)
    v = records.get(call.id or known[0].id)
    explanation = v.explain()
    lines = [_shown(v), explanation.what_mattered(), *map(str, explanation.flips)]
    if known[1:]:
        lines += ["Other verifications, the newest first:", index(known[1:])]
    return Result("\n".join(lines), v, explanation=explanation)


def contest(call: Contest, records: Records, verifier: Verifier, author: str | None) -> Result:
    known = [] if call.id else _newest(records)
    if known[1:]:
        # Nearly every verification has an A1, so a guess would quietly edit the wrong one.
        raise InputError(f"There are several verifications. Call again with the id of one:\n{index(known)}")
    id = call.id or known[0].id

    def edited(v: Verification) -> Verification:
        return verifier.contest(v, call.parsed(), actor="agent", author=author, store=False)

    if call.dry_run:
        v = records.get(id)
        change = compare(v, edited(v))
        supposed = "; ".join(map(words.request, call.parsed()))
        text = f"Nothing was changed: verification {v.id} is still {words.headline(v)}.\nIf you {supposed}:"
        return Result("\n".join([text, *_effects(change)]), v, change=change)
    before, after = records.update(id, edited)
    change = compare(before, after)
    owning_up = "An agent made this change, not a person and not the verifier. Tell the user so."
    return Result("\n".join([_shown(after), *_effects(change), owning_up]), after, change=change)


def index(known: Sequence[Heading]) -> str:
    lines = [f"- {v.id} ({v.verdict}): {words.one_line(v.claim, 120)}" for v in known[:LISTED]]
    return "\n".join(lines + ["- and older ones"] * (len(known) > LISTED))


def _newest(records: Records) -> Sequence[Heading]:
    if known := records.list(LISTED + 2):
        return known
    raise NotFoundError("Nothing has been verified yet. Call verify_claim first.")


def _shown(v: Verification) -> str:
    """A context can decide the verdict, so it is never out of sight."""
    return to_text(v) + (f"\nTaken as true: {words.one_line(v.context, 300)}" if v.context else "")


def _effects(change: Change) -> list[str]:
    return [change.summary, *change.why, *map(str, change.flips)]
