"""Int8 inference on x86 CPUs whose results do not depend on what else is in the batch."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from transformers import AttentionInterface

BLOCK = 64
ROTATION = torch.tensor(hadamard(BLOCK) / BLOCK**0.5, dtype=torch.float32)
# Processors without VNNI add pairs of products in 16 bits, which full-range inputs would overflow.
WEIGHT_STEPS, INPUT_STEPS = 127, 96


def available() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines


def rotate_and_scale(rows: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """Rows as `scale * result`, rotated blockwise and within [-steps, steps]."""
    rotated = (rows.reshape(-1, BLOCK).float() @ ROTATION).view(rows.shape)
    scale = rotated.abs().amax(-1, keepdim=True).clamp_(min=1e-12).div_(steps)
    return rotated.div_(scale), scale


class Int8Linear(nn.Module):
    """y = x Wᵀ + b, computed as (x H)(W H)ᵀ + b with both factors rounded to eight bits.

    A few channels of x are hundreds of times larger than the rest, and rounding would erase the rest.
    The orthogonal Hadamard matrix H spreads them out (QuaRot, Ashkboos et al. 2024). Each token has
    its own scale, so its neighbours in a batch cannot change its result.

    Shapes: x [..., in], W [out, in], y [..., out].
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = torch.empty(linear.weight.shape, dtype=torch.int8)
        scale = torch.empty(len(weight), 1, dtype=torch.float64)
        for start in range(0, len(weight), 64):  # A few rows at a time stay in the processor's cache.
            rows = slice(start, start + 64)
            rotated, scale[rows] = rotate_and_scale(linear.weight.detach()[rows], WEIGHT_STEPS)
            weight[rows] = rotated.round_()
        zeros = torch.zeros(len(weight), dtype=torch.long)
        rounded = torch._make_per_channel_quantized_tensor(weight, scale.flatten(), zeros, 0)
        self.packed = torch.ops.quantized.linear_prepack(rounded, None)
        self.bias = None if linear.bias is None else linear.bias.detach().float().clone()

    def forward(self, x: Tensor) -> Tensor:
        x, scale = rotate_and_scale(x, INPUT_STEPS)
        y: Tensor = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            x, 1.0, INPUT_STEPS, self.packed
        )
        return y.mul_(scale) if self.bias is None else y.mul_(scale).add_(self.bias)


def quantize(model: nn.Module) -> None:
    """Replace the model's linear layers in place, and keep the rest in float32."""

    def replace(name: str) -> None:
        model.set_submodule(name, Int8Linear(model.get_submodule(name)))  # type: ignore[arg-type]

    names = [n for n, m in model.named_modules() if isinstance(m, nn.Linear) and m.in_features % BLOCK == 0]
    # Packing a layer is single-threaded, and is most of the start-up time.
    with (
        warnings.catch_warnings(action="ignore"),
        ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool,
    ):
        list(pool.map(replace, names))
    model.float()


def exact_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None,
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attention summed in float64.

    In float32 the order of the sum, which depends on the batch, moves the last bit. The next layer's
    rounding to int8 magnifies that until a claim gets other words in a batch than alone.

    Shapes: query [1, heads, new, width], key and value [1, heads, all, width], mask [1, 1, new, all].
    """
    attended = nn.functional.scaled_dot_product_attention(
        query.double(),
        key.double(),
        value.double(),
        attn_mask=None if mask is None else mask.double(),
        is_causal=mask is None and query.shape[2] > 1,
        scale=scaling,
        enable_gqa=query.shape[1] != key.shape[1],
    )
    return attended.to(query.dtype).transpose(1, 2), None


AttentionInterface.register("argllm_exact", exact_attention)
