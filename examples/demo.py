"""Verify a claim, then contest it. With no ARGLLM_MODEL set, this runs on the embedded model: no key."""

from argllm_graph import Verifier
from argllm_graph.cli.options import quieten_libraries
from argllm_graph.cli.output import console, load_models, print_change, print_verification, spinner

quieten_libraries()
verifier = Verifier()
load_models(verifier)

console().rule("The model argues, and the semantics decides")
with spinner("Verifying"):
    verification = verifier.verify("The Great Wall of China is visible from the Moon.")
print_verification(verification)

console().rule("A person makes the smallest change that flips it")
contested = verification.contest(verification.explain().flips[0].edits)
print_change(verification, contested)
