"""Store one of each format of this release: `python -m tests.released.make`.

Run it on the release's own code. A file that is there already is never written again.
"""

import json
import sqlite3
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from argllm_graph import Ledger, Verifier, create_verifier
from argllm_graph.batch import verify_file
from argllm_graph.chat import create_chat
from argllm_graph.models.profiles import SMOLLM2
from argllm_graph.tools import VerificationMiddleware
from tests.scripted import Scripted
from tests.tools import agents
from tests.trees import UNDO, add, remove, set_score, tree

THREAD = {"configurable": {"thread_id": "bats"}}
EVIDENCE = [
    {"text": "Every bat species has working eyes.", "source": "field guide"},
    {"text": "Bats hunt by sound — “echolocation”.", "source": "leaflet"},
    "Cats purr.",
]
PAUSED = {"configurable": {"thread_id": "paused"}}
BOTH_PAUSED = {"configurable": {"thread_id": "both paused"}}
CLAIMS = ["Bats are blind.", "Cats purr.", "Owls hoot.", "Pigs fly."]
SIDES = {"working eyes": "Against", "Cats purr": "Neither"}


def edited_record():
    verifier = Verifier(Scripted(sides=SIDES))
    v = verifier.verify("Bats are blind.", "Only living species count.", EVIDENCE)
    by_a_person = [
        set_score("A1", 0.7) | {"reason": "The guide is old."},
        add("support", 0.4, text="Some bats avoid light."),
        add("attack", None, parent="S2", text="Avoiding light takes eyes."),
        {"op": "expand", "target": "S2"},
    ]
    by_an_agent = [
        {"op": "reword", "target": "S2", "text": "Many bats shun light."},
        {"op": "set_relation", "target": "S2", "relation": "attack"},
        remove("S2.S1"),
        remove("S2"),
    ]
    v = verifier.contest(v, by_a_person, author="reviewer")
    for edit in [*by_an_agent, UNDO]:
        v = verifier.contest(v, edit, actor="agent", author="assistant")
    return v.sign("rejected", author="reviewer", reason="The agent went too far.")


def store_ledger(path, record):
    with Ledger(path) as ledger:
        ledger.save(record)
        ledger.save(tree(0.9, claim="Owls hoot.", S1=0.6, A1=0.2))


def store_review(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        graph = create_verifier(Scripted(), review=True, checkpointer=saver)
        graph.invoke({"claim": "Bats are blind."}, THREAD, durability="exit")
        graph.invoke(Command(resume=set_score("A1", 0.3)), THREAD, durability="exit")


def store_steps(path):
    """A checkpoint before each node, as when a person steps through the graph or a node fails."""
    with SqliteSaver.from_conn_string(str(path)) as saver:
        graph = create_verifier(Scripted(sides=SIDES), review=True, checkpointer=saver)
        graph.invoke({"claim": CLAIMS[0], "evidence": EVIDENCE}, PAUSED)
        graph.invoke({"claim": CLAIMS[0]}, THREAD)
        edits = [set_score("A1", 0.3), {"op": "expand", "target": "A1"}, add("support", None)]
        graph.invoke(Command(resume={"edits": edits, "done": True}), THREAD)


def store_agent(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        agent = agents.agent(VerificationMiddleware(Scripted()), saver)
        agent.invoke(agents.asking(agents.verify()), THREAD, durability="exit")
        agent.invoke(agents.asking(agents.contest(set_score("A1", 0.3))), THREAD, durability="exit")

        agent = agents.agent(VerificationMiddleware(Scripted(), review=True), saver)
        agent.invoke(agents.asking(agents.verify()), PAUSED)
        agent.invoke(Command(resume=set_score("A1", 0.3)), PAUSED)
        agent.invoke(agents.asking(*map(agents.verify, CLAIMS[:2])), BOTH_PAUSED)


def store_chat(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        chat = create_chat(Scripted(), checkpointer=saver, author="reviewer")
        for words in ("verify Cats purr.", "verify Bats are blind.", "set A1 to 0.3", "what if S1 were 0.9?"):
            chat.invoke({"messages": [("user", words)]}, THREAD, durability="exit")


def store_batch(path):
    def stop_halfway(tally):
        if tally.done == len(CLAIMS) // 2:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        verify_file(CLAIMS, path, Scripted(), concurrency=1, on_progress=stop_halfway)


def store_desk(path):
    """A correction, its sign-off, a verification that draws on it, and a retired source."""
    with Ledger(path) as ledger:
        verifier = Verifier(Scripted(), ledger=ledger)
        v = verifier.verify(CLAIMS[0])
        verifier.contest(
            v, [remove("A1"), add("support", 0.9, text="These bats have no eyes.")], author="editor"
        )
        ledger.sign(v.id, "approved", author="editor", reason="Seen.")
        verifier.verify(CLAIMS[0])
        ledger.retire("leaflet", author="editor", reason="Out of print.")


def main():
    folder = Path(__file__).with_name(version("argllm-graph"))
    folder.mkdir(exist_ok=True)
    record = edited_record()
    stores = {
        "record.json": lambda path: path.write_text(json.dumps(record.to_dict(), indent=1) + "\n"),
        "ledger.db": lambda path: store_ledger(path, record),
        "review.db": store_review,
        "steps.db": store_steps,
        "agent.db": store_agent,
        "chat.db": store_chat,
        "batch.jsonl": store_batch,
        "desk.db": store_desk,
        "calibration.json": SMOLLM2.calibration.write,
    }
    for name, store in stores.items():
        if not (path := folder / name).exists():
            store(path)
            if path.suffix == ".db":
                with closing(sqlite3.connect(path)) as database:
                    database.execute("VACUUM")


if __name__ == "__main__":
    main()
