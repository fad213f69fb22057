"""Each feature through Python, the graph, the tools and the command line, with a model that costs nothing.

    python -m benchmarks.interfaces [--records 100000] [--arguments 500] [--edits 1000] [--only NAME]

The first table is processor time in one warm process: milliseconds through Python, and the other interfaces
as multiples of that. They do more: a graph checkpoints and builds a review form, a tool words its result,
and a command opens a ledger, stores and draws. The tables of `benchmarks.graph` and
`benchmarks.ledger` follow; the last of them has the start-up of whole commands.
"""

import argparse
import json
import math
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import networkx as nx
from click.testing import CliRunner
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from argllm_graph import Ledger, Verifier, accept, check, cli, create_verifier, reconcile, verify_many
from argllm_graph.chat import create_chat
from argllm_graph.objections import interpret
from argllm_graph.tools import AnswerGuard, VerificationMiddleware
from argllm_graph.tools.middleware import VerificationState
from argllm_graph.verification import compare, new_id
from benchmarks import graph as overhead
from benchmarks import ledger
from benchmarks.graph import CLAIM, Instant
from benchmarks.ledger import rescoring, seconds, verification

INTERFACES = ("Python", "graph", "tools", "command")
THREAD = {"configurable": {"thread_id": "1"}}
MODEL = Instant()
NAMED_MODEL = ("--model", "instant")


def command(*arguments, holding=None):
    """A command on a ledger of its own."""
    db = f"{new_id()}.db"
    with Ledger(db) as records:
        records.save(holding or verification(1))

    def job():
        result = CliRunner().invoke(cli.main, [*map(str, arguments)], env={"ARGLLM_DB": db})
        assert result.exit_code == 0, result.output or result.exception

    return job


def tool_calls(name, *calls, holding=None, **settings):
    """One step of an agent that makes these calls together."""
    node = ToolNode(VerificationMiddleware(MODEL, **settings).tools)
    graph = StateGraph(VerificationState).add_node("tools", node).add_edge(START, "tools").compile()
    made = [{"name": name, "args": args, "id": new_id()} for args in calls]
    records = [holding.to_dict()] if holding else []

    def job():
        state = graph.invoke({"messages": [AIMessage("", tool_calls=made)], "verifications": records})
        assert all(result.status == "success" for result in state["messages"][1:]), state["messages"][1].text

    return job


def review(v, edits):
    graph = create_verifier(MODEL, review=True, checkpointer=InMemorySaver())
    graph.invoke(CLAIM, THREAD)
    graph.update_state(THREAD, {"verification": v.to_dict(), "reviewed_revision": v.revision}, "semantics")
    graph.invoke(None, THREAD)

    def job():
        record = graph.invoke(Command(resume=edits), THREAD)["verification"]
        assert record["revision"] == v.revision + len(edits)

    return job


def chat(v, words):
    graph, record = create_chat(MODEL), v.to_dict()
    return lambda: graph.invoke({"messages": [("user", words)], "verification": record})


def text_file(text):
    path = Path(f"{new_id()}.txt")
    path.write_text(text)
    return path


def sentences(count):
    return [f"The museum bought {number} paintings in {1900 + number % 97}." for number in range(count)]


def verifying(depth):
    verifier, graph = Verifier(MODEL, depth=depth), create_verifier(MODEL, depth=depth)
    yield lambda: verifier.verify(**CLAIM)
    yield lambda: graph.invoke(CLAIM)
    yield tool_calls("verify_claim", CLAIM, depth=depth)
    yield command("verify", CLAIM["claim"], "--depth", depth, *NAMED_MODEL)


def with_evidence(count):
    passages = [f"{sentence} " + "They hang in the east wing. " * 20 for sentence in sentences(count)]
    given = {"claim": sentences(1)[0], "evidence": passages}
    verifier, graph = Verifier(MODEL), create_verifier(MODEL)
    yield lambda: verifier.verify(**given)
    yield lambda: graph.invoke(given)
    yield tool_calls("verify_claim", given)
    yield command("verify", given["claim"], "--evidence", text_file("\n\n".join(passages)), *NAMED_MODEL)


def contesting(v, edits=None):
    edits = edits or [rescoring()]
    yield lambda: str(compare(v, v.contest(edits)))
    yield review(v, list(edits))
    yield tool_calls("contest_verification", {"edits": edits}, holding=v)
    yield command("contest", v.id, "--edit", json.dumps(edits), holding=v)


def objecting(v):
    words = "lower the claim to 0.3"
    yield lambda: str(compare(v, v.contest(interpret(words, v, None).edits)))
    yield chat(v, words)
    yield None
    yield command("contest", v.id, words, holding=v)


def explaining(v):
    yield lambda: str(v.explain())
    yield chat(v, "why?")
    yield tool_calls("explain_verification", {}, holding=v)
    yield command("show", v.id, holding=v)


def checking(count):
    text = " ".join(sentences(count))
    agent = create_agent(FakeListChatModel(responses=[text]), middleware=[AnswerGuard(MODEL)])
    yield lambda: check(text, MODEL)
    yield None
    yield lambda: agent.invoke({"messages": "What did the museum buy?"})
    yield command("check", text_file(text), *NAMED_MODEL)


def batching(count):
    claims, graph = [{"claim": claim} for claim in sentences(count)], create_verifier(MODEL)
    yield lambda: list(verify_many(claims, MODEL))
    yield lambda: graph.batch(claims)
    yield tool_calls("verify_claim", *claims)
    yield command("batch", text_file("\n".join(sentences(count))), "-o", f"{new_id()}.jsonl", *NAMED_MODEL)


def accepting(count):
    attacks = nx.relabel_nodes(nx.gnm_random_graph(count, 2 * count, seed=0, directed=True), "a{}".format)
    framework = {"arguments": [*attacks], "attacks": [[*attack] for attack in attacks.edges]}
    yield lambda: accept(attacks)
    yield None
    yield tool_calls("check_acceptability", framework)
    yield command("accept", text_file(json.dumps(framework)))


def reconciling(count):
    statements = sentences(count)
    yield lambda: reconcile(statements, MODEL)
    yield None
    yield tool_calls("reconcile_statements", {"statements": statements})
    yield command("reconcile", text_file("\n".join(statements)), *NAMED_MODEL)


def features(options):
    """A name, the feature's job for each interface, and its inputs by their sizes, the smallest first."""
    edits = [rescoring() for _ in range(options.edits)]
    records = {
        "2 arguments": verification(2),
        f"{options.arguments:,} arguments": verification(options.arguments),
        f"after {options.edits:,} edits": verification(6).contest(edits),
    }
    depth = round(math.log2(options.arguments + 2)) - 1
    at_once = {"10 edits at once": edits[:10], f"{options.edits:,} edits at once": edits}
    return [
        ("verify", verifying, {"2 arguments": 1, f"{2 ** (depth + 1) - 2:,} arguments": depth}),
        ("evidence", with_evidence, {"2 passages": 2, "1,000 passages": 1_000}),
        ("contest", contesting, records),
        ("contest", lambda edits: contesting(verification(6), edits), at_once),
        ("object", objecting, records),
        ("explain", explaining, records),
        ("check", checking, {"2 claims": 2, "50 claims": 50}),
        ("batch", batching, {"2 claims": 2, "100 claims": 100}),
        ("reconcile", reconciling, {"3 statements": 3, "200 statements": 200}),
        ("accept", accepting, {"10 arguments": 10, "1,000 arguments": 1_000}),
    ]


def fastest(jobs, given, rounds):
    """Jobs are made afresh for each round, since some change what they work on."""
    spent = [[job and seconds(job, 1, time.process_time) for job in jobs(given)] for _ in range(rounds)]
    return [times[0] and min(times) for times in zip(*spent, strict=True)]


def report(options):
    print(f"{'':<32}" + "".join(f"{name:>12}" for name in INTERFACES))
    for name, jobs, inputs in features(options):
        if options.only not in (None, name):
            continue
        for number, (size, given) in enumerate(inputs.items()):
            # The smallest input also pays for imports, in a round that is not the fastest.
            python, *others = fastest(jobs, given, rounds=2 if number else 4)
            ratios = "".join(f"{other / python:11.1f}x" if other else f"{'-':>12}" for other in others)
            print(f"{name:<10}{size:<22}{python * 1000:9.2f} ms{ratios}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    ledger.add_options(parser)
    parser.add_argument("--only", metavar="NAME", help="one feature of the first table, such as contest")
    options = parser.parse_args()
    # A command takes a model only by name, so here every name gives the instant one.
    named = patch("langchain.chat_models.init_chat_model", return_value=MODEL)
    with tempfile.TemporaryDirectory() as folder, chdir(folder), named:
        report(options)
    if not options.only:
        print()
        overhead.report(rounds=100)
        print()
        ledger.report(options)


if __name__ == "__main__":
    main()
