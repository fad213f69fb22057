"""Compare `qbaf` with a file of known answers: python -m benchmarks.qbaf_oracle CASES.jsonl

A row holds `id`, `shape`, `root`, `base`, `attacks`, `supports` and, by semantics, `strengths`,
`root_vs_half` (above, equal or below) and optionally `attributions` by method. Exits 1 on any mismatch.
"""

import argparse
import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from argllm_graph.qbaf import QBAF

ACYCLIC_TOLERANCE, CYCLIC_TOLERANCE = 1e-12, 1e-7


def distance(got: Mapping[str, float | None], expected: Mapping[str, float | None]) -> float:
    """The largest difference. Both must name the same arguments, and have None for the same ones."""
    if {name: value is None for name, value in got.items()} != {n: v is None for n, v in expected.items()}:
        return math.inf
    return max((abs((got[name] or 0) - (value or 0)) for name, value in expected.items()), default=0.0)


def differences(row: dict[str, Any]) -> Iterator[tuple[str, str, float]]:
    q = QBAF(row["base"], row["attacks"], row["supports"])
    for semantics, expected in row["strengths"].items():
        strengths = q.strengths(semantics)
        yield (
            "cyclic strengths" if row["shape"] == "cyclic" else "strengths",
            semantics,
            distance(strengths, expected),
        )
        root = strengths[row["root"]]
        side = "above" if root > 0.5 else "below" if root < 0.5 else "equal"
        yield "side of 0.5", semantics, 0.0 if side == row["root_vs_half"][semantics] else math.inf
        for method, values in (row.get("attributions") or {}).get(semantics, {}).items():
            yield method, semantics, distance(q.attributions(row["root"], method, semantics), values)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    lines = parser.parse_args().cases.read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines if line.strip()]
    found, failed = defaultdict(list), set()
    for row in rows:
        tolerance = CYCLIC_TOLERANCE if row["shape"] == "cyclic" else ACYCLIC_TOLERANCE
        for check, semantics, difference in differences(row):
            found[check].append(difference)
            if not difference <= tolerance:
                failed.add(row["id"])
                print(f"{row['id']}: {check} under {semantics} is off by {difference:.1e}")
    for check, values in found.items():
        print(f"{check:18} {len(values):4} comparisons, largest difference {max(values):.1e}")
    print(f"{len(rows) - len(failed)} of {len(rows)} rows match")
    return 1 if failed or not rows else 0


if __name__ == "__main__":
    sys.exit(main())
