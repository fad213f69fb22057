import pytest

from argllm_graph.evidence import Evidence


def quotes(*texts):
    return [passage.quote for passage in Evidence(list(texts)).find("anything", 5)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Bats can see.", "  BATS  can\nsee"),
        ("Bats, it seems, can see.", '"Bats - it seems - can see!"'),
        ("Bats can see. Owls hunt.", "Owls hunt."),
        ("蝙蝠不是瞎子。", "蝙蝠 不是瞎子"),
    ],
)
def test_the_same_words_count_once(first, second):
    assert quotes(first, second) == [first]


def test_a_passage_replaces_those_that_it_holds():
    both = "Bats can see. Owls hunt."
    assert quotes("Owls hunt.", "Cats purr.", "Bats can see.", both) == [both, "Cats purr."]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Bats are blind.", "Bats are not blind."),
        ("Bats are blind.", "It is a myth that bats are blind."),
        ("Bats are blind.", "Bats are blind?"),
        ("It is safe.", "It is safe only for mice."),
        ("It is safe.", "It is unsafe."),
        ("Ann beat Bob.", "Bob beat Ann."),
        ("Few agree.", "A few agree."),
        ("It is 1.5 m.", "It is 15 m."),
        ("It is .5 m.", "It is 5 m."),
        ("It is -5 C.", "It is 5 C."),
        ("It costs $5.", "It costs €5."),
        ("It rose 5%.", "It rose 5."),
        ("It has p < 0.05.", "It has p > 0.05."),
        ("It is 10² m.", "It is 10³ m."),
        ("It is ½ m.", "It is ¼ m."),
        ("蝙蝠是瞎子。", "蝙蝠不是瞎子。"),
        ("यह दिन है", "यह दान है"),
    ],
)
def test_a_difference_that_could_matter_keeps_both(first, second):
    assert quotes(first, second) == [first, second]
    assert quotes(second, first) == [second, first]
