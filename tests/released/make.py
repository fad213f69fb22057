"""Store a record, a ledger and a paused review of this release: `python -m tests.released.make`.

Run it once, as a release is cut. An earlier release's folder is never written again.
"""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from argllm_graph import Ledger, Verifier, create_verifier
from tests.scripted import Scripted
from tests.trees import UNDO, add, remove, set_score, tree

THREAD = {"configurable": {"thread_id": "bats"}}
EVIDENCE = [
    {"text": "Every bat species has working eyes.", "source": "field guide"},
    {"text": "Bats hunt by sound — “echolocation”.", "source": "leaflet"},
    "Cats purr.",
]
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
        UNDO,
    ]
    v = verifier.contest(v, by_a_person, author="reviewer")
    return verifier.contest(v, by_an_agent, actor="agent", author="assistant")


def store_ledger(path, record):
    with Ledger(path) as ledger:
        ledger.save(record)
        ledger.save(tree(0.9, claim="Owls hoot.", S1=0.6, A1=0.2))


def store_review(path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        graph = create_verifier(Scripted(), review=True, checkpointer=saver)
        graph.invoke({"claim": "Bats are blind."}, THREAD, durability="exit")
        graph.invoke(Command(resume=set_score("A1", 0.3)), THREAD, durability="exit")


def main():
    folder = Path(__file__).with_name(version("argllm-graph"))
    folder.mkdir()
    record = edited_record()
    (folder / "record.json").write_text(json.dumps(record.to_dict(), indent=1) + "\n")
    store_ledger(folder / "ledger.db", record)
    store_review(folder / "review.db")
    for path in folder.glob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            database.execute("VACUUM")


if __name__ == "__main__":
    main()
