"""How often answers are judged rightly: python -m benchmarks.answers [DATA] [--documents FOLDER] [--out FILE]

A row of DATA has an `answer` and a `label`, and may have a `question` and its own `evidence`. An answer is
right if its label is "true", and passes if its verdict is. The default is answers.jsonl, model-written and
model-labelled, on examples/documents. A run with the same --out goes on where it stopped.
"""

import argparse
import json
from functools import partial
from pathlib import Path
from threading import Lock

from argllm_graph import Verifier
from argllm_graph.answers import check_with
from argllm_graph.threads import side_by_side

HERE = Path(__file__).parent


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def run(rows: list[dict], verifier: Verifier, out: Path) -> list[dict]:
    out.touch()
    done, writing = {result["row"]: result for result in rows_of(out)}, Lock()

    def check(number: int, row: dict) -> None:
        checked = check_with(verifier, row["answer"], None, row.get("evidence"), question=row.get("question"))
        done[number] = {"row": number, "label": row["label"], "check": checked.to_dict()}
        with writing, out.open("a", encoding="utf-8") as file:
            print(json.dumps(done[number]), file=file)

    side_by_side([partial(check, number, row) for number, row in enumerate(rows) if number not in done])
    return [done[number] for number in range(len(rows))]


def report(results: list[dict]) -> str:
    verdicts = [(result["label"] == "true", result["check"]["verdict"]) for result in results]
    right, wrong = ([verdict for is_right, verdict in verdicts if is_right == side] for side in (True, False))
    correct = right.count("true") + len(wrong) - wrong.count("true")
    return (
        f"Right and passed: {right.count('true')} of {len(right)} ({right.count('false')} contradicted)\n"
        f"Wrong and passed: {wrong.count('true')} of {len(wrong)} ({wrong.count('false')} contradicted)\n"
        f"Judged rightly: {correct} of {len(results)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--documents", type=Path)
    parser.add_argument("--out", type=Path, default=Path("answers-results.jsonl"))
    parser.add_argument("--limit", type=int, help="Only the first rows.")
    parser.add_argument("--model")
    given = parser.parse_args()
    documents = given.documents or (None if given.data else HERE.parent / "examples" / "documents")
    rows = rows_of(given.data or HERE / "answers.jsonl")[: given.limit]
    print(report(run(rows, Verifier(given.model, evidence=documents), given.out)))


if __name__ == "__main__":
    main()
