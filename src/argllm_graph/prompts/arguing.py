"""Prompts that ask for one argument.

Merely asked to take a side, a small model says what it believes, twice. Made to begin "This is false
because", it argues.
"""

from argllm_graph.prompts.template import Template

FOR, AGAINST = "This is true because", "This is false because"

_SYSTEM = "You debate claims. Answer with one short, specific fact. Do not repeat the claim."
_EXAMPLES = (
    (
        "Goldfish forget everything after three seconds.",
        f"{AGAINST} trained goldfish remember tasks for months.",
    ),
    ("A cat could outrun a person.", f"{FOR} cats can sprint at almost 50 km per hour."),
    ("Coffee does not stunt growth.", f"{FOR} long studies found no link between coffee and height."),
    ("Sydney is the capital of Australia.", f"{AGAINST} the Australian government sits in Canberra."),
)
_CUE = (
    '\n\nWrite one sentence {side} this claim, beginning "{lead}". If you know no fact that serves, say None.'
)

SUPPORT = Template("{statement}{angle}", _SYSTEM, _EXAMPLES, FOR, _CUE.format(side="in support of", lead=FOR))
ATTACK = Template(
    "{statement}{angle}", _SYSTEM, _EXAMPLES, AGAINST, _CUE.format(side="against", lead=AGAINST)
)

# The arguments on one side are asked for at once, so each is pointed a different way.
ANGLES = ("an example", "a cause", "a figure", "a definition", "a consequence", "a source", "a comparison")


def angle(index: int) -> str:
    """
    >>> angle(0), angle(1)
    ('', '\\n(reason 2, from an example)')
    """
    return f"\n(reason {index + 1}, from {ANGLES[(index - 1) % len(ANGLES)]})" if index else ""
