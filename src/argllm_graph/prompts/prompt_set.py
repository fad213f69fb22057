"""The prompts of a verification, and how a caller replaces some."""

import hashlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import TypeAdapter

from argllm_graph.errors import InputError
from argllm_graph.prompts import arguing, evidence, paper, scoring
from argllm_graph.prompts.template import Template

FIRST_FINGERPRINT = "ac68be0c1574"
"""That of the default prompts of release 0.1.0."""


@dataclass(frozen=True)
class Prompts:
    """A replacement is a `Template` or just its question, with the same gaps as the prompt it replaces."""

    support: Template = arguing.SUPPORT
    attack: Template = arguing.ATTACK
    recall: Template = arguing.RECALL
    truth: Template = scoring.TRUTH
    plain_truth: Template = scoring.PLAIN_TRUTH
    confidence: Template = scoring.CONFIDENCE
    side: Template = scoring.SIDE
    passage: Template = evidence.PASSAGE
    passage_confidence: Template = evidence.PASSAGE_CONFIDENCE
    second_opinion: Template = evidence.SECOND_OPINION
    instruction: Template = evidence.INSTRUCTION
    paper_support: Template = paper.SUPPORT
    paper_attack: Template = paper.ATTACK
    paper_claim_confidence: Template = paper.CLAIM_CONFIDENCE
    paper_argument_confidence: Template = paper.ARGUMENT_CONFIDENCE
    # The baselines shape no verification, so they stay out of the fingerprint.
    direct: Template = field(default=paper.DIRECT, repr=False)
    reasoning: Template = field(default=paper.REASONING, repr=False)
    conclusion: Template = field(default=paper.CONCLUSION, repr=False)

    def __post_init__(self) -> None:
        for slot in fields(self):
            object.__setattr__(self, slot.name, _checked(slot.name, getattr(self, slot.name), slot.default))

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:12]


PromptsLike: TypeAlias = Prompts | Mapping[str, Any] | Path | None


def _checked(name: str, given: Any, default: Any) -> Template:
    if given is default:
        return given  # type: ignore[no-any-return]
    try:
        template = TypeAdapter(Template).validate_python(
            {"question": given} if isinstance(given, str) else given
        )
        gaps = template.gaps
    except ValueError:
        raise InputError(
            f'The prompt "{name}" must be a text or have a "question". Write a literal brace as {{{{ or }}}}.'
        ) from None
    parts = [part.name for part in fields(Template)]
    if isinstance(given, Mapping) and (unknown := [part for part in given if part not in parts]):
        raise InputError(f'The prompt "{name}" takes no {unknown[0]!r:.40}. It takes {", ".join(parts)}.')
    allowed = default.gaps | {"context"}
    if "statement" not in gaps or not gaps <= allowed:
        listed = ", ".join(f"{{{gap}}}" for gap in sorted(allowed))
        raise InputError(f'The prompt "{name}" needs the gap {{statement}}, and may have only {listed}.')
    return template


_DEFAULT = Prompts()


def load_prompts(prompts: PromptsLike) -> Prompts:
    """Prompts from a mapping of the ones to replace, or from a TOML file that holds such a mapping."""
    if prompts is None or isinstance(prompts, Prompts):
        return prompts or _DEFAULT
    if isinstance(prompts, Path):
        try:
            prompts = tomllib.loads(prompts.read_text("utf-8-sig"))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(f"Cannot read prompts from {prompts}: {error}") from None
    names = [slot.name for slot in fields(Prompts)]
    if not isinstance(prompts, Mapping) or not set(prompts) <= set(names):
        raise InputError(f"Prompts are a mapping or a Path to a TOML file, with some of: {', '.join(names)}.")
    return Prompts(**prompts)
