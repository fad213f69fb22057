"""What a tool call costs when the model costs nothing, against a bare LangGraph graph with as many nodes.

    python -m benchmarks.tool_overhead [--rounds 300]

"Whole call" includes LangChain's handling of each request to the model. "Added" takes off the time of the
same requests made directly. A busy machine inflates the wall time of whatever changes threads, so the
processor time of all threads is given beside it.
"""

import argparse
import asyncio
import time
from itertools import pairwise
from typing import TypedDict

import numpy as np
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.graph import START, StateGraph

from argllm_graph import create_verifier
from argllm_graph.tools import verify_claim_tool

CLAIM = {"claim": "Bats are blind."}
CALL = {"type": "tool_call", "id": "1", "name": "verify_claim", "args": CLAIM}
LABELS = [{"token": label, "logprob": -1.0} for label in ("True", "False", "For", "Against", "Neither")]


class Instant(BaseChatModel):
    """Answers at once: with even odds when asked for probabilities, else with a sentence of its own."""

    heard: list | None = None

    @property
    def _llm_type(self):
        return "instant"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        if self.heard is not None:
            self.heard.append((messages, options))
        if options.get("logprobs"):
            logprobs = {"content": [LABELS[0] | {"top_logprobs": LABELS}]}
            reply = AIMessage("True", response_metadata={"logprobs": logprobs})
        else:
            reply = AIMessage(f"Fact {hash(messages[-1].content)} bears on it.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


class BareState(TypedDict):
    claim: str


def bare_graph(nodes):
    builder = StateGraph(BareState)
    for before, node in pairwise([START, *nodes]):
        builder.add_node(node, lambda state: {"claim": state["claim"]})
        builder.add_edge(before, node)
    return builder.compile()


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


async def medians(jobs, rounds):
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = clocks()
            if asyncio.iscoroutine(result := job()):
                await result
            times[name].append(clocks() - start)
    return {name: np.median(seconds, axis=0) * 1000 for name, seconds in times.items()}


def report(rounds):
    model = Instant()
    tool, graph = verify_claim_tool(model), create_verifier(model)
    nodes = [node for node in graph.nodes if node != START]
    bare = bare_graph(nodes)
    tool.invoke(CALL)  # The first call also finds out what the model can do.
    model.heard = requests = []
    arguments = tool.invoke(CALL).artifact["arguments"]
    model.heard = None
    print(f"{len(nodes)} nodes, {len(requests)} requests to the model, {len(arguments) - 1} arguments")

    def ask_directly():
        for messages, keywords in requests:
            model.invoke(messages, **keywords)

    for method in "invoke", "ainvoke":
        jobs = {
            "bare graph": lambda method=method: getattr(bare, method)(CLAIM),
            "the requests alone": ask_directly,
            "tool, whole call": lambda method=method: getattr(tool, method)(CALL),
            "graph, whole call": lambda method=method: getattr(graph, method)(CLAIM),
        }
        ms = asyncio.run(medians(jobs, rounds))
        ms["tool, added"] = ms["tool, whole call"] - ms["the requests alone"]
        print(f"{method:<22}{'wall':>18}{'processor':>18}")
        for name, spent in ms.items():
            cells = (f"{a:7.2f} ms {a / b:6.2f}x" for a, b in zip(spent, ms["bare graph"], strict=True))
            print(f"  {name:<20}{''.join(cells)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=300)
    report(parser.parse_args().rounds)


if __name__ == "__main__":
    main()
