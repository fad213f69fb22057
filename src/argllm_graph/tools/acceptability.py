"""The tool with which an agent asks which of several conflicting arguments can be held."""

from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from argllm_graph.acceptability import Method, accept
from argllm_graph.acceptability.acceptance import AUTO_BUDGET
from argllm_graph.acceptability.decide import allowed_seconds
from argllm_graph.acceptability.schema import AcceptabilityInput, complaint
from argllm_graph.errors import ArgLLMError

__all__ = ["DESCRIPTION", "NAME", "AcceptabilityInput", "acceptability_tool", "check_acceptability"]

NAME = "check_acceptability"
DESCRIPTION = (
    "Work out which of several conflicting arguments or statements can be held, and which can be held "
    "together. Give each a name and say which attacks which. Only the attacks count: this does not check "
    "whether a text is true. Each answer is marked as proved or as an estimate; report an estimate as one."
)
LISTED = 100
"""How much of each list the model reads. The structured result holds everything."""


def check_acceptability(
    request: AcceptabilityInput, *, method: Method = "auto", budget: float = AUTO_BUDGET
) -> tuple[str, dict[str, Any]]:
    """The text for a model, and the same result as plain JSON."""
    result = accept(request.framework(), request.task, method=method, budget=budget, witness=method != "gcn")
    return result.describe(LISTED), result.to_dict()


def acceptability_tool(*, method: Method = "auto", budget: float = AUTO_BUDGET) -> BaseTool:
    """A LangChain tool for Dung acceptability. The method and the seconds are not the model's to choose.

    >>> print(acceptability_tool().invoke({"arguments": ["a", "b"], "attacks": [["a", "b"]]}))
    DC-PR (accepted means in some preferred extension): 1 proved accepted, 1 proved rejected.
      a: accepted (proved)
      b: rejected (proved); cannot answer a
    Sets that can be held together (there may be others):
      {a}
    """
    seconds = allowed_seconds(method, budget)

    def run(**fields: Any) -> tuple[str, dict[str, Any]]:
        try:
            return check_acceptability(AcceptabilityInput(**fields), method=method, budget=seconds)
        except ArgLLMError as error:
            raise ToolException(str(error)) from None

    return StructuredTool(
        name=NAME,
        description=DESCRIPTION,
        args_schema=AcceptabilityInput,
        func=run,
        response_format="content_and_artifact",
        handle_tool_error=True,
        handle_validation_error=complaint,  # type: ignore[arg-type]  # never a pydantic v1 error
    )
