"""The record of a verification, its edits and its explanation. Nothing here calls a model."""

from argllm_graph.verification.arguments import CLAIM, Argument, Draft, Dropped, Node, Source, next_id
from argllm_graph.verification.change import Change, Moved, compare
from argllm_graph.verification.edits import (
    Add,
    Edit,
    Edits,
    Expand,
    Remove,
    Reword,
    SetRelation,
    SetScore,
    StoredEdit,
    Undo,
    Written,
    needs_model,
    parse_edits,
)
from argllm_graph.verification.explanation import Explanation, Influence
from argllm_graph.verification.fields import (
    MAX_ARGUMENT,
    MAX_ARGUMENTS,
    MAX_CLAIM,
    MAX_CONTEXT,
    Actor,
    Origin,
    Relation,
    Verdict,
    clean_argument,
    clean_claim,
    clean_context,
    new_id,
)
from argllm_graph.verification.flips import Flip
from argllm_graph.verification.record import Verification
from argllm_graph.verification.settings import Settings, Usage
from argllm_graph.verification.verdict import verdict_of

__all__ = [
    "CLAIM",
    "MAX_ARGUMENT",
    "MAX_ARGUMENTS",
    "MAX_CLAIM",
    "MAX_CONTEXT",
    "Actor",
    "Add",
    "Argument",
    "Change",
    "Draft",
    "Dropped",
    "Edit",
    "Edits",
    "Expand",
    "Explanation",
    "Flip",
    "Influence",
    "Moved",
    "Node",
    "Origin",
    "Relation",
    "Remove",
    "Reword",
    "SetRelation",
    "SetScore",
    "Settings",
    "Source",
    "StoredEdit",
    "Undo",
    "Usage",
    "Verdict",
    "Verification",
    "Written",
    "clean_argument",
    "clean_claim",
    "clean_context",
    "compare",
    "needs_model",
    "new_id",
    "next_id",
    "parse_edits",
    "verdict_of",
]
