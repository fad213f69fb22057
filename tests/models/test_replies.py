import pytest

from argllm_graph.errors import ModelError
from argllm_graph.models import Reply
from argllm_graph.models.replies import stated_label, stated_number, token_shares, without_thinking
from tests.scripted import logprobs_of


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("1", 0.01),
        ("100.", 1),
        ("Confidence: 85/100", 0.85),
        ("In 1969, so 90%.", 0.9),
        ("70, as 2 of 3 agree", 0.7),
        ("5\n\nAbout 70% of bats see well.", 0.05),
        ("8/10", 0.8),
        ("I'd say 7 out of 10.", 0.7),
        ("0,85", 0.85),
        ('{"confidence": 80}', 0.8),
        ("Bats can see.\n\n**5**", 0.05),
        ("The probability is 85 percent.", 0.85),
    ],
)
def test_a_stated_number_is_found_in_its_sentence(text, score):
    assert stated_number(Reply(text)) == score


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Likely.",
        "-5",
        "101",
        "Either 20 or 80.",
        "From 0 to 100, who knows?",
        "I can't help with COVID-19 claims.",
        "Apollo 11 landed on the Moon.",
        "About 70% of bats see well.",
        "1,000 studies agree.",
        "9/11 is a hard topic.",
        "1. Bats see.\n2. They hunt.",
    ],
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


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("**Against**, for bats see.", "Against"),
        ("For this claim, the text is Against", "Against"),
        ("The text speaks against the claim.", "Against"),
        ("Bats are not blind.\n\nAnswer: Against", "Against"),
        ("It is neither for nor against.", "Neither"),
        ("Neither for nor against it, since it is about tea.", "Neither"),
        ("For the claim.", "For"),
        ("Against as bats can see", "Against"),
        ("I don't think it is for", None),
        ("For or against?", None),
        ("Again, who knows.", None),
    ],
)
def test_a_stated_label_is_told_from_the_same_word_in_passing(text, label):
    labels = ("For", "Against", "Neither")
    if label:
        assert stated_label(labels, Reply(text))[labels.index(label)] == 1
    else:
        with pytest.raises(ModelError):
            stated_label(labels, Reply(text))


@pytest.mark.parametrize(
    "text", ["<thinking>12?</thinking>85", "[THINK]12?[/THINK] 85", "12?</think>85<think>"]
)
def test_each_kind_of_thinking_tag_is_skipped(text):
    assert without_thinking(text) == "85"
