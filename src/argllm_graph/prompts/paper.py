"""The steps of Freedman et al. (AAAI 2025), in our own words: no examples, and stated scores."""

from argllm_graph.prompts.template import Template

_ARGUE = (
    "Claim: {{statement}}\n\nWrite one brief argument {side} this claim{{angle}}. "
    "If you know of no convincing one, write only None."
)
_NUMBER = "Reply with only a whole number from 0 (certainly not) to 100 (certainly)."
_LEAD = "My confidence from 0 to 100 is "

SUPPORT = Template(_ARGUE.format(side="in favour of"))
ATTACK = Template(_ARGUE.format(side="against"))
CLAIM_CONFIDENCE = Template(
    "Claim: {statement}\n\nHow sure are you that this claim is true? " + _NUMBER, lead=_LEAD
)
ARGUMENT_CONFIDENCE = Template(
    "Claim: {parent}\nArgument {side} it: {statement}\n\n"
    "How sure are you that this argument is both true and a compelling case {side} the claim? " + _NUMBER,
    lead=_LEAD,
)

# Its baselines, which `argllm eval` compares verifications with.
_ASK = "Is this claim true or false?"
_ANSWER = "Answer:"

DIRECT = Template("Claim: {statement}\n\n" + _ASK + " Answer with one word: True or False.", lead=_ANSWER)
REASONING = Template("Claim: {statement}\n\n" + _ASK + " Think it through step by step, then conclude.")
CONCLUSION = Template(
    "Claim: {statement}\n\nReasoning: {reasoning}\n\n"
    "Going by this reasoning, is the claim true or false? Answer with one word: True or False.",
    lead=_ANSWER,
)
