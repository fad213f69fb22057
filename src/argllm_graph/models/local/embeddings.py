"""A small sentence-transformers model, which finds a passage that says the same in other words."""

import sys
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

from argllm_graph.errors import needs_extra

TOKENS = 256
EMBEDDED_UNASKED = 2_000
"""The most passages that are embedded by default: about a minute on a processor."""
REMEMBERED = 20_000

_known: dict[tuple[str, str], Any] = {}
"""Recent vectors, so that a folder that is given anew with each claim is embedded once in a process."""


@dataclass(frozen=True)
class LocalEmbeddings:
    """The mean of a text's token vectors. The model loads on first use."""

    name: str
    limited: bool = False

    @property
    def most_passages(self) -> int:
        return EMBEDDED_UNASKED if self.limited else sys.maxsize

    def embed_query(self, text: str) -> Any:
        return self.embed_documents([text])[0]

    def embed_documents(self, texts: list[str]) -> list[Any]:
        with needs_extra("local", "Searching evidence by meaning"):
            from argllm_graph.models.local.decoding import TORCH_THREAD
        return TORCH_THREAD.submit(self._embed, texts).result()

    def _embed(self, texts: list[str]) -> list[Any]:
        import torch

        tokenizer, weights = _load(self.name)
        if len(_known) > REMEMBERED:
            _known.clear()
        new = [text for text in texts if (self.name, text) not in _known]
        tokens = {text: tokenizer(text, truncation=True, max_length=TOKENS)["input_ids"] for text in new}
        # Texts of one length share a pass, so no time goes on padding.
        for _, group in groupby(sorted(tokens, key=lambda t: len(tokens[t])), lambda t: len(tokens[t])):
            batch = list(group)
            with torch.inference_mode():
                states = weights(torch.tensor([tokens[text] for text in batch], device=weights.device))[0]
            _known.update(zip(((self.name, t) for t in batch), states.mean(1).cpu().numpy(), strict=True))
        return [_known[self.name, text] for text in texts]


@cache
def _load(name: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    from argllm_graph.models.local.hub import opened

    with opened(name) as folder:
        weights = AutoModel.from_pretrained(folder, dtype=torch.float32)
        device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return AutoTokenizer.from_pretrained(folder), weights.to(device)
