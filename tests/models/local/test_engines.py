import random

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from argllm_graph.models.local.engines import CPU, PackedEngine, PlainEngine, engine_for


def tiny(architecture, **settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 50}
    config = AutoConfig.for_model(architecture, initializer_range=0.3, **sizes, **settings)
    return AutoModelForCausalLM.from_config(config).eval()


def test_packed_rows_match_plain_ones_through_eviction_and_growth():
    model, rng = tiny("llama", num_key_value_heads=2, intermediate_size=64), random.Random(0)
    packed = PackedEngine(model, CPU._replace(cached=40, tokens=7))
    for longest in [10] * 60 + [30] * 3:
        rows = [np.array(rng.choices([3, 4], k=rng.randint(2, longest))) for _ in range(4)]
        expected = PlainEngine(model).logits(rows, [2] * 4)
        torch.testing.assert_close(packed.logits(rows, [2] * 4), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [("mistral", {"sliding_window": 8, "num_key_value_heads": 2, "intermediate_size": 64}), ("bloom", {})],
)
def test_an_architecture_that_packing_does_not_fit_runs_plainly(architecture, settings):
    model = tiny(architecture, **settings)
    engine, row = engine_for(model, int8=False), np.arange(3, 20)
    assert isinstance(engine, PlainEngine)
    engine.logits([row[:-1]], [1])
    expected = model(torch.tensor(row)[None]).logits[0, -1:]
    torch.testing.assert_close(engine.logits([row], [1]), expected, atol=1e-4, rtol=1e-4)


def test_another_architecture_is_packed_once_it_passes_the_trial():
    model = tiny("qwen3", num_key_value_heads=2, intermediate_size=64)
    assert isinstance(engine_for(model, int8=False), PackedEngine)
