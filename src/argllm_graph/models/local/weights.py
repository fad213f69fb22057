"""Load weights onto the best device, in the best number format for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from langchain_huggingface import HuggingFacePipeline
from transformers import AutoModelForSequenceClassification, AutoTokenizer, BitsAndBytesConfig
from transformers.utils import logging

from argllm_graph.errors import InputError
from argllm_graph.models.local import int8
from argllm_graph.models.local.entailment import Entailment
from argllm_graph.models.local.hub import folder_of, reported
from argllm_graph.models.local.model import LocalModel
from argllm_graph.models.profiles import profile_of


def _accelerator() -> torch.device | None:
    return torch.accelerator.current_accelerator(check_available=True)


def _int8_suits() -> bool:
    return _accelerator() is None and int8.available()


def _native_dtype() -> torch.dtype:
    """Bfloat16 is several times slower than float32 on a CPU that has to emulate it."""
    return torch.bfloat16 if _accelerator() or torch.cpu._is_avx512_bf16_supported() else torch.float32


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """The files are on disk by now, so the bar that transformers draws says nothing."""
    drew = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        with reported(name):
            yield
    finally:
        if drew:
            logging.enable_progress_bar()


def load_weights(name: str, quantization: str) -> LocalModel:
    """Only a model on which int8 was measured gets it without asking."""
    if quantization == "auto":
        quantization = profile_of(name).quantization if _int8_suits() else "none"
    if quantization == "int8" and not int8.available():
        raise InputError('The quantization "int8" needs an x86 processor. Use "none", "8bit" or "4bit".')
    return _load(name, quantization)


@lru_cache(maxsize=3)
def _load(name: str, quantization: str) -> LocalModel:
    options: dict[str, Any] = {"dtype": "auto" if quantization == "int8" else _native_dtype()}
    if quantization == "4bit":
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=options["dtype"]
        )
    elif quantization == "8bit":
        options["quantization_config"] = BitsAndBytesConfig(load_in_8bit=True)
    folder = folder_of(name)
    with _loading(name):
        pipeline = HuggingFacePipeline.from_model_id(
            folder,
            task="text-generation",
            device_map="auto" if _accelerator() and quantization != "int8" else "cpu",
            model_kwargs=options,
        ).pipeline
    if quantization == "int8":
        int8.quantize(pipeline.model)
        pipeline.model.set_attn_implementation("argllm_exact")
    return LocalModel(name, pipeline.model, pipeline.tokenizer, quantization)


def borrow_weights(pipeline: Any) -> LocalModel:
    """Use the weights of a caller's `ChatHuggingFace` as they are."""
    weights = pipeline.model
    bits = [size for size in ("4bit", "8bit") if getattr(weights, f"is_loaded_in_{size}", False)]
    return LocalModel(f"huggingface:{weights.name_or_path}", weights, pipeline.tokenizer, (*bits, "none")[0])


@lru_cache(maxsize=2)
def load_entailment(name: str, *, quantized: bool) -> Entailment:
    folder = folder_of(name)
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(folder)
        weights = AutoModelForSequenceClassification.from_pretrained(
            folder, dtype="auto" if quantized else torch.float32
        )
    if quantized:
        int8.quantize(weights)
    elif device := _accelerator():
        weights.to(device)
    return Entailment(name, weights, tokenizer)
