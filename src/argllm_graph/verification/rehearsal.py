"""Try edits out before a model is asked to fill them in."""

from collections.abc import Iterable

from argllm_graph.verification.editor import Editor
from argllm_graph.verification.edits import Edit, Expand, Written
from argllm_graph.verification.record import Verification


def rehearse(v: Verification, edits: Iterable[Edit]) -> None:
    """Raise what the edits would raise, before any time is spent on a model."""
    editor = Editor(v)
    for edit in edits:
        editor.make(edit, "person", None, Written(score=0.5))
        if isinstance(edit, Expand):
            return  # Later edits may name arguments that the model has yet to write.
