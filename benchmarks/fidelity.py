"""Do int8 and unquantised weights score the same trees alike? `python -m benchmarks.fidelity FILE [ROWS]`."""

import sys
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

from sklearn.metrics import roc_auc_score

from argllm_graph import Verifier
from argllm_graph.evaluation import read_examples
from argllm_graph.models import DEFAULT_MODEL
from argllm_graph.threads import side_by_side


def main(path: Path, limit: int | None) -> None:
    (examples,) = read_examples([path], limit).values()
    writer = Verifier(DEFAULT_MODEL, quantization="int8").resources.model
    written_once = cache(writer.ask)
    runs = {}
    for quantization in ("int8", "none"):
        verifier = Verifier(DEFAULT_MODEL, scoring_model=DEFAULT_MODEL, quantization=quantization)
        verifier.resources.model = SimpleNamespace(
            name=writer.name, ask=lambda asked: written_once(tuple(asked))
        )
        runs[quantization] = side_by_side([partial(verifier.verify, e.text, e.context) for e in examples])
        auc = roc_auc_score([e.label == "true" for e in examples], [v.strength for v in runs[quantization]])
        print(f"{quantization}: AUC {auc:.3f}")
    pairs = list(zip(*runs.values(), strict=True))
    print(f"same verdict: {sum(a.verdict == b.verdict for a, b in pairs)} of {len(pairs)}")
    print(
        f"mean difference in strength: {sum(abs(a.strength - b.strength) for a, b in pairs) / len(pairs):.4f}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)
