"""The questions that can be asked, under their ICCMA names, and the ways to answer them."""

from typing import Literal, TypeAlias, get_args

from argllm_graph.errors import InputError

Task: TypeAlias = Literal["DC-PR", "DS-PR", "DC-ST", "DS-ST", "DC-CO", "DS-CO", "DC-GR", "DS-GR"]
Method: TypeAlias = Literal["auto", "gcn", "exact"]

TASKS: tuple[Task, ...] = get_args(Task)
METHODS: tuple[Method, ...] = get_args(Method)
DEFAULT_TASK: Task = "DC-PR"
AUTO_BUDGET = 5.0

GROUNDED_TASKS = ("DC-GR", "DS-GR", "DS-CO")
"""The grounded extension is the least complete one, so it also answers DS-CO."""


def parse_task(name: object) -> Task:
    """
    >>> parse_task("ds-pr")
    'DS-PR'
    """
    for task in TASKS:
        if task == str(name).strip().upper():
            return task
    raise InputError(f'No task "{name}". Choose one of {", ".join(TASKS)}.')


def meaning(task: Task) -> str:
    """
    >>> meaning("DS-ST")
    'in every stable extension'
    """
    if task.endswith("GR"):
        return "in the grounded extension"
    semantics = {"PR": "preferred", "ST": "stable", "CO": "complete"}[task[3:]]
    return f"in {'some' if task.startswith('DC') else 'every'} {semantics} extension"
