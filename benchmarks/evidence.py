"""How often claims are decided rightly from evidence.

    python -m benchmarks.evidence CLAIMS.jsonl RESULTS.jsonl [--half tune|report] [--model NAME] [--time]

A row has an `id`, a `claim` and a `label` (true, false or undecided), and may have a `kind` and the `quote`
that decides it. Its evidence is its own `evidence`, or else the folder `documents` beside the file. Rows that
are in RESULTS already are not verified again. `evidence_data/` is one such set, and is model-labelled.
"""

import argparse
import json
import time
import zlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from argllm_graph import Verification, Verifier
from argllm_graph.verification import CLAIM


def rows_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()] if path.exists() else []


def half_of(row):
    return ("tune", "report")[zlib.crc32(row["id"].encode()) % 2]


def is_quoted(row, v):
    """Whether an argument on the right side has the deciding words."""
    side = "support" if row["label"] == "true" else "attack"
    texts = [a.text for a in v.arguments if (a.parent, a.relation) == (CLAIM, side)]
    return any(row["quote"].replace(",", " | ") in text.replace(",", " | ") for text in texts)


def report(results):
    decided = [(row, v) for row, v in results if row["label"] != "undecided"]
    figures = {
        "right, three-way": [v.verdict == row["label"] for row, v in results],
        "wrongly decided": [v.verdict not in (row["label"], "undecided") for row, v in results],
        "wrongly true": [v.verdict == "true" for row, v in results if row["label"] != "true"],
        "right, two-way": [(v.strength > 0.5) == (row["label"] == "true") for row, v in decided],
        "the wrong way": [v.verdict not in (row["label"], "undecided") for row, v in decided],
        "deciding words quoted": [is_quoted(row, v) for row, v in decided if row.get("quote")],
    }
    kinds = defaultdict(list)
    for row, v in results:
        kinds[f"  {row.get('kind') or row.get('dataset')}"].append(v.verdict == row["label"])
    for name, hits in (figures | dict(sorted(kinds.items()))).items():
        if hits:
            print(f"{name:24}{sum(hits):4} of {len(hits):<4}{sum(hits) / len(hits):5.0%}")


def compare_times(verifier, model, rows):
    """One claim at a time, on the folder and then without it. The first claim only warms up."""
    verifiers, seconds = (verifier, Verifier(model)), [0.0, 0.0]
    for number, row in enumerate(rows):
        for which, each in enumerate(verifiers):
            started = time.perf_counter()
            each.verify(row["claim"])
            seconds[which] += (time.perf_counter() - started) if number else 0
    print(f"{len(rows) - 1} claims: {seconds[0]:.1f} s on the folder, {seconds[1]:.1f} s without evidence")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("claims", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--half", choices=["tune", "report"])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--model")
    parser.add_argument("--time", action="store_true", help="only compare with claims without evidence")
    args = parser.parse_args()

    rows = [row for row in rows_of(args.claims) if args.half in (None, half_of(row))][: args.rows]
    folder = args.claims.with_name("documents")
    verifier = Verifier(args.model, evidence=folder if folder.is_dir() else None)
    if args.time:
        compare_times(verifier, args.model, rows)
        return
    done = {result["id"]: result["verification"] for result in rows_of(args.results)}
    waiting = [row for row in rows if row["id"] not in done]
    with ThreadPoolExecutor(8) as pool, args.results.open("a", encoding="utf-8") as file:
        made = pool.map(lambda row: verifier.verify(row["claim"], evidence=row.get("evidence")), waiting)
        for row, v in zip(waiting, made, strict=True):
            done[row["id"]] = v.to_dict()
            print(json.dumps({"id": row["id"], "verification": done[row["id"]]}), file=file, flush=True)
    report([(row, Verification.load(done[row["id"]])) for row in rows])


if __name__ == "__main__":
    main()
