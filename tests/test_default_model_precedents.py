"""The embedded default tells a corrected claim from its look-alikes."""

import os

import pytest

from argllm_graph import Ledger, Verifier
from argllm_graph.models import DEFAULT_MODEL
from tests.trees import add, tree

pytestmark = pytest.mark.skipif(
    not os.environ.get("ARGLLM_TEST_DEFAULT_MODEL"), reason="needs the default model"
)


def test_a_correction_reaches_a_paraphrase_and_a_denial_but_no_other_product():
    ledger = Ledger(":memory:")
    ledger.save(tree(claim="The Arden 2 lamp has a dimmer.").contest(add("support", 0.9)))
    verifier = Verifier(DEFAULT_MODEL, ledger=ledger, depth=0, claim_score="neutral")
    claims = (
        "A dimmer is fitted to the Arden 2 lamp.",
        "The Arden 2 lamp has no dimmer.",
        "The Arden 6 lamp has a dimmer.",
    )
    assert [verifier.verify(claim).verdict for claim in claims] == ["true", "false", "undecided"]
