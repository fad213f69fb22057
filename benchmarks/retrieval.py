"""How fast evidence is indexed and searched, and how often the deciding passage ranks high.

    python -m benchmarks.retrieval [--pages 10000] [--embeddings]
    python -m benchmarks.retrieval --folder DOCUMENTS --claims CLAIMS.jsonl

A row of CLAIMS has a `claim` and the `quote` that decides it. Times are of the processor, over all cores.
"""

import argparse
import json
import random
import re
import string
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from argllm_graph.evidence import Evidence, read_document
from argllm_graph.models.local.embeddings import LocalEmbeddings
from argllm_graph.models.profiles import DEFAULT_EMBEDDINGS

FACT = "The lighthouse keeper is paid on Fridays."


class Constant:
    """Vectors as wide as the default model's that cost nothing, so that only the index is timed."""

    def embed_query(self, text):
        return [1.0] * 384

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def write_pages(folder, count):
    """A file for each page, of 400 words whose frequencies follow Zipf's law."""
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(30_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence():
        return " ".join(rng.choices(words, cum_weights=weights, k=16)).capitalize() + "."

    for number in range(count):
        paragraphs = [f"{sentence()} {sentence()} {sentence()}" for _ in range(8)]
        text = "\n\n".join([f"# Page {number}", sentence(), *paragraphs, FACT * (number == count // 2)])
        (folder / f"{number}.md").write_text(text)


def speed(pages, embeddings):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as kept:
        write_pages(Path(folder), pages)

        def fresh():
            return Evidence(Path(folder), index=Path(kept), embeddings=embeddings)

        def search(evidence, claim="The keeper of the lighthouse gets paid weekly."):
            assert evidence.find(claim, 10)[0].text == FACT

        first = seconds(lambda: search(fresh()))
        evidence = fresh()
        times = {
            "indexed and searched": first,
            "kept index opened and searched": seconds(lambda: search(evidence)),
        }
        times["searched again"] = seconds(lambda: search(evidence, "A lighthouse keeper is unpaid."))
        (Path(folder) / "0.md").write_text("This page has changed.")
        times["one file changed"] = seconds(lambda: search(fresh()))
        size = sum(file.stat().st_size for file in Path(kept).iterdir())
        print(f"{pages:,} pages, {evidence.count():,} passages, {size / 1e6:.0f} MB of index")
        for name, taken in times.items():
            print(f"  {name:<32}{taken:8.2f} s {taken / first:8.3f}x")
    small, large = (
        seconds(lambda n=n: read_document(b"<p>A row.<br></p>" * n, "a.html")) for n in (3_000, 30_000)
    )
    print(f"Ten times the HTML paragraphs take {large / small:.1f} times as long: {large:.2f} s for 30,000")


def recall(folder, claims):
    def words(text):
        return " ".join(re.findall(r"\w+", text.lower()))

    rows = [row for row in map(json.loads, claims.read_text().splitlines()) if row.get("quote")]
    print(f"Of {len(rows)} deciding quotes, those in the top 1, 3, 5 and 10")
    for name in (None, "huggingface:sentence-transformers/all-MiniLM-L6-v2", DEFAULT_EMBEDDINGS):
        evidence = Evidence(folder, embeddings=name and LocalEmbeddings(name))
        hits = [
            [words(row["quote"]) in words(f"{p.lead} {p.text}") for p in evidence.find(row["claim"], 10)]
            for row in rows
        ]
        print(" ", [sum(any(hit[:top]) for hit in hits) for top in (1, 3, 5, 10)], name or "words alone")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--claims", type=Path)
    given = parser.parse_args()
    if given.claims:
        recall(given.folder, given.claims)
    else:
        speed(given.pages, Constant() if given.embeddings else None)
