"""How often words become the right edits: python -m benchmarks.objections [--set tuning] [--model NAME]

A request's label lists its edits, separated by ";". "lower" and "raise" accept any score in that direction,
"|" separates readings that are equally right, and an empty reading means no edit. A request is clear if it
has no empty reading. A wrong edit is any list of edits that is not one of the readings.
"""

import argparse
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from argllm_graph.models.requests import Model
from argllm_graph.objections import interpret
from argllm_graph.verification import Add, Edit, SetRelation, SetScore, Undo, Verification

DATA = Path(__file__).with_name("objections_data")


def requests(name: str) -> Iterator[tuple[Verification, str, list[str]]]:
    for tree in tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))["trees"]:
        arguments = [
            {
                "id": label,
                "parent": label.rpartition(".")[0] or "C",
                "relation": "support" if label.rpartition(".")[2].startswith("S") else "attack",
                "text": text,
                "base_score": score,
            }
            for label, score, text in tree["arguments"]
        ]
        v = Verification.load({"claim": tree["claim"], "arguments": arguments})
        v = v.contest(
            [SetScore(target="C", score=0.45), SetScore(target="C", score=0.5)]
        )  # Something to undo.
        for words, label in tree["requests"]:
            yield v, words, label.split("|")


def names_for(edit: Edit, v: Verification) -> set[str]:
    """Every label that this edit satisfies."""
    match edit:
        case SetScore():
            verb = "lower" if edit.score < v[edit.target].base_score else "raise"
            moved = {f"{verb} {edit.target}"} if edit.score != v[edit.target].base_score else set()
            return {f"set {edit.target} {edit.score:g}", *moved}
        case Add():
            return {f"add {edit.relation} {edit.parent}" + ("" if edit.score is None else f" {edit.score:g}")}
        case SetRelation():
            return {f"side {edit.target} {edit.relation}"}
        case Undo():
            return {"undo"}
    return {f"{edit.op} {edit.target}"}


def is_right(edits: list[Edit], reading: str, v: Verification) -> bool:
    wanted = reading.split("; ") if reading else []
    return len(edits) == len(wanted) and all(w in names_for(e, v) for e, w in zip(edits, wanted, strict=True))


def run(name: str, model: Callable[[], Model]) -> Counter[str]:
    counts: Counter[str] = Counter()

    def counted_model() -> Model:
        counts["model"] += 1
        return model()

    for v, words, readings in requests(name):
        reading = interpret(words, v, cache(counted_model))
        right = any(is_right(reading.edits, option, v) for option in readings)
        clear, wrong = "" not in readings, bool(reading.edits) and not right
        counts.update(all=1, clear=int(clear), right=int(clear and right), wrong=int(wrong))
        if not right:
            print("WRONG" if wrong else "asked", repr(words), reading.question or reading.to_dict()["edits"])
    for title, part, whole in [
        ("clear requests right", "right", "clear"),
        ("wrong edits", "wrong", "all"),
        ("needed the model", "model", "all"),
    ]:
        print(f"{title}: {counts[part]} of {counts[whole]} ({counts[part] / counts[whole]:.1%})")
    return counts


if __name__ == "__main__":
    from argllm_graph.models import load_model

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=sorted(path.stem for path in DATA.glob("*.toml")), default="report")
    parser.add_argument("--model", help="Default: ARGLLM_MODEL, else the embedded model.")
    options = parser.parse_args()
    run(options.set, cache(lambda: load_model(options.model)))
