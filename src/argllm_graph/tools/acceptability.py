"""The tools with which an agent asks what can be held: of plain statements, or of arguments and attacks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from argllm_graph.acceptability import Method, accept
from argllm_graph.acceptability.acceptance import AUTO_BUDGET
from argllm_graph.acceptability.decide import allowed_seconds
from argllm_graph.acceptability.schema import AcceptabilityInput, complaint
from argllm_graph.conflicts import reconcile_with
from argllm_graph.errors import ArgLLMError
from argllm_graph.threads import async_twin
from argllm_graph.tools import calls
from argllm_graph.verifier import Verifier, VerifierSettings

if TYPE_CHECKING:
    from argllm_graph.ledger import Ledger
    from argllm_graph.models import ModelLike

ACCEPTABILITY, RECONCILE = "check_acceptability", "reconcile_statements"
LISTED = 100
"""How much of each list the model reads. The structured result holds everything."""
MOST_STATEMENTS = 200


@dataclass(frozen=True)
class Question:
    """A tool as LangChain and MCP share it. `answer` gives a text for the model, and the same as JSON."""

    name: str
    description: str
    takes: type[BaseModel]
    answer: Callable[[Any], tuple[str, dict[str, Any]]]
    complaint: Callable[[ValidationError], str]
    read_only: bool

    def as_tool(self) -> BaseTool:
        def run(**fields: Any) -> tuple[str, dict[str, Any]]:
            try:
                return self.answer(self.takes(**fields))
            except ArgLLMError as error:
                raise ToolException(str(error)) from None

        return StructuredTool(
            name=self.name,
            description=self.description,
            args_schema=self.takes,
            func=run,
            coroutine=async_twin(run),
            response_format="content_and_artifact",
            handle_tool_error=True,
            handle_validation_error=self.complaint,  # type: ignore[arg-type]  # never a pydantic v1 error
        )


def checking_acceptability(method: Method = "auto", budget: float = AUTO_BUDGET) -> Question:
    seconds = allowed_seconds(method, budget)

    def answer(request: AcceptabilityInput) -> tuple[str, dict[str, Any]]:
        framework, witness = request.framework(), method != "gcn"
        result = accept(framework, request.task, method=method, budget=seconds, witness=witness)
        return result.describe(LISTED), result.to_dict()

    description = (
        "Given arguments and which attacks which, work out which can be held (DC tasks) or which must be "
        "held (DS tasks). Both sides of an open dispute can be held, though not together, and neither must "
        "be. A contradiction goes both ways: give it as two attacks. Only the attacks count: this does not "
        "check whether a text is true. Each answer is marked as proved or as an estimate; report an "
        "estimate as one."
    )
    return Question(ACCEPTABILITY, description, AcceptabilityInput, answer, complaint, read_only=True)


def acceptability_tool(*, method: Method = "auto", budget: float = AUTO_BUDGET) -> BaseTool:
    """A LangChain tool for Dung acceptability. The method and the seconds are not the model's to choose.

    >>> print(acceptability_tool().invoke({"arguments": ["a", "b"], "attacks": [["a", "b"]]}))
    DC-PR (accepted means in some preferred extension): 1 proved accepted, 1 proved rejected.
    "Can be held" is not "must be held": rivals may both be accepted. DS-PR asks what must be held.
      a: accepted (proved); can be held
      b: rejected (proved); cannot answer a
    Sets that can be held together (there may be others):
      {a}
    """
    return checking_acceptability(method, budget).as_tool()


class StatementInput(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid")

    text: str = Field(description="One statement that makes sense alone, without pronouns.")
    source: str | None = Field(None, description="Who or what says it.")
    date: str | None = Field(None, description="When it was said.")


class ReconcileInput(BaseModel):
    """Statements that may contradict each other."""

    model_config = ConfigDict(extra="forbid")

    statements: list[
        Annotated[StatementInput, BeforeValidator(lambda s: {"text": s} if isinstance(s, str) else s)]
    ] = Field(max_length=MOST_STATEMENTS)
    evidence: Annotated[list[str] | None, BeforeValidator(calls.texts)] = Field(
        None,
        description="Passages to settle the conflicts by, copied word for word. Never the statements "
        "themselves, a file name or your own words. Leave it out if you have none.",
    )
    conflicts: list[list[int]] | None = Field(
        None,
        description="Leave it out, unless the user corrects an earlier result. Then give every conflict that "
        "should stand, as pairs of indexes from 0, and none is looked for.",
    )
    no_conflicts: bool = Field(False, description="True only if the user says that no conflict should stand.")


def reconciling(verifier: Verifier) -> Question:
    def answer(request: ReconcileInput) -> tuple[str, dict[str, Any]]:
        statements, passages = request.model_dump()["statements"], calls.named(request.evidence)
        # Models fill a list that they do not need with nothing, which must not read as "no conflicts".
        conflicts = request.conflicts or ([] if request.no_conflicts else None)
        r = reconcile_with(verifier, statements, evidence=passages, conflicts=conflicts)
        return str(r), r.to_dict()

    description = (
        "Find which of several statements cannot both be true. The result says what is undisputed, what the "
        "evidence defeats, and the positions that can be held in each open dispute. Use it for accounts or "
        "sources that may disagree. Without evidence it does not check whether a statement is true."
    )
    return Question(RECONCILE, description, ReconcileInput, answer, calls.complaint, read_only=False)


def reconcile_tool(
    model: "ModelLike" = None, *, ledger: "Ledger | None" = None, **settings: Unpack[VerifierSettings]
) -> BaseTool:
    """A LangChain tool that finds the conflicts among statements, and says what can be held together."""
    return reconciling(Verifier(model, ledger=ledger, **settings)).as_tool()
