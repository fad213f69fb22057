"""Every prompt. Those of a verification can be replaced: see `Prompts`."""

from argllm_graph.prompts.prompt_set import Prompts, PromptsLike, load_prompts
from argllm_graph.prompts.template import Template

__all__ = ["Prompts", "PromptsLike", "Template", "load_prompts"]
