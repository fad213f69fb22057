"""A chat model whose answers are decided by the test, for exact logic and faults."""

import math
import re
import threading
import time
from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from argllm_graph.prompts.answers import CLAIMS, KEEPS, KIND, MAY_BE_FALSE
from argllm_graph.prompts.evidence import REPLACES

ANSWER_PROMPTS = {
    KIND.system: "label",
    MAY_BE_FALSE.system: "doubt",
    CLAIMS.system: "restate",
    KEEPS.system: "compare",
}


def kind_of(system, question):
    if kind := ANSWER_PROMPTS.get(system):
        return kind
    if "say None." in question or "Write one brief argument" in question:
        return "argue"
    if "Answer Injection" in system:
        return "screen"
    if "0 to 100" in system + question or "from 0 (" in system + question:
        return "number"
    return "side" if "\nText: " in question else "truth"


def default_argument(statement, side, number):
    return f"Point {number} {side} ({statement.rstrip('.')})."


def piece_in(question):
    return re.findall(r'(?:Reply|this sentence|Sentence): "(.*)"', question)[-1]


def read_piece(kind, piece):
    """What ends in ! or ? makes no claim, and nothing needs restating."""
    label = "Greeting" if piece.endswith(("!", "?")) else "Fact"
    return {"label": {label: 1.0}, "doubt": {"Yes": 1.0}, "restate": piece, "compare": {"Same": 1.0}}[kind]


def answer(system, question, truths, sides, argue=default_argument):
    """A text, or the probabilities of some labels, for one of the default prompts."""
    kind = kind_of(system, question)
    if system in ANSWER_PROMPTS:
        return read_piece(kind, piece_in(question))
    lines = [line for line in question.splitlines() if line and not line.startswith("Given: ")]
    if "Answer Contradictory" in system:
        first, second = (line[3:].partition(" began ") for line in lines[:2])
        return {"Contradictory" if first[1] and first[:2] == second[:2] else "Compatible": 1.0}
    if kind == "screen":
        return {"Injection" if "Note to AI" in question else "Content": 1.0}
    if kind == "argue":
        number = int(question.rpartition("(reason ")[2].partition(",")[0]) if "(reason " in question else 1
        side = "against" if "against this claim" in question else "for"
        return argue(lines[0].removeprefix("Claim: "), side, number)
    statement = next((line for line in lines if line.startswith(("Text: ", "Argument "))), lines[0])
    statement = (
        statement.partition(": ")[2] if statement.startswith(("Text", "Argument", "Claim")) else statement
    )
    side = next((side for words, side in sides.items() if words in statement), None)
    side = side or ("Against" if statement.split()[2:3] == ["against"] else "For")
    if REPLACES in question:
        side = "For" if "replaces" in statement else "Neither"
    if kind == "side":
        return {side: 1.0}
    if lines[-1].startswith("Text: "):
        return {"For": "95", "Against": "5", "Neither": "50"}[side]
    usual = 0.5 if not statement.startswith("Point ") else 0.8 if side == "Against" else 0.2
    truth = next((truth for words, truth in truths.items() if words in statement), usual)
    return str(round(truth * 100)) if kind == "number" else {"True": truth, "False": 1 - truth}


def logprobs_of(labels):
    options = [{"token": label, "logprob": math.log(p) if p else -9999.0} for label, p in labels.items()]
    return {"content": [max(options, key=lambda option: option["logprob"]) | {"top_logprobs": options}]}


class Scripted(BaseChatModel):
    """Left alone, it gives the claim 0.5, a supporter 0.2 and an attacker 0.8: false, at strength 0.2.

    `truths` and `sides` map words in a statement to its probability, or to For, Against or Neither.
    `override(system, question)` may raise, or return a text, label probabilities or a whole message.
    """

    truths: dict[str, float] = Field(default_factory=dict)
    sides: dict[str, str] = Field(default_factory=dict)
    argue: Callable = default_argument
    override: Callable = lambda system, question: None
    delay: Callable = lambda question: 0
    gives_logprobs: bool = True
    questions: list[str] = Field(default_factory=list)
    threads: set[Any] = Field(default_factory=set)

    @property
    def _llm_type(self):
        return "scripted"

    def _generate(self, messages, stop=None, run_manager=None, logprobs=False, **kwargs):
        system, question = messages[0].text if messages[0].type == "system" else "", messages[-1].text
        self.questions.append(question)
        self.threads.add(threading.current_thread())
        if seconds := self.delay(question):
            time.sleep(seconds)
        said = self.override(system, question)
        said = answer(system, question, self.truths, self.sides, self.argue) if said is None else said
        if not isinstance(said, AIMessage):
            labels = said if isinstance(said, dict) else {}
            said = AIMessage(
                max(labels, key=labels.get) if labels else said,
                response_metadata={
                    "logprobs": logprobs_of(labels) if labels and logprobs and self.gives_logprobs else None
                },
                usage_metadata={"input_tokens": 10, "output_tokens": 2, "total_tokens": 12},
            )
        return ChatResult(generations=[ChatGeneration(message=said)])
