import json
import pickle

import pytest

from argllm_graph.errors import InputError
from argllm_graph.verification import Verification, clean_claim, clean_context
from tests.trees import add, argument, remove, set_score, tree


@pytest.mark.parametrize(
    ("v", "verdict", "reason"),
    [
        (tree(0.3, S1=0.4, A1=0.9), "false", None),
        (tree(0.5, S1=0.21), "true", None),
        (tree(0.5, S1=0.9, A1=0.7), "undecided", "conflict"),
        (tree(0.5, S1=0.5, A1=0.5), "undecided", "conflict"),
        (tree(0.5, S1=0.5, A1=0.49), "undecided", "weak"),
        (tree(0.5, S1=0.9, A1=0.9, S1_A1=0.9, A1_A1=0.9), "undecided", "weak"),
        (tree(0.5, S1=0.7, A1=0.7, settings={"two_way": True}), "false", None),
        (tree(0.51, settings={"two_way": True}), "true", None),
        (tree(0.7, settings={"margin": 0.25}), "undecided", "weak"),
    ],
)
def test_the_verdict_follows_from_the_tree(v, verdict, reason):
    assert (v.verdict, v.reason) == (verdict, reason)


def test_loading_recomputes_what_a_record_says_of_itself():
    v = tree(0.3, S1=0.4, A1=0.9)
    record = v.to_dict() | {"verdict": "true", "strength": "high", "revision": 7, "input_id": "row 1"}
    record["arguments"][1]["strength"] = 1.0
    assert Verification.load(record) == v
    assert v.strength == pytest.approx(0.15)


def test_an_edited_record_survives_json_and_pickling():
    v = tree(S1=0.4, A1=0.9, A1_S1=0.2).contest([set_score("S1", 0.1), add(parent="A1"), remove("A1")])
    assert Verification.load(json.dumps(v.to_dict())) == v
    assert Verification.model_validate_json(v.model_dump_json()) == v
    assert pickle.loads(pickle.dumps(v)) == v


def test_a_hand_written_tree_may_have_its_own_labels_in_any_order():
    rows = [("doubt", "PRO", "Attack", "50%"), ("pro", "root", "support", 0.8), ("root", None, None, 0.5)]
    arguments = [
        dict(zip(["id", "parent", "relation", "base_score"], row, strict=True), text="T") for row in rows
    ]
    v = Verification.load({"claim": "T", "arguments": arguments})
    assert [(a.id, a.parent) for a in v.arguments] == [("C", None), ("pro", "C"), ("doubt", "pro")]
    assert v.strength == pytest.approx(0.7)
    assert v.contest(remove("DOUBT")).strength == pytest.approx(0.9)


def test_a_missing_claim_argument_starts_neutral():
    v = Verification.load({"claim": "Bats see.", "arguments": [argument("S1", 0.8)]})
    assert (v["c"].text, v["C"].base_score, v["C"].origin) == ("Bats see.", 0.5, "neutral")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([argument("S1", 1.5)], r"arguments\[0\].base_score.*from 0 to 1"),
        ([argument("S1", float("nan"))], "from 0 to 1"),
        ([argument("S1", True)], "from 0 to 1"),
        ([argument("S1", None)], r'needs "arguments\[0\].base_score"'),
        ([argument("S1", 0.5, relation="likes")], '"support" or "attack"'),
        ([argument("S1", 0.5, text=" ")], "empty"),
        ([argument("S1", 0.5, id="\x1b[2J")], "letters, digits and dots"),
        ([argument("S1", 0.5), argument("S1", 0.5, id="s1")], "Two arguments"),
        ([argument("A1.S1", 0.5)], 'parent of A1.S1 is "A1"'),
        ([argument("S1", 0.5, parent="A1"), argument("A1", 0.5, parent="S1")], "circle"),
        ([argument("S1", 0.5, parent=None)], 'S1 needs a "parent"'),
        ([argument("S1", 0.5, id="C")], "C is the claim"),
        ([argument("S1", 0.5)] * 10_001, "at most 10,000"),
    ],
)
def test_a_bad_tree_gets_one_line(arguments, message):
    with pytest.raises(InputError, match=message) as error:
        Verification.load({"claim": "X", "arguments": arguments})
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "record", ["record.json", "[" * 100_000, "[]", {"schema_version": 2}, {"claim": "X"}], ids=range(5)
)
def test_what_is_no_record_is_refused(record):
    with pytest.raises(InputError):
        Verification.load(record)


def test_edits_that_do_not_lead_to_the_arguments_are_refused():
    record = tree(A1=0.9).contest(set_score("A1", 0.3)).to_dict()
    record["arguments"][1]["base_score"] = 0.8
    with pytest.raises(InputError, match="edits do not match its argument A1"):
        Verification.load(record)


def test_unknown_settings_never_stay_in_a_record():
    assert "secret" not in tree(settings={"api_key": "secret"}).model_dump_json()


def test_text_is_made_storable_and_never_cut():
    assert clean_claim("a\x00b\ud800c") == "abc"
    assert clean_context(" ") is None
    with pytest.raises(InputError, match="empty"):
        clean_claim("\x00 ")
    with pytest.raises(InputError, match="2,001 characters"):
        clean_claim("x" * 2001)
    with pytest.raises(InputError, match="50,001 characters"):
        clean_context("x" * 50_001)


def test_a_deep_chain_needs_no_recursion():
    chain = [argument("S1", 0.5, id=f"n{n}", parent=f"n{n - 1}" if n else "C") for n in range(1500)]
    v = Verification.load({"claim": "X", "arguments": chain})
    assert v.contest(remove("n1")).strength == 0.75


def test_a_printed_strength_never_contradicts_the_verdict():
    assert str(tree(0.603)).startswith("TRUE (strength 0.603, above 0.60)")
