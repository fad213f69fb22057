"""What a calling model is told about each tool, and what it may send. All of it is text and numbers."""

from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from argllm_graph.errors import InputError, first_problem
from argllm_graph.evidence import text_evidence
from argllm_graph.verification import Edit, Relation, parse_edits
from argllm_graph.verification.edits import Op


def _texts(evidence: object) -> list[str] | None:
    """Models fill a list that they do not need with nothing, so an empty one means that none was given."""
    return [passage.quote for passage in text_evidence(evidence)] or None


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
    evidence: Annotated[list[str] | None, BeforeValidator(_texts)] = Field(
        None,
        description="Passages to judge the claim by, copied word for word. Never a file name or a URL, "
        "and never your own words. Leave it out if you have none.",
    )

    def passages(self) -> list[dict[str, str]] | None:
        """Named here, so that an agent's text cannot pass for one of the documents bound to the tool."""
        texts = enumerate(self.evidence or [], start=1)
        return [{"source": f"the agent's passage {number}", "text": text} for number, text in texts] or None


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
