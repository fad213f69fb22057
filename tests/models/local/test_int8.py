"""The kernels and the cache of converted weights, on tiny random models."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from argllm_graph.models.local import int8, kernels
from argllm_graph.models.local.engines import PackedEngine, PlainEngine, engine_for

pytestmark = pytest.mark.skipif(not kernels.AVAILABLE, reason="needs an x86 processor with AVX2")
ROWS = [np.arange(3, 40), np.array([3, 4, 5, 9, 9]), np.array([7])]


def save(folder, architecture="smollm3", seed=0):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 256, "intermediate_size": 192, "num_hidden_layers": 4, "vocab_size": 64}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 64}
    tokens = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(architecture, **sizes, **heads, **tokens)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return partial(AutoModelForCausalLM.from_pretrained, folder)


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setattr(int8, "user_cache_path", lambda _: tmp_path / "cache" / "ours")
    return tmp_path / "cache" / "ours"


def logits(load, folder):
    return engine_for(int8.quantized(load, folder), int8=True).logits(ROWS, [1, 1, 1])


@pytest.mark.parametrize("architecture", ["smollm3", "llama", "qwen3"])
def test_int8_is_near_the_plain_model_and_the_same_to_the_bit_in_any_batch(tmp_path, architecture):
    load = save(tmp_path / "model", architecture)
    together, expected = logits(load, tmp_path / "model"), PlainEngine(load()).logits(ROWS, [1, 1, 1])
    assert (together - expected).std() < 0.05 * expected.std()
    engine = engine_for(int8.quantized(load, tmp_path / "model"), int8=True)
    assert isinstance(engine, PackedEngine)
    for end in range(1, len(ROWS[0]) + 1):
        token_by_token = engine.logits([ROWS[0][:end]], [1])
    assert torch.equal(token_by_token[0], together[0])


def test_weights_are_converted_once_and_again_when_they_or_the_cache_change(tmp_path, cache):
    folder = tmp_path / "model"
    first = logits(load := save(folder), folder)
    (file,) = cache.iterdir()
    written = file.stat().st_mtime_ns
    assert torch.equal(logits(load, folder), first)
    assert file.stat().st_mtime_ns == written
    os.truncate(file, 1000)
    assert torch.equal(logits(load, folder), first)
    assert not torch.equal(logits(save(folder, seed=1), folder), first)
    assert len(list(cache.iterdir())) == 1


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, cache):
    load = save(tmp_path / "model")
    cache.parent.write_text("a file in the folder's way")
    without = logits(load, tmp_path / "model")
    cache.parent.unlink()
    assert torch.equal(without, logits(load, tmp_path / "model"))


EXACT = """
import numpy as np
from argllm_graph.models.local import kernels
assert kernels.LANES == 8
w, x = (np.random.default_rng(0).choice([-127, 127, 5], (n, 128)).astype(np.int8) for n in (64, 8))
packed = w.reshape(4, 16, 32, 4).swapaxes(1, 2).ravel()
ones = np.ones(64, np.float32)
got = kernels.multiply(x, ones[:7], np.zeros(7, np.int32), packed, ones, 0 * ones)
assert (got == x[:7].astype(int) @ w.T).all()
"""


def test_products_are_exact_on_a_processor_with_avx2_alone():
    older = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    subprocess.run([sys.executable, "-c", EXACT], env=os.environ | older, check=True)
