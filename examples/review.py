"""Pause for a person's review, and resume it from a new process.

It needs `pip install langgraph-checkpoint-sqlite`, and runs on ARGLLM_MODEL, else on the embedded model.
Each line below is a process of its own. Only the first loads the model; the rest read reviews.db.

    python examples/review.py
    python examples/review.py '{"op": "set_score", "target": "C", "score": 0.9}'
    python examples/review.py approve
"""

import sys

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from argllm_graph import Verification, create_verifier

thread = {"configurable": {"thread_id": "bats"}}

with SqliteSaver.from_conn_string("reviews.db") as saver:
    graph = create_verifier(review=True, checkpointer=saver)
    if not sys.argv[1:]:
        result = graph.invoke({"claim": "Bats are blind."}, thread, version="v2")
    elif graph.get_state(thread).interrupts:
        result = graph.invoke(Command(resume=sys.argv[1]), thread, version="v2")
    else:
        sys.exit("No review is waiting. Start one by running this with no argument.")

print(Verification.load(result.value["verification"]))
if result.interrupts:
    problem = result.interrupts[0].value["argllm"]["error"]
    print(problem or 'Paused for review. Run this again with an edit as JSON, or with "approve".')
else:
    print("Approved.")
