"""Prompts for the parts of an objection that its words alone do not settle.

A small model picks badly from a list of edits or of arguments, but can judge a sentiment, say yes or no,
and find a word.
"""

from argllm_graph.prompts.template import Template

OPINION_LABELS = ("Negative", "Positive", "Factual")
OPINION = Template(
    "{comment}",
    "Classify the reader's opinion of the argument as Positive, Negative or Factual.",
    (
        ("this argument does not hold water", "Negative"),
        ("this argument is bang on", "Positive"),
        ("i read this argument yesterday", "Factual"),
        ("i can not fault this argument", "Positive"),
        ("this argument is about schools", "Factual"),
        ("this argument would be laughed out of court", "Negative"),
        ("sort out this argument somehow", "Factual"),
        ("this argument leaves out half the story", "Negative"),
        ("this argument settles the question", "Positive"),
        ("this argument reminds me of my uncle", "Factual"),
    ),
)

YES_OR_NO = ("Yes", "No")

_ABOUT = "Text: {text}\nTopic: {topic}"
NO_TOPIC = "other matters"
TOPIC = Template(
    _ABOUT,
    "Is the text about the topic? Answer Yes or No.",
    tuple(
        (_ABOUT.format(text=text, topic=topic), answer)
        for text, topic, answer in (
            ("The roof leaks when it rains.", "water damage", "Yes"),
            ("The roof leaks when it rains.", "rent", "No"),
            ("Pupils sleep too little.", "exams", "No"),
            ("Tickets are 90 dollars each.", "expense", "Yes"),
        )
    ),
)

_CLOSEST = 'Which word above is closest in meaning to "{topic}"?'
NEAREST_WORD = Template(
    "{texts}\n" + _CLOSEST,
    "Answer with one word copied from the text, or none.",
    (
        (
            "The roof leaks when it rains. Tickets are 90 dollars each. Pupils sleep too little.\n"
            + _CLOSEST.format(topic="expense"),
            "dollars",
        ),
        (_CLOSEST.format(topic="tiredness"), "sleep"),
        (_CLOSEST.format(topic="football"), "none"),
        (_CLOSEST.format(topic="water damage"), "leaks"),
    ),
)

_EXCHANGE = "Ann: {parent}\nBob: {text}\nDoes Bob agree with Ann?"
AGREEMENT = Template(
    _EXCHANGE,
    "Answer Yes or No.",
    tuple(
        (_EXCHANGE.format(parent=parent, text=text), answer)
        for parent, text, answer in (
            ("The school should ban phones.", "Pupils concentrate better without them.", "Yes"),
            ("Cycling is the best way to commute.", "Trains are much faster.", "No"),
            ("The old bridge is dangerous.", "Its cables are badly rusted.", "Yes"),
            ("Sugar is harmless.", "It rots teeth.", "No"),
            ("Television is bad for children.", "Some programmes teach reading.", "No"),
            ("Dogs are better pets than cats.", "Cats scratch the furniture.", "Yes"),
        )
    ),
)
