"""ChatOpenAI against a real llama.cpp server."""

import json
import subprocess
from pathlib import Path

import pytest

from argllm_graph import verify
from argllm_graph.errors import ModelError
from argllm_graph.models import Connection, Prompt, Write, load_model
from tests.conftest import SMALL_MODEL
from tests.programs import free_port, require, wait_until_up


def write_gguf(folder, target):
    import gguf
    from safetensors.torch import load_file

    config, words, chat = (
        json.loads((folder / f"{name}.json").read_text())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    vocabulary, special = words["model"]["vocab"], {token["content"] for token in words["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in words["model"]["merges"]])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])
    names, q8 = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"]),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for name, tensor in load_file(folder / "model.safetensors").items():
        weight = tensor.float().numpy()
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the two rotary halves.
            weight = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        name = names.get_name(name, try_suffixes=(".weight",))
        if weight.ndim == 1:
            writer.add_tensor(name, weight)
        else:
            writer.add_tensor(name, gguf.quantize(weight, q8), raw_dtype=q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    program = require("llama-server")
    from argllm_graph.models.local.hub import folder_of

    weights, port = tmp_path_factory.mktemp("llama") / "small.gguf", free_port()
    write_gguf(Path(folder_of(SMALL_MODEL)), weights)
    command = [
        program,
        "-m",
        weights,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--offline",
        "-c",
        "1024",
        "-np",
        "1",
        # Sampled, a model this small now and then writes what it cannot then read.
        "--temp",
        "0",
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until_up(f"http://127.0.0.1:{port}/health", process)
            yield {"model": "openai:small", "base_url": f"http://127.0.0.1:{port}/v1", "timeout": 300}
        finally:
            process.kill()


def test_a_claim_is_argued_and_scored_from_real_log_probabilities(llama):
    v = verify("Paris is the capital of France.", **llama)
    assert v.settings.scoring == "token_probabilities"
    assert len(v.arguments) + len(v.dropped) == 3
    assert v.usage.input_tokens > v.usage.output_tokens > 0
    in_process = verify("Paris is the capital of France.", SMALL_MODEL, depth=0)
    assert v["C"].base_score == pytest.approx(in_process["C"].base_score, abs=0.1)


def test_a_context_too_long_for_the_server_is_an_error(llama):
    with pytest.raises(ModelError, match="context"):
        verify("It rains.", context="It rains a lot. " * 400, depth=0, **llama)


def test_the_server_holds_a_model_to_a_schema(llama):
    colour = {"enum": ["ultramarine", "vermilion"]}
    schema = {"type": "object", "properties": {"colour": colour}, "required": ["colour"]}
    request = Write(Prompt((("user", "Name a fruit."),)), 40, schema=schema | {"additionalProperties": False})
    (reply,) = load_model(llama["model"], Connection(llama["base_url"], timeout=300)).ask([request])
    assert json.loads(reply.text)["colour"] in colour["enum"]
