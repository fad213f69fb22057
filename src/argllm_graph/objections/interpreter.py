"""Read an objection."""

from collections.abc import Callable

from argllm_graph.models import Model
from argllm_graph.objections.reading import Reading
from argllm_graph.verification import Verification, parse_edits


def interpret(words: str, v: Verification, model: Callable[[], Model]) -> Reading:
    """The edits that `words` ask for, or a question. `model` is called only if the words need one."""
    if words.lstrip().startswith(("{", "[")):
        return Reading(parse_edits(words))
    return Reading(question='What should change? Give an edit, such as {"op": "remove", "target": "A1"}.')
