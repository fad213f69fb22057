import random

import pytest

from argllm_graph import render
from argllm_graph.errors import InputError
from argllm_graph.qbaf import SEMANTICS
from argllm_graph.verification import (
    Add,
    Draft,
    Dropped,
    Expand,
    Usage,
    Verification,
    Written,
    parse_edits,
    words,
)
from tests.trees import UNDO, add, random_tree, remove, set_score, tree

V = tree(0.3, S1=0.4, A1=0.9, A1_S1=0.5)


def labels(v):
    return [a.id for a in v.arguments]


def random_edit(rng, v):
    target = rng.choice(labels(v))
    side = rng.choice(["support", "attack"])
    edits = [set_score(target, rng.random()), add(side, rng.random(), parent=target), UNDO]
    if target != "C":
        edits += [remove(target), {"op": "set_relation", "target": target, "relation": side}]
    return rng.choice(edits)


def test_an_edit_is_stored_with_who_made_it_and_leaves_the_original_alone():
    untouched = V.to_dict()
    after = V.contest(set_score("a1", 0.3) | {"reason": "Old."}, actor="agent", author="Planner")
    (edit,) = after.edits
    assert (edit.target, edit.actor, edit.author, edit.reason) == ("A1", "agent", "Planner", "Old.")
    assert (edit.before[0].base_score, edit.after[0].base_score, after["A1"].edited_by) == (0.9, 0.3, "agent")
    assert (after.revision, V.to_dict()) == (1, untouched)


def test_rewording_and_changing_sides_keep_the_id_and_score():
    after = V.contest(
        [
            {"op": "reword", "target": "A1", "text": "New."},
            {"op": "set_relation", "target": "A1", "relation": "support"},
        ]
    )
    assert (after["A1"].text, after["A1"].relation, after["A1"].base_score) == ("New.", "support", 0.9)
    assert after.verdict == "true"


def test_removal_takes_the_subtree_and_no_label_is_used_again():
    after = V.contest([remove("A1"), add(), UNDO])
    assert labels(Verification.load(after.to_dict()).contest(add())) == ["C", "S1", "A3"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (set_score("A7", 0.3), r'^No argument "A7" in \w{4}\. It has C, S1, A1 and A1\.S1\.$'),
        (set_score("A1", 30), "^A score is a number from 0 to 1"),
        (add("likes"), "^An argument's side is"),
        (set_score("A1", 0.3) | {"actor": "person"}, 'takes no "actor"'),
        ({"op": "set_score", "target": "A1"}, 'needs "score"'),
        ({"op": "shout"}, "one of set_score, add"),
        (7, "An edit looks like"),
        (remove("c"), "cannot be removed"),
        ({"op": "reword", "target": "C", "text": "X"}, "cannot be reworded"),
        (add(score=None), "needs a model"),
        ({"op": "expand", "target": "A1"}, "needs a model"),
        (add(text="x" * 4001), "4,001 characters"),
        (UNDO, "no edit left to undo"),
    ],
)
def test_a_bad_edit_gets_one_line(edit, message):
    with pytest.raises(InputError, match=message):
        V.contest(edit)


def test_edits_come_in_the_shapes_that_forms_and_dry_runs_give():
    expected = parse_edits(remove("A1"))
    assert parse_edits('{"edits": [{"op": "remove", "target": "a1"}], "question": null}') == expected
    assert parse_edits(remove("A1") | {"score": None}) == expected


def test_what_a_model_wrote_replays_without_it():
    usage = Usage(calls=2, input_tokens=9)
    drafts = [Draft(relation="attack", text=text, base_score=0.6, origin="model") for text in "XY"]
    dropped = [Dropped(parent="S1", relation="support", reason="declined")]
    one = V.with_edit(
        Expand(target="S1"), actor="person", written=Written(drafts=drafts, dropped=dropped, usage=usage)
    )
    two = one.with_edit(
        Add(relation="support", text="Z"), actor="person", written=Written(score=0.7, usage=usage)
    )
    assert labels(two) == ["C", "S1", "S1.A1", "S1.A2", "S2", "A1", "A1.S1"]
    assert (two["S2"].origin, two["S2"].base_score, two.usage.calls, two.dropped) == (
        "person",
        0.7,
        4,
        dropped,
    )
    loaded = Verification.load(two.to_dict())
    assert [loaded.at(0), loaded.at(1), V.rebase(loaded.edits)] == [V, one, two]


@pytest.mark.parametrize("seed", range(20))
def test_every_revision_replays_and_repeated_undo_walks_back_to_the_start(seed):
    rng = random.Random(seed)
    revisions, standing = [random_tree(rng, 6)], 0
    for _ in range(15):
        edit = random_edit(rng, revisions[-1])
        if edit != UNDO or standing:
            after = revisions[-1].contest(edit)
            if after.revision == len(revisions):
                standing += -1 if edit == UNDO else 1
                revisions.append(after)
    last = Verification.load(revisions[-1].to_dict())
    assert [last.at(n) for n in range(len(revisions))] == revisions
    assert revisions[0].rebase(last.edits) == revisions[0].replay(last.edits) == last
    assert last.contest([UNDO] * standing).arguments == revisions[0].arguments


@pytest.mark.parametrize("semantics", SEMANTICS)
def test_raising_or_adding_an_argument_moves_the_claim_only_toward_its_side(semantics):
    rng = random.Random(1)
    for _ in range(40):
        v = random_tree(rng, 8, semantics)
        chosen = rng.choice(v.explain().influences)
        sign = 1 if chosen.side == "pro" else -1
        for edit in set_score(chosen.id, 1), add("support", rng.random(), parent=chosen.id):
            assert sign * (v.contest(edit).strength - v.strength) >= -1e-12


def test_parallel_adds_get_distinct_ids_and_later_edits_follow_them():
    mine = V.contest(
        [add(text="Mine."), set_score("A2", 0.1), add(parent="A2", text="Under mine."), remove("A2.A1"), UNDO]
    )
    merged = V.contest(add(text="Theirs."))
    for edit in mine.to_dict()["edits"]:
        merged = merged.rebase([edit])
    assert (merged["A2"].text, merged["A2"].base_score) == ("Theirs.", 0.5)
    assert (merged["A3"].text, merged["A3"].base_score, merged["A3.A1"].text) == ("Mine.", 0.1, "Under mine.")
    assert merged.rebase(mine.edits) == Verification.load(merged.to_dict()) == merged


def test_an_edit_to_an_argument_removed_meanwhile_is_refused():
    with pytest.raises(InputError, match=r"^A1\.S1 was removed by a person\. That leaves C and S1\.$"):
        V.contest(remove("A1")).rebase(V.contest(set_score("A1.S1", 0.1)).edits)


def test_a_late_undo_takes_back_the_edit_it_meant_or_nothing():
    edited = V.contest(add())
    late = edited.contest(UNDO).edits
    merged = edited.contest(set_score("S1", 0.9)).rebase(late)
    assert ("A2" in merged, merged["S1"].base_score) == (False, 0.9)
    assert merged.contest(UNDO).arguments == V.arguments
    with pytest.raises(InputError, match="newer edit"):
        edited.contest(add(parent="A2")).rebase(late)
    with pytest.raises(InputError, match="undone already"):
        edited.contest(UNDO).rebase(late)


def test_edits_made_together_are_undone_together():
    first = V.contest(set_score("S1", 0.1))
    both = Verification.load(first.contest([add(), set_score("A2", 0.9), remove("A1")]).to_dict())
    assert both.contest(UNDO).arguments == first.arguments
    assert both.contest([UNDO, UNDO]).arguments == both.contest([UNDO] * 4).arguments == V.arguments
    assert V.rebase(both.edits).contest(UNDO).arguments == first.arguments
    with pytest.raises(InputError, match="no edit left"):
        both.contest([UNDO] * 5)


def test_an_edit_can_join_a_group_and_an_undo_inside_it_goes_back_one():
    joined = V.contest([remove("S1"), add(), UNDO], group="g")
    assert labels(joined) == ["C", "A1", "A1.S1"]
    joined = joined.with_edit(
        Add(relation="support", text="Z"), actor="person", written=Written(score=0.7), group="g"
    )
    assert joined.contest(UNDO).arguments == V.arguments


def test_what_changes_nothing_is_no_edit():
    same = [
        set_score("A1", 0.9),
        {"op": "reword", "target": "A1", "text": " Text of\r\nA1. "},
        {"op": "set_relation", "target": "A1", "relation": "attack"},
    ]
    assert V.contest(same) == V


def test_the_history_gives_old_texts_whole():
    long = "word " * 300 + "end."
    reworded = V.contest({"op": "reword", "target": "A1.S1", "text": long})
    assert words.history(reworded.contest(remove("A1"), author="Ann")) == [
        f'A person reworded A1.S1 from "Text of A1.S1." to "{long}"',
        f'A person (Ann) removed A1 and 1 argument under it: "Text of A1.", A1.S1 "{long}"',
    ]


def test_a_sign_off_is_no_edit_and_a_later_edit_puts_it_out_of_date():
    signed = Verification.load(V.sign("rejected").sign("approved", author="Ann", reason="Read.").to_dict())
    assert (signed.revision, signed.decision, V.decision) == (0, "approved", None)
    edited = signed.contest(add())
    assert (edited.decision, edited.at(0)) == (None, signed)
    for view in str, render.to_text, render.to_markdown, render.to_mermaid, render.to_svg:
        assert ("Approved by Ann" in view(signed), "out of date" in view(signed)) == (True, False)
        assert "out of date" in view(edited)
    with pytest.raises(InputError, match="Only a person"):
        V.sign("approved", actor="agent")
