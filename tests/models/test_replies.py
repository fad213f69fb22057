import pytest

from argllm_graph.errors import ModelError
from argllm_graph.models import Reply
from argllm_graph.models.replies import stated_label, stated_number, token_shares
from tests.scripted import logprobs_of


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("1", 0.01),
        ("100.", 1),
        ("Confidence: 85/100", 0.85),
        ("In 1969, so 90%.", 0.9),
        ("70, as 2 of 3 agree", 0.7),
    ],
)
def test_a_stated_number_is_found_in_its_sentence(text, score):
    assert stated_number(Reply(text)) == score


@pytest.mark.parametrize(
    "text", ["", "Likely.", "-5", "101", "Either 20 or 80.", "From 0 to 100, who knows?"]
)
def test_no_single_number_in_range_is_an_error(text):
    with pytest.raises(ModelError):
        stated_number(Reply(text))


def test_spellings_of_a_label_add_up():
    tokens = logprobs_of({"True": 0.3, " true": 0.3, "False": 0.2, "The": 0.2})["content"]
    assert token_shares(("True", "False"), tokens, "True") == pytest.approx((0.75, 0.25))


def test_a_negated_label_is_not_taken_for_the_label():
    assert stated_label(("True", "False"), Reply("It is **false**.")) == (0, 1)
    with pytest.raises(ModelError):
        stated_label(("True", "False"), Reply("It is not true."))
