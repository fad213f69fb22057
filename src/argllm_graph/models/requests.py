"""The narrow interface through which every stage asks a model: write a text, or weigh some labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from argllm_graph.verification import Usage

Role = Literal["system", "user", "assistant"]


@dataclass(frozen=True)
class Prompt:
    """Chat messages. Local weights are made to begin their reply with `lead`.

    Other models cannot be, so they get `cue` after the last message instead.
    """

    messages: tuple[tuple[Role, str], ...]
    lead: str = ""
    cue: str = ""


@dataclass(frozen=True)
class Write:
    """Ask for a text. Local weights stop at the first sentence or number, and sample if given a `seed`.

    With `schema`, the JSON schema of an object, a chat model replies with JSON text: by structured output if
    it has that, else because it is asked to, so validate the reply. Local weights ignore the schema.
    """

    prompt: Prompt
    max_tokens: int
    until: Literal["sentence", "number"] | None = None
    seed: int | None = None
    schema: Mapping[str, Any] | None = field(default=None, hash=False)
    avoid: tuple[str, ...] = ()
    """Words that local weights are kept from writing, if they have a token for them."""


@dataclass(frozen=True)
class Choose:
    """Ask which of `labels`, each one word, begins the reply.

    A model that gives no token probabilities is asked `otherwise` instead, if there is one.
    A refusal is an error, unless the caller will look for one and says so with `may_refuse`.
    """

    prompt: Prompt
    labels: tuple[str, ...]
    otherwise: Write | None = None
    may_refuse: bool = False


@dataclass(frozen=True)
class Reply:
    """For `Choose`, `probabilities` of the labels, in order; a label that was merely stated has 1."""

    text: str = ""
    probabilities: tuple[float, ...] = ()
    cut_off: bool = False
    refused: bool = False
    usage: Usage = Usage()  # noqa: RUF009


Request = Write | Choose


@runtime_checkable
class Model(Protocol):
    @property
    def name(self) -> str:
        """`provider:model`."""

    @property
    def details(self) -> dict[str, str]:
        """What else shapes its scores, as fields of a record's settings."""

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """Answer all requests in one round trip. Any number of threads may ask at once."""


def total_usage(replies: Sequence[Reply]) -> Usage:
    return sum((reply.usage for reply in replies), Usage())
