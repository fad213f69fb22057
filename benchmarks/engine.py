"""The embedded default against the authors' procedure on the same model: `python -m benchmarks.engine`."""

import csv
import multiprocessing
import resource
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

CLAIMS = [
    row[0] for row in csv.reader(Path(__file__).with_name("everyday-report.csv").read_text().splitlines())
][1:]
# Prompt tokens and written tokens: two arguments, then three scores.
AUTHORS_CALLS = [(100, 128)] * 2 + [(200, 8)] * 3
PASSAGES = [
    "The harbour bridge opened in 1932 after eight years of work, and it still carries both trains and cars.",
    "Engineers closed two lanes of the bridge last spring so that they could replace worn expansion joints.",
    "According to the city archive, the first train crossed the harbour bridge in January 1932 as a test.",
    "Ferries were the only way across the harbour until the 1930s, when their passenger numbers collapsed.",
    "A tunnel under the harbour was finished in 1992, and now takes about a third of the road traffic.",
]


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def filler(call: int, length: int) -> list[int]:
    """A prompt that shares nothing with the other calls'."""
    return list(range(1000 + 300 * call, 1000 + 300 * call + length))


def authors_procedure() -> float:
    import torch
    import transformers

    from argllm_graph.models import DEFAULT_MODEL
    from argllm_graph.models.local.hub import folder_of

    transformers.logging.set_verbosity_error()
    stock = transformers.pipeline("text-generation", folder_of(DEFAULT_MODEL), dtype=torch.bfloat16)
    stock("Warm", max_new_tokens=2)

    def call(read: int, written: int) -> None:
        stock(" word" * read, min_new_tokens=written, max_new_tokens=written, do_sample=True, temperature=0.7)

    return sum(seconds(call, *lengths) for lengths in AUTHORS_CALLS)


def ours() -> dict[str, float]:
    start = time.perf_counter()
    from argllm_graph import Verifier, verify_many
    from argllm_graph.models import DEFAULT_MODEL
    from argllm_graph.models.local.decoding import Job

    verifier = Verifier(DEFAULT_MODEL)
    verifier.verify(CLAIMS[0])
    times = {"cold start and first claim": time.perf_counter() - start}
    times["one warm claim"] = statistics.mean(seconds(verifier.verify, claim) for claim in CLAIMS[1:9])
    batch = CLAIMS[9:]
    times["a claim in a batch"] = seconds(lambda: list(verify_many(batch, DEFAULT_MODEL))) / len(batch)
    times["a claim with five passages"] = seconds(
        verifier.verify, "The bridge opened in 1932.", None, PASSAGES
    )

    jobs = [
        Job(filler(call, read), lambda tokens, written=written: len(tokens) >= written)
        for call, (read, written) in enumerate(AUTHORS_CALLS)
    ]
    decoder = verifier.resources.model._decoder
    decoder.engine.checks_drafts = False  # Filler repeats itself, so drafts would flatter the engine.
    times["the authors' lengths on our engine"] = seconds(decoder.run, jobs[:2]) + seconds(
        decoder.run, jobs[2:]
    )
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.1f} GB")
    return times


def main() -> None:
    # A process each, so that neither has the other's memory or warm caches.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        times, baseline = pool.submit(ours).result(), pool.submit(authors_procedure).result()
    for name, taken in {"the authors' procedure": baseline, **times}.items():
        print(f"{name:36} {taken:7.2f} s {baseline / taken:7.1f}x")


if __name__ == "__main__":
    main()
