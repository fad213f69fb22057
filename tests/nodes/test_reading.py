import pytest

from argllm_graph.nodes.reading import argument_sides, truth_given


class Reads:
    def __init__(self, *sides):
        self.sides, self.pairs = sides, []

    def read(self, pairs):
        self.pairs += pairs
        return [self.sides]


def test_a_neutral_argument_keeps_a_little_weight_on_the_side_it_leans_to():
    sides = argument_sides(Reads(0.015, 0.005, 0.98), "They use sonar.", "Bats are blind.")
    assert sides.neither > sides.support == pytest.approx(3 * sides.attack)
    assert sum(sides) == pytest.approx(1)


def test_a_context_outranks_the_belief_only_where_it_settles_the_statement():
    context = "It was a wet spring. " * 200 + "The shop is open on weekdays only."
    sure = Reads(0.01, 0.98, 0.01)
    assert truth_given(sure, context, "The shop is open on Sunday.", 0.9) < 0.05
    assert sure.pairs[0][0] == "The shop is open on weekdays only."
    assert truth_given(sure, context, "Bats are blind.", 0.9) == 0.9
    assert truth_given(Reads(0.1, 0.5, 0.4), context, "The shop is open on Sunday.", 0.9) == 0.9
