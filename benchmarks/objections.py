"""How often words become the right edits: python -m benchmarks.objections [--set NAME | --data FOLDER]

In a set, a request's label lists its edits, separated by ";". "lower" and "raise" accept any score in that
direction, "|" separates readings that are equally right, and an empty reading means no edit. A request is
clear if it has no empty reading.

A folder holds trees.json, and requests.jsonl with a "tree", "words" and "edits" on each line. A `set_score`
there has a "range" in place of its score.
"""

import argparse
import json
import tomllib
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from argllm_graph.models import Model, load_model
from argllm_graph.objections import interpret
from argllm_graph.verification import Edit, SetScore, Verification

DATA = Path(__file__).with_name("objections_data")
Wanted = dict[str, Any]


class Request(NamedTuple):
    v: Verification
    words: str
    readings: list[list[Wanted]]


def in_set(name: str) -> Iterator[Request]:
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
        for score in (0.45, 0.5):  # Something to undo.
            v = v.contest(SetScore(target="C", score=score))
        for words, label in tree["requests"]:
            readings = [[wanted(e, v) for e in reading.split("; ") if e] for reading in label.split("|")]
            yield Request(v, words, readings)


def wanted(label: str, v: Verification) -> Wanted:
    match label.split():
        case ["set", target, score]:
            return {"op": "set_score", "target": target, "range": [float(score)] * 2}
        case ["lower", target]:
            return {"op": "set_score", "target": target, "range": [0, v[target].base_score - 0.001]}
        case ["raise", target]:
            return {"op": "set_score", "target": target, "range": [v[target].base_score + 0.001, 1]}
        case ["add", relation, parent, *score]:
            scored = {"range": [float(score[0])] * 2} if score else {}
            return {"op": "add", "relation": relation, "parent": parent} | scored
        case ["side", target, relation]:
            return {"op": "set_relation", "target": target, "relation": relation}
    return dict(zip(["op", "target"], label.split(), strict=False))


def in_folder(folder: Path) -> Iterator[Request]:
    trees = {tree["id"]: Verification.load(tree) for tree in json.loads((folder / "trees.json").read_bytes())}
    for row in map(json.loads, (folder / "requests.jsonl").read_bytes().splitlines()):
        yield Request(trees[row["tree"]], row["words"], [row["edits"]])


def is_right(edits: list[Edit], reading: list[Wanted]) -> bool:
    def fits(edit: dict[str, Any], field: str, value: Any) -> bool:
        if field == "range":
            return bool(value[0] - 1e-9 <= edit.get("score", -1) <= value[1] + 1e-9)
        return bool(edit.get(field) == value)

    return len(edits) == len(reading) and all(
        any(all(fits(edit.to_dict(), *pair) for pair in one.items()) for edit in edits) for one in reading
    )


def run(requests: list[Request], model: Model) -> None:
    with ThreadPoolExecutor(32) as pool:
        read = list(pool.map(lambda request: interpret(request.words, request.v, lambda: model), requests))
    right, among = Counter[str](), Counter[str]()
    for (_, words, readings), reading in zip(requests, read, strict=True):
        good = any(is_right(reading.edits, option) for option in readings)
        for group in ["other" if [] in readings else "clear", *["exact"] * reading.exact]:
            right[group] += good
            among[group] += 1
        if not good:
            print("WRONG" if reading.edits else "asked", repr(words), reading.to_dict())
    for group, number in among.items():
        print(f"{group} right: {right[group]} of {number} ({right[group] / number:.0%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", choices=sorted(path.stem for path in DATA.glob("*.toml")), default="report")
    parser.add_argument("--data", type=Path, metavar="FOLDER")
    parser.add_argument("--model", help="Default: ARGLLM_MODEL, else the embedded model.")
    options = parser.parse_args()
    run(list(in_folder(options.data) if options.data else in_set(options.set)), load_model(options.model))
