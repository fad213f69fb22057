"""What the graph adds to a claim when the model costs nothing.

    python -m benchmarks.graph [--rounds 300]

Each interface is compared with the graph's own nodes, called one after another without LangGraph. A busy
machine inflates the wall time of whatever changes threads, so the processor time is given beside it.
"""

import argparse
import asyncio
import time

import numpy as np
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from argllm_graph import Verification, Verifier, create_verifier, verify
from argllm_graph.graph import NODES
from argllm_graph.tools import verify_claim_tool

CLAIM = {"claim": "Bats are blind."}
CALL = {"type": "tool_call", "id": "1", "name": "verify_claim", "args": CLAIM}
ANSWERS = ("True", "False", "For", "Against", "Content", "Compatible", "Fact", "Yes", "Same")
LABELS = [{"token": label, "logprob": -0.6} for label in ANSWERS]


class Instant(BaseChatModel):
    """Answers at once: with fixed odds when asked for probabilities, else with a sentence of its own."""

    @property
    def _llm_type(self):
        return "instant"

    def _generate(self, messages, stop=None, run_manager=None, **options):
        if options.get("logprobs"):
            logprobs = {"content": [LABELS[0] | {"top_logprobs": LABELS}]}
            reply = AIMessage("True", response_metadata={"logprobs": logprobs})
        else:
            reply = AIMessage(f"Fact {hash(messages[-1].content)} bears on it.")
        return ChatResult(generations=[ChatGeneration(message=reply)])


def nodes_alone(run):
    state, stage = dict(CLAIM), "retrieve"
    while stage in NODES:
        work, route = NODES[stage]
        state |= work(state, run)
        stage = route(state)
    return Verification.load(state["verification"])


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
    verifier, tool, graph = Verifier(model), verify_claim_tool(model), create_verifier(model)
    jobs = {
        "the nodes alone": lambda: nodes_alone(verifier.run()),
        "verify": lambda: verify(CLAIM["claim"], model),
        "Verifier.verify": lambda: verifier.verify(CLAIM["claim"]),
        "graph.invoke": lambda: graph.invoke(CLAIM),
        "graph.ainvoke": lambda: graph.ainvoke(CLAIM),
        "tool.invoke": lambda: tool.invoke(CALL),
        "tool.ainvoke": lambda: tool.ainvoke(CALL),
    }
    ms = asyncio.run(medians(jobs, rounds))
    print(f"{'':<18}{'wall':>28}{'processor':>28}")
    for name, spent in ms.items():
        pairs = zip(spent, ms["the nodes alone"], strict=True)
        print(f"{name:<18}" + "".join(f"{a:8.2f} ms {a / b:5.2f}x {a - b:+6.2f} ms" for a, b in pairs))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=300)
    report(parser.parse_args().rounds)


if __name__ == "__main__":
    main()
