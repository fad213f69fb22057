import copy

import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from argllm_graph.models.local.entailment import LABELS, Entailment
from argllm_graph.models.local.hub import folder_of
from tests.conftest import SMALL_MODEL


def test_batched_pairs_read_as_the_stock_model_reads_each_alone():
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(folder_of(SMALL_MODEL))
    config = AutoConfig.for_model(
        "deberta-v2",
        **{"hidden_size": 32, "pooler_hidden_size": 32, "intermediate_size": 32, "initializer_range": 0.3},
        **{"num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": len(tokenizer)},
        **{"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]},
        **{"position_buckets": 16, "max_relative_positions": 32, "position_biased_input": False},
        id2label=dict(enumerate(LABELS)),
        label2id={label: i for i, label in enumerate(LABELS)},
    )
    stock = AutoModelForSequenceClassification.from_config(config).eval()
    pairs = [("Bats see. " * n + "So" * (n % 3), "Bats are blind.") for n in (1, 2, 3, 1, 20)]
    found = Entailment("tiny", copy.deepcopy(stock), tokenizer).read(pairs)
    for pair, shares in zip(pairs, found, strict=True):
        expected = stock(**tokenizer(*pair, return_tensors="pt")).logits[0].softmax(-1).tolist()
        assert shares == pytest.approx(expected, abs=1e-5)
