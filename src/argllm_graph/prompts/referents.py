"""The prompt that makes a sentence stand alone. It asks only for a name, which is quick to write."""

from argllm_graph.prompts.template import Template

_QUESTION = "{earlier}\n\nIn the next sentence, who or what is [{pronoun}]?\n{statement}"
_EXAMPLES = (
    (
        "Marie Curie was born in Warsaw. Her husband was Pierre.",
        "She",
        "[She] won two Nobel Prizes.",
        "Marie Curie",
    ),
    (
        "Engineers built the old bridge over the Danube in 1849.",
        "Its",
        "[Its] towers are made of stone.",
        "the old bridge",
    ),
    ("Owls hunt mice at night.", "They", "Thanks to soft feathers, [they] fly in silence.", "owls"),
)

REFERENT = Template(
    _QUESTION,
    "Say what the word in brackets stands for. Copy a short name from the text, and write nothing else.",
    tuple(
        (_QUESTION.format(earlier=earlier, pronoun=pronoun, statement=statement), name)
        for earlier, pronoun, statement, name in _EXAMPLES
    ),
)
