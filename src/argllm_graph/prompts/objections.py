"""Prompts for a message that the grammar does not cover.

A small model cannot pick the right edit from a whole tree, but it can do three smaller things: say what kind
of message this is, restate it as commands in the person's own terms, and match a topic to a text.
"""

from argllm_graph.prompts.template import Template

_MESSAGE = 'Message: "{words}"'
SCHEMA = {
    "title": "Answer",
    "type": "object",
    "properties": {"answer": {"type": "string", "description": "One line, as in the examples."}},
    "required": ["answer"],
    "additionalProperties": False,
}


def _about_messages(system: str, examples: dict[str, str], before: str = "") -> Template:
    asked = tuple((words if "\n" in words else _MESSAGE.format(words=words)) for words in examples)
    return Template(before + _MESSAGE, system, tuple(zip(asked, examples.values(), strict=True)))


KINDS = ("Edit", "Score", "Weak", "Strong", "Fact", "Question", "Suppose", "Refuse", "Verdict", "Chat")
KIND = _about_messages(
    """A reviewer is looking at a claim and its scored arguments, which have ids such as S1, A2 and A1.S1. \
Classify the reviewer's message.
Edit: asks to remove, add, reword, move or explore arguments
Score: gives an argument a number
Weak: thinks less of an argument
Strong: thinks more of an argument
Fact: states something about the world, and mentions no argument
Question: asks for information or an explanation
Suppose: wonders what a change would do, without asking for it
Refuse: says not to make a change
Verdict: demands or signs off the verdict on the whole claim
Chat: small talk""",
    {
        "the attention point is overblown": "Weak",
        "why is S2 only 0.4?": "Question",
        "never lower A1": "Refuse",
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
        "my boss would have dropped S1, I wouldn't": "Refuse",
        "don't sneeze at the exam point": "Strong",
        "had it rained I might have rated S2 higher": "Suppose",
        "in answer to the lockers point: they are already paid for": "Edit",
        "L'argomento del sondaggio non mi convince": "Weak",
        "funny, my uncle taught at a school like that": "Chat",
    },
)

EXCHANGE = 'Earlier message: "{said}"\nResponse: {reply}\n'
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
        "S2 up a touch, and the coach one to 0.6": "raise S2 slightly; set [coach] 0.6",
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
        "put that at 40%": "set it 0.4",
        "got any other reasons in favour?": "expand C for",
        "have A1 say Parents worry": 'reword A1 "Parents worry"',
        "A2 .3, S3 .8, lockers 0.1 and axe the exam one": "set A2 0.3; set S3 0.8; set [lockers] 0.1; "
        "remove [exam]",
        "remove A2 and also hold on to A2": "remove A2; keep A2",
        "either A1 or A2 should go up, not sure which": "raise ?",
        "what would happen without the second point?": "remove second argument",
        'Earlier message: "the cost one is weak"\nResponse: Lower A2 from 0.30 to 0.12\n'
        'Message: "no, the other one"': "lower another",
    },
    before="{earlier}",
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

FOLLOW_UPS = ("Yes", "No", "Detail", "New")
_PROPOSED = EXCHANGE.format(said="the cost one is weak", reply="Lower A2 from 0.30 to 0.12")
_ASKED = EXCHANGE.format(said="get rid of one", reply="Which argument do you mean?")
FOLLOW_UP = _about_messages(
    """Classify how the last message relates to the response before it.
Yes: only agrees
No: only declines
Detail: corrects the response, or answers its question
New: anything else""",
    {
        earlier + _MESSAGE.format(words=words): answer
        for earlier, words, answer in (
            (_PROPOSED, "no, the other one", "Detail"),
            (_PROPOSED, "that's what I wanted", "Yes"),
            (_PROPOSED, "what would that do to the verdict?", "New"),
            (_ASKED, "the one about the roof", "Detail"),
            (_PROPOSED, "nah, forget it", "No"),
            (_PROPOSED, "the roof point should count for more", "New"),
            (_PROPOSED, "I meant take it out altogether", "Detail"),
            (_ASKED, "The roof was mended in May.", "New"),
        )
    },
    before="{earlier}",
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
