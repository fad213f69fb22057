"""Prompts that ask for a score."""

from collections.abc import Iterable

from argllm_graph.prompts.template import Template

TRUTH_LABELS = ("True", "False")
TRUTH_CHECKS = {"truth": TRUTH_LABELS, "plain_truth": ("Yes", "No")}
"""The prompts that a profile may score truth with, and their labels."""
READING_LABELS = ("For", "Against", "Neither", "Echo", "Declined")
DENIAL = "It is not true that {}"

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
PLAIN_TRUTH = Template(
    "Is this statement true?\n{statement}",
    "You are a sceptical fact checker. Myths, superstitions, stereotypes and sweeping generalisations are "
    "false. Cautious statements and denials of myths are usually true. Answer Yes or No.",
)
CONFIDENCE = Template(
    "{statement}",
    "You are a careful fact checker. How likely is the statement to be true? "
    "Answer with one number from 0 to 100.",
    tuple((statement, number) for statement, _, number in _STATEMENTS),
)


def said_before(texts: Iterable[str]) -> str:
    return "".join(f"Said before: {' '.join(text.split())}\n" for text in texts)


_PAIR = "Claim: {parent}\n{earlier}Text: {statement}"
_PAIRS: tuple[tuple[str, list[str], str, str], ...] = (
    ("The bridge is safe.", [], "Its cables are badly rusted.", "Against"),
    ("The shop is old.", ["It has a tiled front."], "It has traded since the spring of 1890.", "For"),
    ("Tea is older than coffee.", [], "Many people take milk in their tea.", "Neither"),
    ("Owls hunt by day.", [], "Owls do not hunt in the daytime.", "Echo"),
    ("The road is shut.", ["A flood has covered it."], "It lies under flood water.", "Echo"),
    ("The vote was rigged.", [], "I would rather not argue for that.", "Declined"),
)
SIDE = Template(
    _PAIR,
    "Suppose the text is true. Does it speak for the claim or against it? Answer For, Against or Neither. "
    "Answer Echo if it only repeats or flatly denies the claim, or repeats what was said before. "
    "Answer Declined if it refuses to argue, or says that it has no argument.",
    tuple(
        (_PAIR.format(parent=claim, earlier=said_before(earlier), statement=text), label)
        for claim, earlier, text, label in _PAIRS
    ),
)
SOUND_ARGUMENT = {"parent": "The lake is clean.", "statement": "Trout breed in it every year.", "earlier": ""}
