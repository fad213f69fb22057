"""The embedded default's speed: `python -m benchmarks.engine CLAIMS [start|python|claims|authors ...]`.

CLAIMS is a labelled file of 40 rows or more. Each part runs in a process of its own, with no warm caches.
"""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

# Prompt tokens and written tokens: two arguments, then three scores.
AUTHORS_CALLS = [(100, 128)] * 2 + [(200, 8)] * 3
STARTS = {
    "importing LangGraph and transformers": "import langgraph.graph\n"
    "from transformers import AutoModelForCausalLM, AutoTokenizer, SmolLM3ForCausalLM",
    "importing and loading the default": "from argllm_graph import Verifier\nVerifier().resources.load()",
    "the same, with the first claim": "from argllm_graph import verify\nverify('Bats are blind.')",
}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def start(_: list[str]) -> dict[str, float]:
    """The better of two, so that the weights are converted and on disk."""
    return {
        name: min(seconds(subprocess.check_call, [sys.executable, "-c", code]) for _ in range(2))
        for name, code in STARTS.items()
    }


def python(texts: list[str]) -> dict[str, float]:
    """What an infinitely fast device would leave: the same claims again, with recorded model outputs."""
    import torch

    from argllm_graph import Verifier

    verifier, recorded = Verifier(), {}
    decoder, entailment = verifier.resources.model._decoder, verifier.resources.entailment
    weights, read = decoder.engine._model, entailment._pass

    def forward(ids, _, positions, *rest, **more):
        key = ids.numpy().tobytes(), positions.numpy().tobytes(), more["paths"].shape
        if key not in recorded:
            recorded[key] = weights(ids, _, positions, *rest, **more).logits.clone()
        return SimpleNamespace(logits=recorded[key])

    def one_pass(rows, length):
        return recorded.get(tuple(rows)) or recorded.setdefault(tuple(rows), read(rows, length))

    decoder.engine._model, entailment._pass = forward, one_pass
    torch.set_num_threads(1)
    for _ in range(2):
        decoder.engine._forget(decoder.engine.sizes.cached)
        verifier.verify(texts[0])
        began = time.process_time()
        for text in texts[1:5]:
            verifier.verify(text)
    return {"all but the forward passes of a claim": (time.process_time() - began) / 4}


def claims(texts: list[str]) -> dict[str, float]:
    from argllm_graph import Verifier, verify_many

    verifier = Verifier()
    verifier.verify("Bats are blind.")
    times = {"one warm claim": statistics.mean(seconds(verifier.verify, text) for text in texts[:8])}
    times["a claim in a batch"] = seconds(lambda: list(verify_many(texts[8:]))) / len(texts[8:])
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.1f} GB")
    return times


def authors(_: list[str]) -> dict[str, float]:
    import torch
    import transformers

    from argllm_graph.models.loading import named
    from argllm_graph.models.local.hub import folder_of

    transformers.logging.set_verbosity_error()
    stock = transformers.pipeline("text-generation", folder_of(named(None)), dtype=torch.bfloat16)
    stock("Warm", max_new_tokens=2, use_cache=True)

    def call(read: int, written: int) -> None:
        lengths = {"min_new_tokens": written, "max_new_tokens": written}
        stock(" word" * read, **lengths, do_sample=True, temperature=0.7, use_cache=True)

    return {"the authors' procedure": sum(seconds(call, *lengths) for lengths in AUTHORS_CALLS)}


def read_claims(path: str) -> list[str]:
    from argllm_graph.evaluation import read_examples

    (examples,) = read_examples([Path(path)], 40).values()
    return [example.text for example in examples]


def main(path: str, *parts: str) -> None:
    texts, times = read_claims(path), {}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for part in (start, python, claims, authors):
            if part.__name__ in parts or not parts:
                times |= pool.submit(part, texts).result()
    baseline = times.get("the authors' procedure")
    for name, taken in times.items():
        print(f"{name:40} {taken:8.3f} s" + (f" {baseline / taken:7.1f}x" if baseline else ""))


if __name__ == "__main__":
    main(*sys.argv[1:])
