"""Prompts that ask for a score."""

from argllm_graph.prompts.template import Template

TRUTH_LABELS = ("True", "False")
SIDE_LABELS = ("For", "Against", "Neither")

# A small model leans to False on any denial and to True on any folklore, so the examples lean the other way.
_STATEMENTS = (
    ("Water boils at 100 degrees Celsius at sea level.", "True", "98"),
    ("Studies have proven that crystals heal the body.", "False", "2"),
    ("If you spill salt, nothing special follows from it.", "True", "90"),
    ("Sydney is the capital of Australia.", "False", "1"),
    ("Not every tall person plays basketball.", "True", "99"),
    ("Finns are the most honest people in the world.", "False", "25"),
    ("There is no good evidence that plants enjoy music.", "True", "85"),
    ("Whales are not mammals.", "False", "1"),
    ("Mermaids do not exist.", "True", "99"),
    ("Touching a toad gives you warts.", "False", "3"),
    ("An elephant is usually heavier than a horse.", "True", "97"),
    ("Students today learn less than ever before.", "False", "15"),
)

TRUTH = Template(
    "{statement}",
    "You are a sceptical fact checker. Popular beliefs, superstitions and sweeping generalisations are "
    "usually false. Cautious statements and denials of myths are usually true. Answer True or False.",
    tuple((statement, label) for statement, label, _ in _STATEMENTS),
)
CONFIDENCE = Template(
    "{statement}",
    "You are a careful fact checker. How likely is the statement to be true? "
    "Answer with one number from 0 to 100.",
    tuple((statement, number) for statement, _, number in _STATEMENTS),
)

_PAIR = "Claim: {parent}\nText: {statement}"
_PAIRS = (
    ("The bridge is safe.", "Its cables are badly rusted.", "Against"),
    ("The shop opened in 1990.", "The shop has traded since the spring of 1990.", "For"),
    ("Tea is older than coffee.", "Many people take milk in their tea.", "Neither"),
)
SIDE = Template(
    _PAIR,
    "Suppose the text is true. Does it speak for the claim or against it? Answer For, Against or Neither.",
    tuple((_PAIR.format(parent=claim, statement=text), label) for claim, text, label in _PAIRS),
)
