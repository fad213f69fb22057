"""Prompts that ask for one argument. A small model needs the examples; a large one is not hurt by them."""

from argllm_graph.prompts.template import Template

_SYSTEM = (
    "Argue the side asked for with one short, specific fact, in one sentence. "
    "Do not repeat the claim. If there is no such fact, say None."
)
_EXAMPLES = (
    (
        "Goldfish forget everything after three seconds.\nAgainst:",
        "Trained goldfish remember tasks for months.",
    ),
    ("A cat could outrun a person.\nFor:", "Cats can sprint at almost 50 km per hour."),
    ("Coffee does not stunt growth.\nFor:", "Long studies found no link between coffee and height."),
    ("Sydney is the capital of Australia.\nAgainst:", "The Australian government sits in Canberra."),
)

SUPPORT = Template("{statement}\nFor{angle}:", _SYSTEM, _EXAMPLES)
ATTACK = Template("{statement}\nAgainst{angle}:", _SYSTEM, _EXAMPLES)

# The arguments on one side are asked for at once, so each is pointed a different way.
ANGLES = ("an example", "a cause", "a figure", "a definition", "a consequence", "a source", "a comparison")


def angle(index: int) -> str:
    """
    >>> angle(0), angle(1)
    ('', ' (reason 2, from an example)')
    """
    return f" (reason {index + 1}, from {ANGLES[(index - 1) % len(ANGLES)]})" if index else ""
