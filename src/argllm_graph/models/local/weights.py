"""Load weights onto the best device, in the best number format for it."""

import platform
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BitsAndBytesConfig,
)

from argllm_graph.errors import InputError
from argllm_graph.models.local import int8, kernels
from argllm_graph.models.local.decoding import TORCH_THREAD
from argllm_graph.models.local.entailment import Entailment
from argllm_graph.models.local.hub import opened
from argllm_graph.models.local.model import LocalModel
from argllm_graph.models.profiles import profile_of


def _accelerator() -> torch.device | None:
    return torch.accelerator.current_accelerator(check_available=True)


def _native_dtype() -> torch.dtype:
    """An x86 processor that emulates bfloat16 is several times faster in float32, at twice the memory."""
    emulates = platform.machine().lower() in ("x86_64", "amd64") and not torch.cpu._is_avx512_bf16_supported()
    return torch.float32 if emulates and not _accelerator() else torch.bfloat16


def _in_int8(kind: Any, folder: str) -> Any:
    TORCH_THREAD.submit(int8.follow_torch_threads)
    return int8.quantized(partial(kind.from_pretrained, folder, dtype="auto"), Path(folder))


def load_weights(name: str, quantization: str) -> LocalModel:
    """Only a model on which int8 was measured gets it without asking."""
    if quantization == "auto":
        quantization = profile_of(name).quantization if kernels.AVAILABLE and not _accelerator() else "none"
    if quantization == "int8" and not kernels.AVAILABLE:
        raise InputError(
            'The quantization "int8" needs an x86 processor with AVX2. Use "none", "8bit" or "4bit".'
        )
    return _load(name, quantization)


@lru_cache(maxsize=3)
def _load(name: str, quantization: str) -> LocalModel:
    options: dict[str, Any] = {"dtype": _native_dtype(), "device_map": "auto" if _accelerator() else "cpu"}
    if quantization == "4bit":
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=options["dtype"]
        )
    elif quantization == "8bit":
        options["quantization_config"] = BitsAndBytesConfig(load_in_8bit=True)
    with opened(name) as folder:
        if quantization == "int8":
            weights = _in_int8(AutoModelForCausalLM, folder)
        else:
            weights = AutoModelForCausalLM.from_pretrained(folder, **options)
        tokenizer = AutoTokenizer.from_pretrained(folder)
    return LocalModel(name, weights, tokenizer, quantization)


def borrow_weights(pipeline: Any) -> LocalModel:
    """Use the weights of a caller's `ChatHuggingFace` as they are."""
    weights = pipeline.model
    bits = [size for size in ("4bit", "8bit") if getattr(weights, f"is_loaded_in_{size}", False)]
    return LocalModel(f"huggingface:{weights.name_or_path}", weights, pipeline.tokenizer, (*bits, "none")[0])


@lru_cache(maxsize=2)
def load_entailment(name: str, *, quantized: bool) -> Entailment:
    kind = AutoModelForSequenceClassification
    with opened(name) as folder:
        if quantized:
            weights = _in_int8(kind, folder)
        else:
            weights = kind.from_pretrained(folder, dtype=torch.float32).to(_accelerator() or "cpu")
        return Entailment(name, weights, AutoTokenizer.from_pretrained(folder))
