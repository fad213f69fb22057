from dataclasses import replace

import numpy as np
from safetensors.numpy import save_file

from argllm_graph import Verifier
from argllm_graph.models import profiles
from argllm_graph.models.profiles import SMOLLM3, Profile, fingerprint_of, same_model


def folder_with(path, value, *others):
    path.mkdir()
    names = [*others, "model.layers.20.self_attn.v_proj.weight"]
    save_file({name: np.full(2**15, value, np.float32) for name in names}, path / "model.safetensors")
    return f"huggingface:{path}"


def test_weights_keep_their_profile_in_any_folder_and_lose_it_when_they_are_tuned(tmp_path, monkeypatch):
    folder_with(tmp_path / "original", 1)
    known = replace(SMOLLM3, fingerprint=fingerprint_of(tmp_path / "original"))
    monkeypatch.setattr(profiles, "PROFILES", (known,))
    copied, tuned = folder_with(tmp_path / "copy", 1, "lm_head.weight"), folder_with(tmp_path / "tuned", 2)
    assert [Verifier(name).resources.profile for name in (copied, tuned)] == [known, Profile()]
    assert same_model(copied, known.name)
    assert not same_model(tuned, known.name)
