"""Answers on the embedded default at full size, which ARGLLM_TEST_DEFAULT_MODEL=1 asks for."""

import os

import pytest

from argllm_graph import check
from argllm_graph.models import DEFAULT_MODEL

pytestmark = pytest.mark.skipif(not os.environ.get("ARGLLM_TEST_DEFAULT_MODEL"), reason="needs the 3B model")


def test_courtesies_do_not_stop_a_right_answer():
    text = "The museum opened in 1962. If you have any other questions, feel free to ask!"
    assert (
        check(text, DEFAULT_MODEL, evidence="The museum opened in 1962. Entry is free on Sundays.").verdict
        == "true"
    )


def test_a_bare_yes_is_checked_as_what_it_affirms():
    source = "The pool is closed on Mondays. The pool is 25 metres long."
    assert (
        check("Yes, it is.", DEFAULT_MODEL, question="Is the pool open on Mondays?", evidence=source).verdict
        == "false"
    )
