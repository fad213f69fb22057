"""A framework as JSON: what the tool takes, and what `argllm accept` reads from a file."""

from collections.abc import Hashable
from typing import Annotated, Any

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from argllm_graph.acceptability.acceptance import DEFAULT_TASK, Task, parse_task
from argllm_graph.acceptability.framework import Framework
from argllm_graph.errors import InputError, first_problem


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, extra="forbid")


class Argument(_Part):
    name: str = Field(min_length=1, description="A short unique name, such as A.")
    text: str | None = Field(None, description="What the argument says.")

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str | int) else value


class Attack(_Part):
    attacker: str = Field(description="The name of the attacking argument.")
    target: str = Field(description="The name of the attacked argument.")

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and len(value) == 2:
            return {"attacker": value[0], "target": value[1]}
        return value


class AcceptabilityInput(BaseModel):
    """Arguments, the attacks between them, and the question to answer."""

    # A key such as "semantics" or "supports" would change the answer, so none may pass unread.
    model_config = ConfigDict(extra="forbid")

    arguments: list[Argument] = Field(description="Every argument, attacked or not.")
    attacks: list[Attack] = Field(
        description="Who attacks whom. For two arguments that contradict each other, give both directions."
    )
    task: Annotated[Task, BeforeValidator(parse_task)] = Field(
        DEFAULT_TASK,
        description="DC asks which arguments can be held, DS which must be. "
        "The semantics is PR (preferred), ST (stable), CO (complete) or GR (grounded).",
    )

    def framework(self) -> Framework:
        texts: dict[Hashable, str] = {}
        for argument in self.arguments:
            if argument.text and texts.setdefault(argument.name, argument.text) != argument.text:
                raise InputError(f'Two different arguments are named "{argument.name}". Rename one.')
        attacks = ((attack.attacker, attack.target) for attack in self.attacks)
        return Framework.of((argument.name for argument in self.arguments), attacks, texts)


class FrameworkFile(AcceptabilityInput):
    """The tool's input, or PyArg's export."""

    name: str | None = None
    attacks: list[Attack] = Field(validation_alias=AliasChoices("attacks", "defeats"))


def complaint(error: ValidationError) -> str:
    """The first thing wrong with the JSON, and the shape that it should have."""
    place, problem = first_problem(error)
    if error.errors()[0]["type"] == "extra_forbidden":
        problem = "this key is not known, and could change the answer"
    return (
        f"{place + ': ' if place else ''}{problem}. A framework looks like "
        '{"arguments": [{"name": "a"}, {"name": "b"}], "attacks": [{"attacker": "a", "target": "b"}], '
        '"task": "DS-GR"}'
    )
