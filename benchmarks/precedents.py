"""Whether a correction reaches its claim's paraphrases and denials, and how fast candidates are found.

    python -m benchmarks.precedents accuracy benchmarks/precedents-report.jsonl [--model PROVIDER:NAME]
    python -m benchmarks.precedents speed [--records 100000] [--edited 1.0] [--db URL]

A row has a `claim`, the `correction` that brings it to a `verdict`, and lists of claims that are the `same`,
`opposite` or `other`. All rows share one ledger. `--db` should name an empty database.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from statistics import median

from argllm_graph import Ledger, Verification, Verifier
from argllm_graph.verification import new_id


def corrected(claim, correction, verdict):
    """The model had it wrong. A person removes its argument, and adds their own."""
    wrong, right = ("attack", "support") if verdict == "true" else ("support", "attack")
    mistake = {"id": "M", "parent": "C", "relation": wrong, "text": "A mistake.", "base_score": 0.8}
    edits = [
        {"op": "remove", "target": "M"},
        {"op": "add", "relation": right, "text": correction, "score": 0.9},
    ]
    return Verification.load({"claim": claim, "arguments": [mistake]}).contest(edits, author="reviewer")


def accuracy(options):
    rows = [json.loads(line) for line in options.file.read_text().splitlines()]
    ledger = Ledger(":memory:")
    ledger.save_many(corrected(row["claim"], row["correction"], row["verdict"]) for row in rows)
    # A claim that draws on nothing needs no arguments to show that.
    verifier = Verifier(
        options.model, ledger=ledger, base_url=options.base_url, depth=0, claim_score="neutral"
    )
    if options.no_entailment:
        verifier.resources.entailment = None
    asked = [
        (kind, claim, row) for row in rows for kind in ("same", "opposite", "other") for claim in row[kind]
    ]
    with ThreadPoolExecutor(8) as pool:
        made = pool.map(lambda case: verifier.verify(case[1], store=False), asked)
    total, right, mentioned = Counter(), Counter(), Counter()
    for (kind, claim, row), v in zip(asked, made, strict=True):
        wanted = "true" if (row["verdict"] == "true") == (kind == "same") else "false"
        is_right = not v.precedents if kind == "other" else v.verdict == wanted
        total[kind] += 1
        right[kind] += is_right
        mentioned[kind] += bool(v.related and not v.precedents)
        if not is_right:
            print(f"  missed ({kind}, {v.verdict}): {claim}")
    for kind in total:
        print(f"{kind:<9}{right[kind]:>4} of {total[kind]} right, {mentioned[kind]} only mentioned")


def speed(options):
    """Claims are 8 of 50,000 made-up words, drawn as unevenly as a language's are."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdefghiklmnoprtuvz", k=rng.randint(3, 9))) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    claims = [" ".join(rng.choices(vocabulary, cum_weights=weights, k=8)) for _ in range(options.records)]
    edited, count = corrected("It is so.", "I saw it.", "true"), round(options.edited * options.records)
    plain = edited.at(0)

    def record(number, claim):
        # Copies skip validation, which would take most of the time.
        return (edited if number < count else plain).model_copy(update={"id": new_id(), "claim": claim})

    def report(name, job):
        times, found = [], 0
        for claim in rng.sample(claims[:count], 50):
            start = time.perf_counter()
            found += claim in job(rng.sample(claim.split(), 6))
            times.append(1000 * (time.perf_counter() - start))
        print(f"{name:<12}median {median(times):5.1f} ms, slowest {max(times):5.1f} ms, found {found} of 50")

    with (
        tempfile.TemporaryDirectory() as folder,
        Ledger(place := options.db or Path(folder, "l.db")) as ledger,
    ):
        if not ledger.list(1):
            ledger.save_many(record(*numbered) for numbered in enumerate(claims))
        print(f"{options.records:,} records, {count:,} of them corrected; 6 of a claim's words, shuffled")
        ledger.corrections(claims[0])
        start = time.perf_counter()
        Ledger(place).corrections(claims[1])
        print(f"new Ledger  {1000 * (time.perf_counter() - start):12.1f} ms")
        report("candidates", lambda words: [c.precedent.claim for c in ledger.corrections(" ".join(words))])
        report("list", lambda words: [summary.claim for summary in ledger.list(50, search=" ".join(words))])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    job = jobs.add_parser("accuracy")
    job.add_argument("file", type=Path)
    job.add_argument("--model")
    job.add_argument("--base-url")
    job.add_argument("--no-entailment", action="store_true", help="As with a chat model, which has none.")
    job.set_defaults(run=accuracy)
    job = jobs.add_parser("speed")
    job.add_argument("--records", type=int, default=100_000)
    job.add_argument(
        "--edited", type=float, default=1.0, help="The share of records that a person corrected."
    )
    job.add_argument("--db")
    job.set_defaults(run=speed)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
