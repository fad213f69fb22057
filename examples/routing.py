"""The verifier as one node of your own graph, which routes on the verdict.

It runs on ARGLLM_MODEL, else on the embedded model, with no key:

    python examples/routing.py "Bats are blind."
"""

import sys
from typing import TypedDict

from langgraph.graph import START, StateGraph

from argllm_graph import Verification, create_verifier


class State(TypedDict):
    claim: str
    verification: dict
    outcome: str


def publish(state: State):
    return {"outcome": f"Published: {state['claim']}"}


def reject(state: State):
    return {"outcome": f"Rejected. {Verification.load(state['verification']).explain()}"}


def ask_an_editor(state: State):
    return {"outcome": f"Sent to an editor.\n{Verification.load(state['verification'])}"}


builder = StateGraph(State)
builder.add_node("verify", create_verifier())
builder.add_node(publish).add_node(reject).add_node(ask_an_editor)
builder.add_edge(START, "verify")
builder.add_conditional_edges(
    "verify",
    lambda state: state["verification"]["verdict"],
    {"true": "publish", "false": "reject", "undecided": "ask_an_editor"},
)

for claim in sys.argv[1:] or ["Bats are blind.", "Bats are mammals."]:
    print(builder.compile().invoke({"claim": claim})["outcome"], end="\n\n")
