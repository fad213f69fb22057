import pytest

from argllm_graph.sentences import sentence_spans, whole_sentences, wording


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ask Capt. Reyes first.", "He knows."],
        ["Die Brücke wurde am 9. Mai 1931 eröffnet.", "Sie ist z. B. montags offen."],
        ["It was launched on Mar. 3, 1950.", "It sank in 1962.", "Nobody was hurt."],
        ["It opened in 1962.[doc1]", "Entry is free.[2][3]", "Come early."],
        ["Call between 7 a.m. and 9 p.m. on any day.", "It costs £3.25.", "Take bus No. 5."],
        ['He said "Go home."', "**They went.**", "(It rained.)", "Why?"],
        ["A line that is\nwrapped stays whole.", "So does this."],
        ["蝙蝠能看见。", "它们会飞。"],
    ],
)
def test_a_text_is_cut_between_its_sentences_only(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_paragraphs_and_list_items_need_no_full_stop():
    text = "Rules\n\nNever\n- smoke\n2. Run"
    assert [text[start:end] for start, end in sentence_spans(text)] == ["Rules", "Never", "- smoke", "2. Run"]


@pytest.mark.parametrize(
    ("text", "whole"),
    [("Bats see.", "Bats see."), ("Bats see. Ask Capt.", "Bats see."), ("Bats\n\nsee", ""), ("It is 2.", "")],
)
def test_cut_off_text_keeps_its_whole_sentences(text, whole):
    assert whole_sentences(text) == whole


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("-$5 million", "$5 million"),
        ("\u201318 °C", "18 °C"),
        ("\u221218 °C", "18 °C"),
        ("type O-.", "type O."),
        ("rated AA- now", "rated AA now"),
        ("in C#", "in C"),
        ("100 Mb/s", "100 MB/s"),
        ("5mW", "5MW"),
        ("6' long", '6" long'),
        ("x != y", "x = y"),
        ("(5)%", "5%"),
        ("($5 million)", "$5 million"),
        ("(5%)", "5%"),
        ("100\u00a0Mbps", "100\u00a0MBps"),
        ("6\u2019 long", "6\u201d long"),
    ],
)
def test_marks_and_case_that_change_a_figure_or_a_name_are_part_of_the_wording(one, other):
    assert wording(one) != wording(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It's RED!", "it\u2019s red"),
        ("Free (5 days only).", "free, 5 days only"),
        ("A well-made cup", "a well made cup"),
    ],
)
def test_other_marks_and_case_are_not(one, other):
    assert wording(one) == wording(other)
