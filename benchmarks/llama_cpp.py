"""Our engine beside llama.cpp: `python -m benchmarks.llama_cpp MODEL LLAMA_BATCHED_BENCH GGUF...`.

The GGUF files hold the same model. Both engines get the same lengths, threads and no cached prompt.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch

from argllm_graph.models import Connection, load_model
from argllm_graph.models.local.decoding import Job

# Rows, and the tokens read and written in each.
SHAPES = {"two rows": (2, 64, 32), "a claim's lengths": (3, 56, 20)}


def ours(name: str, rows: int, read: int, written: int) -> tuple[float, float]:
    """Seconds of reading and of writing."""
    decoder = load_model(name, Connection(quantization="int8"))._decoder
    # Filler repeats itself, so drafts would flatter the engine.
    decoder.engine.sizes = decoder.engine.sizes._replace(free=0)
    prompts, times = np.random.default_rng().integers(1000, 20_000, (rows, read)), []
    for length in (1, written):  # The second run finds its prompts cached.
        began = time.perf_counter()
        decoder.run([Job(prompt, lambda tokens, length=length: len(tokens) >= length) for prompt in prompts])
        times.append(time.perf_counter() - began)
    return times[0], times[1]


def theirs(program: str, gguf: str, rows: int, read: int, written: int) -> tuple[float, float]:
    options = (
        f"-c 1024 -t {torch.get_num_threads()} -npl {rows} -npp {read} -ntg {written} --output-format jsonl"
    )
    done = subprocess.run([program, "-m", gguf, *options.split()], capture_output=True, text=True, check=True)
    result = json.loads(next(line for line in (done.stdout + done.stderr).splitlines() if '"t_pp"' in line))
    return result["t_pp"], result["t_tg"]


def main(name: str, program: str, *ggufs: str) -> None:
    ours(name, 1, 8, 2)
    for title, (rows, read, written) in SHAPES.items():
        times = {"ours": ours(name, rows, read, written)}
        times |= {Path(gguf).name: theirs(program, gguf, rows, read, written) for gguf in ggufs}
        for engine, (reading, writing) in times.items():
            rates = f"reads {rows * read / reading:4.0f}/s, writes {rows * written / writing:3.0f}/s"
            print(f"{title}, {engine}: {rates}, {(reading + writing) / sum(times['ours']):.2f} of our time")


if __name__ == "__main__":
    main(*sys.argv[1:])
