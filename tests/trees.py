"""Verifications written in a line."""

from argllm_graph.verification import Verification


def argument(label, score, **fields):
    parent, _, last = label.rpartition(".")
    place = {"parent": parent or "C", "relation": "support" if last.startswith("S") else "attack"}
    return {
        "id": label,
        **place,
        "text": f"Text of {label}.",
        "base_score": score,
        "origin": "model",
    } | fields


def tree(claim_score=0.5, *, claim="Bats are blind.", settings=None, **scores):
    """`tree(0.3, S1=0.4, A1=0.9, A1_S1=0.5)`, where an underscore stands for an id's dot."""
    arguments = [{"id": "C", "text": claim, "base_score": claim_score, "origin": "model"}]
    arguments += [argument(label.replace("_", "."), score) for label, score in scores.items()]
    return Verification.load({"claim": claim, "arguments": arguments, "settings": settings})


def random_tree(rng, size, semantics="dfquad"):
    labels = [""]
    for number in range(1, size + 1):
        labels.append(f"{rng.choice(labels)}_{rng.choice('SA')}{number}".lstrip("_"))
    scores = {label: rng.choice([0, 1, *(rng.random() for _ in range(6))]) for label in labels}
    return tree(scores.pop(""), settings={"semantics": semantics}, **scores)


def set_score(target, score):
    return {"op": "set_score", "target": target, "score": score}


def add(relation="attack", score=0.5, *, parent="C", text="A new point."):
    return {"op": "add", "parent": parent, "relation": relation, "text": text, "score": score}


def remove(target):
    return {"op": "remove", "target": target}


UNDO = {"op": "undo"}
