"""How the record, the ledger and the command line cope with size.

    python -m benchmarks.ledger [--records 100000] [--arguments 500] [--edits 1000] [--db URL]

Each line compares a large input with a small one in the same run. `--db` should name an empty database.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from argllm_graph.ledger import Ledger
from argllm_graph.verification import Verification


def rescoring():
    """A new score each time, since an unchanged one is no edit."""
    return {"op": "set_score", "target": "n0", "score": random.random()}


def seconds(job, repeats=5, clock=time.perf_counter):
    times = []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return median(times)


def compare(name, small, large):
    print(f"  {name:<26}{small * 1000:9.2f} ms {large * 1000:9.2f} ms {large / small:8.2f}x", flush=True)


def verification(size):
    rng = random.Random(size)
    arguments = [
        {
            "id": f"n{n}",
            "parent": "C" if n < 4 else f"n{n // 4 - 1}",
            "relation": ("support", "attack")[n % 2],
            "text": "Most bats have eyes that work well in dim light.",
            "base_score": rng.random(),
        }
        for n in range(size)
    ]
    return Verification.load({"claim": "Bats are blind.", "arguments": arguments})


def by_arguments(ledger, size):
    print(f"{size // 10} against {size} arguments")
    pair = [ledger.save(verification(n)) for n in (size // 10, size)]
    for name, job in {
        "to JSON and back": lambda v: Verification.load(v.model_dump_json()),
        "contest": lambda v: v.contest(rescoring()),
        "explain": lambda v: v.explain(),
        "contest in the ledger": lambda v: ledger.contest(v.id, rescoring()),
    }.items():
        compare(name, *(seconds(lambda v=v, job=job: job(v)) for v in pair))
    return pair[1]


def by_edits(ledger, db, count):
    print(f"{count // 10} against {count} edits on one record")
    v = ledger.save(verification(6))
    figures = []
    for revision in count // 10, count:
        while v.revision < revision:
            v = ledger.contest(v.id, rescoring())
        jobs = {
            "first read": lambda v=v: Ledger(db).get(v.id),
            "one more edit": lambda v=v: ledger.contest(v.id, rescoring()),
            "back to revision 0": lambda v=v: v.at(0),
        }
        figures.append({name: seconds(job) for name, job in jobs.items()})
    for name in figures[0]:
        compare(name, figures[0][name], figures[1][name])
    return v


def by_records(ledger, count):
    print(f"{count // 100} against {count} records")
    figures = []
    for more in count // 100, count - count // 100:
        v = ledger.save(verification(2))
        saving = seconds(lambda more=more: ledger.save_many(verification(2) for _ in range(more)), 1)
        figures.append(
            {
                "build and save, each": saving / more,
                "get by prefix": seconds(lambda v=v: ledger.get(v.id[:8])),
                "contest": seconds(lambda v=v: ledger.contest(v.id, rescoring())),
                "list the newest 10": seconds(lambda: ledger.list(10)),
            }
        )
    for name in figures[0]:
        compare(name, figures[0][name], figures[1][name])


def start_up(db, records):
    print("import langgraph.graph against a whole command")

    def python(*arguments):
        command = [sys.executable, "-c", *arguments]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 3)

    baseline = python("import langgraph.graph")
    argllm = "from argllm_graph.cli import run; run()"
    compare("--help", baseline, python(argllm, "--help"))
    compare("list", baseline, python(argllm, "list", "--db", db))
    for name, v in records.items():
        compare(f"show, {name}", baseline, python(argllm, "show", v.id, "--db", db))
        compare(f"contest, {name}", baseline, python(argllm, "contest", v.id, "--set", "n0=0.5", "--db", db))


def add_options(parser):
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--arguments", type=int, default=500)
    parser.add_argument("--edits", type=int, default=1_000)
    parser.add_argument("--db")


def report(options):
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or str(Path(folder, "ledger.db"))
        with Ledger(db) as ledger:
            records = {
                "2 arguments": ledger.save(verification(2)),
                f"{options.arguments} arguments": by_arguments(ledger, options.arguments),
                f"{options.edits} edits": by_edits(ledger, db, options.edits),
            }
            by_records(ledger, options.records)
            start_up(db, records)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_options(parser)
    report(parser.parse_args())


if __name__ == "__main__":
    main()
