"""Eight-bit linear layers, whose weights are converted once and then mapped from the user's cache."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numba
import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor, nn

from argllm_graph.models.local import kernels
from argllm_graph.models.local.kernels import BLOCK, PANEL, Array

FORMAT = 1
_OUTPUTS_AT_ONCE = 512


class Int8Linear(nn.Module):
    """y = x Wᵀ + b, computed as (x H)(W H)ᵀ + b with both factors rounded to eight bits.

    A few channels of x are hundreds of times larger than the rest, and rounding would erase the rest.
    The orthogonal Hadamard matrix H spreads them out (QuaRot, Ashkboos et al. 2024). Each token has
    its own scale, so its neighbours in a batch cannot change its result.

    Shapes: x [..., in], W [out, in], y [..., out].
    """

    def __init__(self, linear: nn.Linear, stored: Array) -> None:
        super().__init__()
        size, outputs = linear.weight.numel(), linear.out_features
        bias = torch.zeros(outputs) if linear.bias is None else linear.bias.detach().float()
        self.arrays = stored[:size], stored[size:].view(np.float32), bias.numpy()

    def forward(self, x: Tensor) -> Tensor:
        rows = np.ascontiguousarray(x.numpy()).reshape(-1, x.shape[-1])
        y = kernels.multiply(*kernels.rounded(rows), *self.arrays)
        return torch.from_numpy(y.reshape(*x.shape[:-1], y.shape[1]))


def follow_torch_threads() -> None:
    """Numba counts threads apart from torch, and for each calling thread."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, kernels.CONFIG.NUMBA_NUM_THREADS))
    torch.set_num_threads(threads)  # They share OpenMP, which Numba resets when it starts.


def quantized(load: Callable[[], Any], folder: Path) -> Any:
    """The model that `load` maps from `folder`, with int8 linear layers and the rest in float32."""
    model, path = load(), _cache_path(folder)
    sizes = {name: (layer.in_features + 4) * layer.out_features for name, layer in _linears(model).items()}
    if not sizes:
        return model.float()
    if path.is_file() and path.stat().st_size == sum(sizes.values()):
        mapped = np.memmap(path, np.int8, "r")
    else:
        mapped = _convert(model, path)
        model = load()  # Converting read all the original weights into memory, and this lets them go.
    parts = np.split(np.asarray(mapped), np.cumsum(list(sizes.values()))[:-1])
    for (name, linear), stored in zip(_linears(model).items(), parts, strict=True):
        model.set_submodule(name, Int8Linear(linear, stored))
    # Few rows of the vocabulary are ever read, so it stays on disk: `float` converts only parameters.
    vocabulary = model.get_input_embeddings()
    rows = vocabulary.weight.detach()
    del vocabulary.weight
    vocabulary.weight = rows
    vocabulary.register_forward_hook(lambda _, __, found: found.float())
    return model.float()


def _linears(model: nn.Module) -> dict[str, nn.Linear]:
    return {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) and not (layer.in_features % BLOCK or layer.out_features % BLOCK)
    }


def _cache_path(folder: Path) -> Path:
    """A folder's name, then the state of its files."""
    files = [
        (f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in sorted(folder.iterdir()) if f.is_file()
    ]
    name, state = (
        hashlib.sha256(repr(x).encode()).hexdigest()[:16] for x in (folder.resolve(), (FORMAT, files))
    )
    return user_cache_path("argllm-graph") / f"{name}-{state}.int8"


def _convert(model: nn.Module, path: Path) -> Any:
    """Only a whole file gets its name. Without a cache to write to, every start converts again."""
    draft = path.with_suffix(f".{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A process that is converting now loses its draft here, and carries on as if it had no cache.
        for stale in path.parent.glob(f"{path.name.partition('-')[0]}-*"):
            stale.unlink(missing_ok=True)
        with draft.open("wb") as file:
            _write(model, file)
            os.fsync(file.fileno())
        return np.memmap(draft.replace(path), np.int8, "r")
    except OSError:
        with tempfile.TemporaryFile() as file:
            _write(model, file)
            return np.memmap(file, np.int8, "r")
    finally:
        if draft.is_file():
            draft.unlink()


def _write(model: nn.Module, file: IO[bytes]) -> None:
    follow_torch_threads()
    for linear in _linears(model).values():
        scales = []
        for part in linear.weight.detach().split(_OUTPUTS_AT_ONCE):
            weights, scale, _ = kernels.rounded(part.float().contiguous().numpy())
            fours = weights[: len(part)].view(np.int32).reshape(len(part) // PANEL, PANEL, -1)
            file.write(fours.swapaxes(1, 2).tobytes())
            scales.append(scale)
        file.write(np.concatenate(scales).tobytes())
    file.flush()
