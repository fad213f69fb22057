"""What the entailment model's readings decide, for a model whose profile has one."""

from dataclasses import replace

import pytest

from argllm_graph import Verifier
from argllm_graph.nodes.judging import truth_given
from tests.scripted import Scripted

CLAIM, DENIED = "Bats are blind.", "It is not true that Bats are blind."
IMPLIES, CONTRADICTS, NEUTRAL = (0.98, 0.001, 0.019), (0.001, 0.98, 0.019), (0.01, 0.01, 0.98)


class Reader:
    name = "reader"

    def __init__(self, readings, otherwise=NEUTRAL):
        self.readings, self.otherwise, self.pairs = readings, otherwise, []

    def read(self, pairs):
        self.pairs += pairs
        return [self.readings.get(pair, self.otherwise) for pair in pairs]


def verified(fact, supporter, attacker, readings, belief=0.5):
    model = Scripted(
        argue=lambda claim, side, number: supporter if side == "for" else attacker,
        override=lambda system, question: fact if "facts that settle" in system else None,
        truths={CLAIM: belief, "": 0.95},
    )
    verifier = Verifier(model)
    verifier.resources.profile = replace(verifier.resources.profile, recalls=True)
    verifier.resources.entailment = Reader(readings)
    return verifier.verify(CLAIM)


def test_a_recalled_fact_takes_the_side_it_leans_to_even_if_it_proves_nothing():
    v = verified("They have eyes.", "Cats purr.", "None", {("They have eyes.", CLAIM): (1e-4, 0.2, 0.8)})
    assert (v["A1"].text, v["A1"].asked_for) == ("They have eyes.", None)
    assert v["A1"].base_score > 0.9
    assert v["S1"].base_score == 0


def test_a_restatement_and_a_bare_denial_are_dropped():
    same, denial = "No bat has sight.", "Bats are not blind."
    readings = {
        (same, CLAIM): IMPLIES,
        (CLAIM, same): IMPLIES,
        (denial, CLAIM): CONTRADICTS,
        (DENIED, denial): IMPLIES,
    }
    v = verified("They have eyes.", same, denial, readings)
    assert [(d.text, d.reason) for d in v.dropped] == [(same, "repeat"), (denial, "repeat")]


def test_one_fact_counts_once_whichever_side_it_was_asked_for():
    fact, again, more = "They have eyes.", "Each has eyes.", "They have two good eyes."
    v = verified(fact, again, more, {(fact, CLAIM): IMPLIES, (fact, again): IMPLIES, (more, fact): IMPLIES})
    assert [a.text for a in v.arguments] == [CLAIM, fact]


def test_a_recalled_fact_takes_the_place_of_its_sides_argument():
    fact, further = "They have eyes.", "Fruit bats find food by sight."
    v = verified(
        fact, "They use sonar.", further, {(fact, CLAIM): CONTRADICTS, (further, CLAIM): CONTRADICTS}
    )
    assert [(d.text, d.reason) for d in v.dropped] == [(further, "surplus")]


def test_a_reason_in_new_words_is_kept_though_it_follows_from_the_claim():
    reason = "Cave dwellers steer by echoes instead."
    assert (
        verified(reason, "None", "None", {(reason, CLAIM): IMPLIES, (CLAIM, reason): IMPLIES})["S1"].text
        == reason
    )


def test_an_argument_made_to_order_yields_to_the_fact_that_the_model_recalled():
    fact, invented = "They have eyes.", "They have no eyes."
    readings = {(fact, CLAIM): CONTRADICTS, (invented, CLAIM): IMPLIES, (fact, invented): CONTRADICTS}
    v = verified(fact, invented, "None", readings)
    assert v["S1"].base_score < 0.05 < 0.9 < v["A1"].base_score


def test_an_argument_made_to_order_is_doubted_on_the_side_that_the_model_disbelieves():
    readings = {("They use sonar.", CLAIM): IMPLIES, ("They see.", CLAIM): CONTRADICTS}
    v = verified("None", "They use sonar.", "They see.", readings, belief=0.05)
    assert v["S1"].base_score == pytest.approx(v["A1"].base_score / 10)


def test_a_context_outranks_the_belief_only_where_it_settles_the_statement():
    context = "It was a wet spring. " * 200 + "The shop is open on weekdays only."
    sure, unsure = Reader({}, CONTRADICTS), Reader({}, (0.1, 0.5, 0.4))
    assert truth_given(sure, context, "The shop is open on Sunday.", 0.9) < 0.05
    assert sure.pairs[0][0] == "The shop is open on weekdays only."
    assert truth_given(sure, context, CLAIM, 0.9) == 0.9
    assert truth_given(unsure, context, "The shop is open on Sunday.", 0.9) == pytest.approx(0.9)
