"""Two ways to get next-token logits for many rows of tokens: packed, which is fast, and plain."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AttentionInterface, DynamicCache

from argllm_graph.models.local import kernels
from argllm_graph.models.local.slots import Row, Slots, distinct_tokens


class Sizes(NamedTuple):
    """The most rows and tokens in a pass, and the tokens that stay cached."""

    rows: int
    tokens: int
    cached: int
    free: int
    """A pass over this few tokens waits for memory, so checking a guess at the next ones costs nothing."""


CPU = Sizes(rows=36, tokens=252, cached=6144, free=6)


def sizes_for(device: torch.device) -> Sizes:
    """An accelerator's passes grow with the memory that the weights left free."""
    if device.type in ("cpu", "mps"):  # Apple's shares its memory with everything else.
        return CPU
    times = min(8, 1 + torch.accelerator.get_memory_info(device)[0] // (4 * 2**30))
    return Sizes(CPU.rows * times, CPU.tokens * times, CPU.cached * (1 + times // 2), free=64)


class SlotCache(DynamicCache):
    """Keys and values by slot. A pass writes to the slots `writing` and attends to the slots `reading`."""

    def __init__(self, capacity: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.capacity, self.dtype = capacity, dtype
        self.writing = torch.empty(0)
        self.reading: Tensor | None = None
        self._stores: dict[int, Tensor] = {}

    def update(
        self, key_states: Tensor, value_states: Tensor, layer_idx: int, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """Shapes: keys and values [1, heads, tokens, width]; a store [heads, slots, 2, width]."""
        entries = torch.stack([key_states[0], value_states[0]], 2).to(self.dtype)
        if layer_idx not in self._stores:
            self._stores[layer_idx] = entries.new_empty(len(entries), self.capacity, *entries.shape[2:])
        store = self._stores[layer_idx]
        # Both indexes are on this device already, unless the layers are spread over several.
        store[:, self.writing.to(store.device)] = entries
        if self.reading is None:  # `attend_in_place` finds its own way about the store.
            return store, store
        read = store[None, :, self.reading.to(store.device)]
        return read[..., 0, :], read[..., 1, :]


def attend_in_place(
    _: nn.Module, query: Tensor, store: Tensor, *__: Any, scaling: float, paths: Row, places: Row, **___: Any
) -> tuple[Tensor, None]:
    """Attention that adds in each row's own order.

    Behind a mask, the order of the sum depends on the batch and moves the last bit. The next layer's
    rounding to int8 magnifies that until a claim gets other words in a batch than alone.
    """
    queries = np.multiply(query.numpy()[0].swapaxes(0, 1), scaling, order="C")
    attend = kernels.attention(query.shape[3], query.shape[1] // len(store))
    return torch.from_numpy(attend(queries, store.view(torch.int16).numpy(), paths, places)[None]), None


IN_PLACE = "argllm_in_place"
AttentionInterface.register(IN_PLACE, attend_in_place)


class PackedEngine:
    """Runs all rows as one sequence in which each token sees only its own row.

    Tokens that rows share, with each other or with earlier calls, are read once: worked examples,
    a context, the claim, and whatever has been decoded so far.
    """

    def __init__(self, model: Any, sizes: Sizes) -> None:
        self._model, self.sizes = model, sizes
        self._device, self._dtype = model.device, model.dtype
        self._in_place = model.config._attn_implementation == IN_PLACE
        self._forget(sizes.cached)

    def _forget(self, capacity: int) -> None:
        self._slots = Slots(capacity)
        self._cache = SlotCache(capacity, torch.bfloat16 if self._in_place else self._dtype)

    @torch.inference_mode()
    def logits(self, rows: Sequence[Row], last: Sequence[int]) -> Tensor:
        """The logits [sum(last), vocabulary] that follow the `last` so many tokens of each row in turn."""
        capacity = self._slots.capacity
        if sum(map(len, rows)) > capacity and (needed := distinct_tokens(rows)) > capacity:
            self._forget(needed + 1024)
        try:
            paths, tokens = np.zeros((2, len(rows), max(map(len, rows))), np.int64)
            todo = []
            for r, (row, n, (path, known)) in enumerate(
                zip(rows, last, self._slots.place(rows), strict=True)
            ):
                paths[r, : len(row)], tokens[r, : len(row)] = path, row
                todo += [(r, at, at >= len(row) - n) for at in range(min(known, len(row) - n), len(row))]
            passes = np.array_split(np.array(todo), -(-len(todo) // self.sizes.tokens))
            return torch.cat([self._forward(tokens, paths, places) for places in passes])
        except BaseException:
            self._forget(self.sizes.cached)  # Some slots are now taken that were never written.
            raise

    def _forward(self, tokens: Row, paths: Row, places: Row) -> Tensor:
        """One pass over `places`: each is a row, a position in it, and whether its logits are wanted."""
        rows, positions, wanted = places.T
        # All that the layers need goes to the device in one copy.
        inputs = np.stack([tokens[rows, positions], positions, paths[rows, positions]])
        ids, position_ids, self._cache.writing = torch.from_numpy(inputs).to(self._device)
        kept = torch.from_numpy(np.flatnonzero(wanted)).to(self._device)
        mask, more = (
            (None, {"paths": paths, "places": places}) if self._in_place else (self._mask(paths, places), {})
        )
        output = self._model(ids[None], mask, position_ids[None], self._cache, logits_to_keep=kept, **more)
        logits: Tensor = output.logits[0]
        return logits

    def _mask(self, paths: Row, places: Row) -> Tensor:
        """Which slots each token sees, of those that the cache is told to read."""
        visible = np.zeros((len(places), self._slots.capacity), bool)
        for seen, (row, position, _) in zip(visible, places, strict=True):
            seen[paths[row, : position + 1]] = True
        reading = np.flatnonzero(visible.any(0))
        self._cache.reading = torch.from_numpy(reading).to(self._device)
        hidden = torch.from_numpy(~visible[:, reading]).to(self._device)
        return (hidden.to(self._dtype) * torch.finfo(self._dtype).min)[None, None]


class PlainEngine:
    """Runs one row at a time, as the architecture's own code expects."""

    sizes = CPU._replace(rows=16, free=0)

    def __init__(self, model: Any) -> None:
        self._model = model
        self._caches: dict[bytes, Any] = {}

    @torch.inference_mode()
    def logits(self, rows: Sequence[Row], last: Sequence[int]) -> Tensor:
        earlier, self._caches = self._caches, {}
        found = []
        for row, n in zip(rows, last, strict=True):
            cache = earlier.pop(row[:-n].tobytes(), None)
            tokens = torch.from_numpy(row if cache is None else row[-n:]).to(self._model.device)
            output = self._model(tokens[None], cache=cache, use_cache=True, logits_to_keep=n)
            self._caches[row.tobytes()] = getattr(output, "cache", None)
            found.append(output.logits[0, -n:])
        return torch.cat(found)


Engine = PackedEngine | PlainEngine


def engine_for(model: Any, *, int8: bool) -> Engine:
    """The packed engine if it gives this model's own answers, else the plain one."""
    plain, usual, config = PlainEngine(model), model.config._attn_implementation, model.config
    # A window on attention would pass the short trial below and go wrong on long prompts.
    if getattr(config, "sliding_window", None) or getattr(config, "attention_chunk_size", None):
        return plain
    # Tests cover these architectures, and int8's rounding on the trial's nonsense could pass for a misfit.
    tested = config.model_type in ("llama", "smollm3")
    rows = [np.array([31, 32, 33, 34, 35, 36]), np.array([31, 32, 41, 42])]
    expected = None if tested else plain.logits(rows[1:], [1])[0].float()
    if int8:
        model.set_attn_implementation(IN_PLACE)
    packed = PackedEngine(model, sizes_for(model.device))
    with suppress(Exception):  # Architectures refuse a packed sequence in many different ways.
        if expected is None or (packed.logits(rows, [1, 1])[1] - expected).std() < 0.1 * expected.std():
            return packed
    if int8:
        model.set_attn_implementation(usual)
    return plain
