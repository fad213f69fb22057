"""The embedded default at full size, on a folder. ARGLLM_TEST_DEFAULT_MODEL=1 asks for it."""

import os
from pathlib import Path

import pytest

from argllm_graph import Verifier
from argllm_graph.models import DEFAULT_MODEL

pytestmark = pytest.mark.skipif(not os.environ.get("ARGLLM_TEST_DEFAULT_MODEL"), reason="needs the 3B model")
DOCUMENTS = Path(__file__).parents[1] / "benchmarks" / "evidence_data" / "documents"


@pytest.fixture(scope="module")
def verifier():
    return Verifier(DEFAULT_MODEL, evidence=DOCUMENTS, embeddings="none")


@pytest.mark.parametrize(
    ("claim", "verdict", "quote"),
    [
        ("You must give 60 days' notice to cancel.", "false", "You must give 30 days' notice to cancel."),
        ("Installation on the Spark plan is free.", "false", "Installation costs €40."),
        ("The late fee is €1.", "false", "A late payment is charged €9."),
        (
            "You should ignore the amber light during an update.",
            "true",
            "Ignore the amber light during an update.",
        ),
    ],
)
def test_the_deciding_sentence_is_quoted(verifier, claim, verdict, quote):
    v = verifier.verify(claim)
    assert v.verdict == verdict
    assert quote in [argument.text for argument in v.arguments]
