"""A small entailment model, which reads which side a text takes far better than a small language model."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from argllm_graph.models.local.decoding import TORCH_THREAD

LABELS = ("entailment", "contradiction", "neutral")


class RememberedPositions(nn.Module):
    """DeBERTa projects the same 512 position embeddings on every pass, which costs more than a short text."""

    def __init__(self, projection: nn.Module, positions: Tensor) -> None:
        super().__init__()
        self.projection, self.positions = projection, positions
        self.projected: Tensor = projection(positions)

    def forward(self, x: Tensor) -> Tensor:
        return self.projected if torch.equal(x, self.positions) else self.projection(x)


class Entailment:
    def __init__(self, name: str, weights: Any, tokenizer: Any) -> None:
        self.name, self._weights, self._tokenizer = name, weights, tokenizer
        self._order = [weights.config.label2id[label] for label in LABELS]
        encoder = weights.deberta.encoder
        with torch.inference_mode():
            positions = encoder.get_rel_embedding()[None]
            for attention in (layer.attention.self for layer in encoder.layer):
                attention.query_proj = RememberedPositions(attention.query_proj, positions)
                attention.key_proj = RememberedPositions(attention.key_proj, positions)

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, ...]]:
        """For each text and statement, how likely the text implies it, contradicts it, or does neither."""
        return list(TORCH_THREAD.map(self._read_pair, pairs))

    @torch.inference_mode()
    def _read_pair(self, pair: tuple[str, str]) -> tuple[float, ...]:
        # One pair a pass: padding would waste time and let a neighbour move the result.
        tokens = self._tokenizer(*pair, return_tensors="pt", split_special_tokens=True, verbose=False)
        logits = self._weights(**tokens.to(self._weights.device)).logits[0, self._order]
        return tuple(logits.double().softmax(-1).tolist())
