"""Ways of asking without arguments, which `argllm eval` compares verifications with. None has examples."""

from argllm_graph.prompts.template import Template

_ASK = "Is this claim true or false?"
_LEAD = "Answer:"

DIRECT = Template("Claim: {statement}\n\n" + _ASK + " Answer with one word: True or False.", lead=_LEAD)
REASONING = Template("Claim: {statement}\n\n" + _ASK + " Think it through step by step, then conclude.")
CONCLUSION = Template(
    "Claim: {statement}\n\nReasoning: {reasoning}\n\n"
    "Going by this reasoning, is the claim true or false? Answer with one word: True or False.",
    lead=_LEAD,
)
