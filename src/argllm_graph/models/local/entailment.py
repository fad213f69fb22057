"""A small entailment model, which reads which side a text takes far better than a small language model."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from argllm_graph.models.local.decoding import TORCH_THREAD, results
from argllm_graph.models.local.engines import sizes_for
from argllm_graph.threads import check_cancelled
from argllm_graph.tracing import traced

LABELS = ("entailment", "contradiction", "neutral")


class RelativeAttention(nn.Module):
    """DeBERTa's attention (He et al. 2021): softmax((q·k + q·k[i - j] + k·q[i - j]) / √(3 width)) v.

    The stock module projects all 512 relative positions on every pass, and scores each token against all of
    them, which costs more than the rest of a short text. This projects them once, and takes those in reach.

    Shapes: x [pairs, tokens, size]; q, k, v [pairs, heads, tokens, width]; positions [heads, 512, width].
    """

    def __init__(self, stock: Any, positions: Tensor) -> None:
        super().__init__()
        self.stock, self.embedded = stock, positions

    def heads(self, x: Tensor) -> Tensor:
        return torch.unflatten(x, -1, (self.stock.num_attention_heads, -1)).transpose(-2, -3)

    @cached_property
    def positions(self) -> list[Tensor]:
        return [
            self.heads(project(self.embedded)).contiguous()
            for project in (self.stock.query_proj, self.stock.key_proj)
        ]

    def forward(
        self, x: Tensor, mask: Tensor, *_: Any, relative_pos: Tensor, **__: Any
    ) -> tuple[Tensor, None]:
        stock, middle = self.stock, len(self.embedded) // 2
        q, k, v = (self.heads(project(x)) for project in (stock.query_proj, stock.key_proj, stock.value_proj))
        reach = min(x.shape[1], middle)
        q_at, k_at = (projected[:, middle - reach : middle + reach].mT for projected in self.positions)
        index = (relative_pos + reach).clamp(0, 2 * reach - 1).expand(*q.shape[:-1], -1)
        scores = q @ k.mT + (q @ k_at).gather(-1, index) + (k @ q_at).gather(-1, index.mT).mT
        scores = (scores / (3 * q.shape[-1]) ** 0.5).masked_fill_(mask[:, :, :1] == 0, -torch.inf)
        return (scores.softmax(-1) @ v).transpose(1, 2).flatten(2), None


class Entailment:
    def __init__(self, name: str, weights: Any, tokenizer: Any) -> None:
        self.name, self._weights, self._tokenizer = name, weights, tokenizer
        self._order = [weights.config.label2id[label] for label in LABELS]
        self._tokens_a_pass = 2 * sizes_for(weights.device).tokens
        self._lengths = 4 if weights.device.type == "cpu" else 64
        encoder, head = weights.deberta.encoder, weights.classifier
        # A matrix product would add in an order that depends on the number of pairs.
        head.forward = lambda x: (x[:, None] * head.weight).sum(-1) + head.bias
        positions = encoder.get_rel_embedding().detach()
        for layer in encoder.layer:
            layer.attention.self = RelativeAttention(layer.attention.self, positions)

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, ...]]:
        """For each text and statement, how likely the text implies it, contradicts it, or does neither."""
        inputs = {"model": self.name, "pairs": pairs}
        return traced("entailment", partial(self._read, pairs), inputs, None) if pairs else []

    def _read(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, ...]]:
        check_cancelled()
        distinct = list(dict.fromkeys(pairs))
        (encoded,) = results(
            [TORCH_THREAD.submit(self._tokenizer, distinct, split_special_tokens=True, verbose=False)]
        )
        # How far a pair is padded depends on its own length alone, so its neighbours cannot move its result.
        by_length = defaultdict(list)
        for pair, tokens in zip(distinct, encoded["input_ids"], strict=True):
            by_length[len(tokens) + -len(tokens) % self._lengths].append((pair, tokens))
        passes = []
        for length, alike in by_length.items():
            size = max(1, self._tokens_a_pass // length)
            passes += [
                TORCH_THREAD.submit(self._pass, dict(alike[i : i + size]), length)
                for i in range(0, len(alike), size)
            ]
        found = {pair: shares for done in results(passes) for pair, shares in done.items()}
        return [found[pair] for pair in pairs]

    @torch.inference_mode()
    def _pass(
        self, rows: dict[tuple[str, str], list[int]], length: int
    ) -> dict[tuple[str, str], tuple[float, ...]]:
        padded = [[*tokens, *[-1] * (length - len(tokens))] for tokens in rows.values()]
        ids = torch.tensor(padded, device=self._weights.device)
        logits = self._weights(input_ids=ids.clamp(min=0), attention_mask=(ids >= 0).long()).logits.cpu()
        return dict(zip(rows, map(tuple, logits[:, self._order].double().softmax(-1).tolist()), strict=True))
