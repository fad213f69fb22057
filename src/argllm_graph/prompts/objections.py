"""Prompts for the parts of an objection that its words alone do not settle."""

from argllm_graph.prompts.template import Template

OPINION_LABELS = ("Weaker", "Stronger", "Delete", "Nothing")
OPINION = Template(
    "{comment}",
    "A reader comments on argument X. Does the reader find X Weaker or Stronger, want to Delete it, "
    "or ask for Nothing? Answer in one word.",
    (
        ("X doesn't hold water", "Weaker"),
        ("X is bang on", "Stronger"),
        ("I read X yesterday", "Nothing"),
        ("chuck X", "Delete"),
        ("you are too hard on X", "Stronger"),
        ("X is about money", "Nothing"),
        ("I'd take X with a pinch of salt", "Weaker"),
        ("sort out X somehow", "Nothing"),
        ("I can't fault X", "Stronger"),
        ("I never want to see X again", "Delete"),
        ("you make too much of X", "Weaker"),
        ("X reminds me of my uncle", "Nothing"),
    ),
)

TOPIC_LABELS = ("Yes", "No")
TOPIC = Template(
    "Text: {text}\nTopic: {topic}",
    "Is the text about the topic? Answer Yes or No.",
    (
        ("Text: The roof leaks when it rains.\nTopic: water damage", "Yes"),
        ("Text: The roof leaks when it rains.\nTopic: rent", "No"),
        ("Text: Pupils sleep too little.\nTopic: exams", "No"),
        ("Text: Tickets are 90 dollars each.\nTopic: expense", "Yes"),
    ),
)
