"""Two ways to get next-token logits for many rows of tokens: packed, which is fast, and plain."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from argllm_graph.models.local.token_tree import TokenTree, distinct_tokens

CACHED_TOKENS = 4096
TOKENS_A_PASS = 256


class SlotCache(DynamicCache):
    """Keys and values by slot. A pass writes to the slots `writing` and attends to the slots `reading`."""

    def __init__(self, capacity: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.capacity, self.dtype = capacity, dtype
        self.writing = self.reading = torch.empty(0)
        self._stores: dict[int, Tensor] = {}

    def update(
        self, key_states: Tensor, value_states: Tensor, layer_idx: int, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """Shapes: keys and values [1, heads, tokens, width]; a store [slots, 2, heads, width]."""
        entries = torch.cat([key_states, value_states]).permute(2, 0, 1, 3).to(self.dtype)
        if layer_idx not in self._stores:
            self._stores[layer_idx] = entries.new_empty(self.capacity, *entries.shape[1:])
        store = self._stores[layer_idx]
        store[self.writing.to(store.device)] = entries
        read = store.index_select(0, self.reading.to(store.device)).permute(1, 2, 0, 3)
        return read[:1], read[1:]


class PackedEngine:
    """Runs all rows as one sequence in which each token sees only its own row.

    Tokens that rows share, with each other or with earlier calls, are read once: worked examples,
    a context, the claim, and whatever has been decoded so far.
    """

    checks_drafts = True

    def __init__(self, model: Any, cache_dtype: torch.dtype) -> None:
        self._model, self._cache_dtype = model, cache_dtype
        self._forget(CACHED_TOKENS)

    def _forget(self, capacity: int) -> None:
        self._tree, self._cache = TokenTree(capacity), SlotCache(capacity, self._cache_dtype)

    @torch.inference_mode()
    def logits(self, rows: Sequence[list[int]], last: Sequence[int]) -> list[Tensor]:
        """For each row, the logits [n, vocabulary] that follow each of its `last` n tokens."""
        if (needed := distinct_tokens(rows)) > self._tree.capacity:
            self._forget(needed + 1024)
        try:
            paths, new = self._tree.place(rows)
            wanted = [path[-n:] for path, n in zip(paths, last, strict=True)]
            found = self._compute(rows, paths, new, {slot for slots in wanted for slot in slots})
        except BaseException:
            self._forget(CACHED_TOKENS)  # The tree now names slots that were never written.
            raise
        return [torch.stack([found[slot] for slot in slots]) for slots in wanted]

    def _compute(
        self, rows: Sequence[list[int]], paths: list[list[int]], new: set[int], wanted: set[int]
    ) -> dict[int, Tensor]:
        todo = new | wanted
        places: dict[int, tuple[int, int]] = {}
        for r in sorted(range(len(rows)), key=rows.__getitem__):  # Neighbours then share the most.
            for position, slot in enumerate(paths[r]):
                if slot in todo:
                    places.setdefault(slot, (r, position))
        slots = list(places)
        found: dict[int, Tensor] = {}
        for start in range(0, len(slots), TOKENS_A_PASS):
            part = slots[start : start + TOKENS_A_PASS]
            kept = [i for i, slot in enumerate(part) if slot in wanted]
            logits = self._forward(rows, paths, [places[slot] for slot in part], kept or [0])
            found.update(zip([part[i] for i in kept], logits, strict=False))
        return found

    def _forward(
        self,
        rows: Sequence[list[int]],
        paths: list[list[int]],
        places: list[tuple[int, int]],
        kept: list[int],
    ) -> Tensor:
        """One pass over the tokens at `places`, each a row and a position in it."""
        seen = {r: torch.tensor(paths[r][: position + 1]) for r, position in dict(places).items()}
        visible = torch.zeros(len(places), self._tree.capacity, dtype=torch.bool)
        for i, (r, position) in enumerate(places):
            visible[i, seen[r][: position + 1]] = True
        self._cache.reading = visible.any(0).nonzero().flatten()
        self._cache.writing = torch.tensor([paths[r][position] for r, position in places])
        dtype, device = self._model.dtype, self._model.device
        mask = torch.where(visible[:, self._cache.reading], 0.0, torch.finfo(dtype).min).to(device, dtype)
        output = self._model(
            torch.tensor([[rows[r][position] for r, position in places]], device=device),
            mask[None, None],
            torch.tensor([[position for _, position in places]], device=device),
            self._cache,
            logits_to_keep=torch.tensor(kept, device=device),
        )
        logits: Tensor = output.logits[0].float().cpu()
        return logits


class PlainEngine:
    """Runs one row at a time, as the architecture's own code expects."""

    checks_drafts = False

    def __init__(self, model: Any) -> None:
        self._model = model
        self._caches: dict[tuple[int, ...], Any] = {}

    @torch.inference_mode()
    def logits(self, rows: Sequence[list[int]], last: Sequence[int]) -> list[Tensor]:
        earlier, self._caches = self._caches, {}
        found = []
        for row, n in zip(rows, last, strict=True):
            cache = earlier.pop(tuple(row[:-n]), None)
            tokens = torch.tensor([row if cache is None else row[-n:]], device=self._model.device)
            output = self._model(tokens, cache=cache, use_cache=True, logits_to_keep=n)
            self._caches[tuple(row)] = getattr(output, "cache", None)
            found.append(output.logits[0, -n:].float().cpu())
        return found


Engine = PackedEngine | PlainEngine


def engine_for(model: Any, cache_dtype: torch.dtype) -> Engine:
    """The packed engine if it gives this model's own answers, else the plain one."""
    plain, packed = PlainEngine(model), PackedEngine(model, cache_dtype)
    # The tests cover this architecture, and int8's rounding on the trial's nonsense could pass for a misfit.
    if model.config.model_type in ("llama", "smollm3"):
        return packed
    # A window on attention would pass the short trial below and go wrong on long prompts.
    if getattr(model.config, "sliding_window", None) or getattr(model.config, "attention_chunk_size", None):
        return plain
    rows = [[31, 32, 33, 34, 35, 36], [31, 32, 41, 42]]
    try:
        got = packed.logits(rows, [1, 1])[1]
    except Exception:  # Architectures refuse a packed sequence in many different ways.
        return plain
    expected = plain.logits(rows[1:], [1])[0]
    error = (got - expected).std() / expected.std()
    return packed if error < 0.1 else plain
