"""Prompts that ask for one argument.

Merely asked to take a side, a small model says what it believes, twice. Made to begin "This is false
because", it argues, and invents what it must. Asked for the facts alone, it is most often right.
"""

from argllm_graph.prompts.template import Template

FOR, AGAINST, DECLINE = "This is true because", "This is false because", "None"
SOURCING = ("according",)
"""Whatever source a small model would name after this word, it has made up."""

_EXAMPLES = (
    (
        "Goldfish forget everything after three seconds.",
        AGAINST,
        "trained goldfish remember tasks for months.",
    ),
    (
        "A house cat could outrun a person.",
        FOR,
        "cats sprint at almost 50 km per hour, and few people reach 30.",
    ),
    (
        "Mozart could have listened to the radio.",
        AGAINST,
        "Mozart died in 1791, and radio began in the 1890s.",
    ),
    ("Coffee does not stunt growth.", FOR, "height depends on genes and nutrition."),
    ("A vegan would refuse a meringue.", FOR, "meringue is made of egg whites."),
    ("Sydney is the capital of Australia.", AGAINST, "the Australian government sits in Canberra."),
)


def _sided(side: str, lead: str) -> Template:
    return Template(
        "{statement}{angle}",
        "You debate claims. Give one short, specific fact that the claim does not state. Cite no sources.",
        tuple((claim, f"{begins} {fact}") for claim, begins, fact in _EXAMPLES),
        lead,
        f'\n\nWrite one sentence {side} this claim, beginning "{lead}". '
        f"If you know no fact that serves, say {DECLINE}.",
    )


SUPPORT, ATTACK = _sided("in support of", FOR), _sided("against", AGAINST)
RECALL = Template(
    "{statement}",
    "The user's claim may be true or false. Do not judge or repeat it. "
    "State, in one short sentence, the real facts that settle it.",
    tuple((claim, fact[0].upper() + fact[1:]) for claim, _, fact in _EXAMPLES),
)

# The arguments on one side are asked for at once, so each is pointed a different way.
ANGLES = ("an example", "a cause", "a figure", "a definition", "a consequence", "a date", "a comparison")


def angle(index: int) -> str:
    """
    >>> angle(0), angle(1)
    ('', '\\n(reason 2, from an example)')
    """
    return f"\n(reason {index + 1}, from {ANGLES[(index - 1) % len(ANGLES)]})" if index else ""
