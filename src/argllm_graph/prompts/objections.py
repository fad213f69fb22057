"""Prompts for a message that the grammar does not cover.

A small model cannot pick the right edit from a whole tree, but it can do three smaller things: say what kind
of message this is, restate it as commands in the person's own terms, and match a topic to a text.
"""

from dataclasses import replace

from argllm_graph.prompts.template import Template

_MESSAGE = 'Message: "{words}"'
SCHEMA = {
    "title": "Answer",
    "type": "object",
    "properties": {"answer": {"type": "string", "description": "One line, as in the examples."}},
    "required": ["answer"],
    "additionalProperties": False,
}


def _about_messages(system: str, examples: dict[str, str]) -> Template:
    pairs = tuple((_MESSAGE.format(words=words), answer) for words, answer in examples.items())
    return Template(_MESSAGE, system, pairs)


KINDS = ("Edit", "Score", "Weak", "Strong", "Undo", "Fact", "Question", "Suppose", "Keep", "Verdict", "Chat")
KIND = _about_messages(
    """A reviewer is looking at a claim and its scored arguments, which have ids such as S1, A2 and A1.S1. \
Classify the reviewer's message.
Edit: asks to remove, add, reword, move or explore arguments
Undo: takes back an earlier change
Score: gives an argument a number
Weak: thinks less of an argument
Strong: thinks more of an argument
Fact: states something about the world, and mentions no argument
Question: asks for information or an explanation
Suppose: wonders what a change would do, without asking for it
Keep: says to leave something as it is
Verdict: demands or signs off the verdict on the whole claim
Chat: small talk""",
    {
        "the attention point is overblown": "Weak",
        "why is S2 only 0.4?": "Question",
        "never lower A1": "Keep",
        "Teachers rely on phone apps in science lessons.": "Fact",
        "could we chuck the expense argument?": "Edit",
        "landline point: 15%": "Score",
        "what would happen without the lockers point?": "Suppose",
        "I'm a teacher, and the bullying argument matters more than that": "Strong",
        "which objection counts the most": "Question",
        "thanks, off to lunch": "Chat",
        "can you think of more on both sides of A2?": "Edit",
        "just call the claim false": "Verdict",
        "A3 is false, I wouldn't bet on it": "Weak",
        "that's wrong, the bridge was rebuilt in 1950": "Fact",
        "leave S1 but lose its replies": "Edit",
        "S2 feels like two thirds to me": "Score",
        "do scores under S1 affect the claim?": "Question",
        "my boss would have dropped S1, I wouldn't": "Keep",
        "don't sneeze at the exam point": "Strong",
        "had it rained I might have rated S2 higher": "Suppose",
        "in answer to the lockers point: they are already paid for": "Edit",
        "L'argomento del sondaggio non mi convince": "Weak",
        "funny, my uncle taught at a school like that": "Chat",
    },
)

COMMANDS = _about_messages(
    """Restate a reviewer's message about some scored arguments as commands, joined by ";". Follow the \
reviewer's last word.
Commands: set X SCORE, lower X, raise X, remove X, expand X (think of more arguments about it), \
flip X (put it on the other side), reword X "text", attack X "text", support X "text", undo.
X is an id from the message, C for the claim, a position, or a [topic]. X is ? if the message does not say \
which. If the message breaks off, answer unfinished.""",
    {
        "the attention point is overblown": "lower [attention]",
        "chuck out the argument about expense pls": "remove [expense]",
        "S1 seven in ten, and what rebuts A1 15%": "set S1 0.7; set all objections of A1 0.15",
        "delete S1, oops, S2": "remove S2",
        "I'd like S1 changed to": "unfinished",
        "scrap all the supports other than the bullying one": "remove all supports except [bullying]",
        "don't write off the landline point so quickly": "raise [landline]",
        "S3.A1 is thin, can you come up with pros and cons for it?": "expand S3.A1",
        "lower S2 a shade, and lift the coach one to 0.6": "lower S2 slightly; set [coach] 0.6",
        "I want more arguments about the lockers": "expand [lockers]",
        "get rid of one of the supports": "remove ?",
        "A2 is on the wrong side, as it saves money. Make it a support": "flip A2",
        "Togli il terzo argomento a favore": "remove third support",
        "put in a counter to S2, it just moves to the evening": 'attack S2 "it just moves to the evening"',
        "bring the top two points against down to 0.2": "set first two objections 0.2",
        "remove all suspicion from A3": "raise A3",
        "both reasons in favour need more weight": "raise all supports",
        "the bottom support: out": "remove last support",
        "add a support for A1 which says that": "unfinished",
        "leave S1 but lose its replies": "remove all arguments of S1",
        "you forgot a reason in favour: lunch is more sociable": 'support C "lunch is more sociable"',
        "I'm a teacher, and I'd be wary of the survey claim": "lower [survey]",
        "if the exam one were gone, would it matter?": "remove [exam]",
        "put that at 40%": "set it 0.4",
        "got any other reasons in favour?": "expand C for",
        "think up further objections": "expand C against",
        "my answer to the lockers point: they are paid for": 'attack [lockers] "they are paid for"',
        "have A1 say Parents worry": 'reword A1 "Parents worry"',
        "A2 .3, S3 .8, lockers 0.1 and axe the exam one": "set A2 0.3; set S3 0.8; set [lockers] 0.1; "
        "remove [exam]",
        "remove A2 and also hold on to A2": "remove A2; keep A2",
        "either A1 or A2 should go up, not sure which": "raise ?",
        "what would happen without the second point?": "remove second argument",
        "just bin it": "remove it",
    },
)

EXCHANGE = 'Earlier message: "{said}"\nResponse: {reply}\n'
_PROPOSED = EXCHANGE.format(
    said="the cost one is weak", reply='Lower A2 from 0.30 to 0.12: "Lockers are dear."'
)
_WHICH = EXCHANGE.format(
    said="give one of the supports 0.9", reply="Which argument do you mean: S1, S2 or A1?"
)
_WHAT = EXCHANGE.format(said="add an objection", reply="That seems to break off. What is the rest?")
FOLLOW_UP = replace(
    COMMANDS,
    question="{earlier}" + _MESSAGE,
    examples=COMMANDS.examples
    + tuple(
        (earlier + _MESSAGE.format(words=words), answer)
        for earlier, words, answer in (
            (_PROPOSED, "no, the other one", "lower another"),
            (_WHICH, "the one about the roof", "set [roof] 0.9"),
            (_PROPOSED, "that's what I wanted", "yes"),
            (_WHAT, "phones are needed in class", 'attack C "phones are needed in class"'),
            (_PROPOSED, "no, A3", "lower A3"),
            (_PROPOSED, "nah, forget it", "no"),
            (_WHICH, "the last", "set last support 0.9"),
            (_PROPOSED, "fine, but only to 20%", "set it 0.2"),
        )
    ),
)

LETTERS = tuple("ABCDEFGHIJKL")
NONE = "None"
_MATCH = 'Arguments:\n{texts}\nWhich argument is meant by "{topic}"?'
MATCH = Template(
    _MATCH,
    f"Answer with the letter of the argument, or {NONE} if no one argument is about that.",
    (
        (
            _MATCH.format(
                texts="A. The roof leaks when it rains.\nB. Tickets are 90 dollars each.\n"
                "C. Pupils sleep too little.",
                topic="expense",
            ),
            "B",
        ),
        ('Which argument is meant by "football"?', NONE),
        ('Which argument is meant by "tiredness"?', "C"),
        ('Which argument is meant by "the remark"?', NONE),
        ('Which argument is meant by "Wasserschaden"?', "A"),
    ),
)

TOPIC = _about_messages(
    """A reviewer asks about a verdict and its arguments. Answer with what they ask about: verdict, \
overturn (what would change it), history (of edits), it (the argument just discussed), a position,\
 a [topic], or other.""",
    {
        "are you sure?": "verdict",
        "what makes the bullying point so strong?": "[bullying]",
        "what would it take to convince you?": "overturn",
        "who says so?": "it",
        "how tall is the Eiffel Tower?": "other",
        "how do I get it to come out true?": "overturn",
        "explain the second objection": "second objection",
        "which argument counted most?": "verdict",
        "what have I changed so far?": "history",
    },
)

SIDES = ("For", "Against", "Unrelated")
_STATEMENT = "Claim: {claim}\nStatement: {words}"
SIDE = Template(
    _STATEMENT,
    "Take the statement as true. Is it a reason For the claim, a reason Against it, or Unrelated to it?",
    tuple(
        (_STATEMENT.format(claim=claim, words=words), answer)
        for claim, words, answer in (
            ("Cycling is the best way to commute.", "It rains here most mornings.", "Against"),
            ("The old bridge is dangerous.", "Its cables are badly rusted.", "For"),
            ("Sugar is harmless.", "Mars has two moons.", "Unrelated"),
            ("The fair should be held in the park.", "The lawns are reseeded that very week.", "Against"),
            ("Dogs are better pets than cats.", "Cats scratch the furniture.", "For"),
            ("The letter is a forgery.", "Copper conducts heat well.", "Unrelated"),
        )
    ),
)

VERDICTS = ("True", "False", "Sign")
VERDICT = _about_messages(
    "Does the reviewer want the claim marked True, marked False, or to Sign off on the verdict as it is?",
    {
        "this claim is plain wrong": "False",
        "looks right, I accept it": "Sign",
        "it should come out true": "True",
    },
)

OPENINGS = ("Statement", "Other")
OPENING = _about_messages(
    "Is the message a Statement that could be true or false, or some Other thing, such as a greeting?",
    {
        "hi there": "Other",
        "Lower taxes raise growth": "Statement",
        "what can you do?": "Other",
        "remove A1": "Other",
        "we should move house": "Statement",
    },
)
