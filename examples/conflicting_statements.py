"""Witnesses disagree. Find their conflicts, let a report settle some, and correct the result by hand.

python examples/conflicting_statements.py [MODEL]
"""

import sys

from argllm_graph import reconcile

STATEMENTS = [
    {"text": "The mill fire began in the boiler room.", "source": "the caretaker"},
    {"text": "The mill fire began on the roof.", "source": "a neighbour"},
    {"text": "The mill's alarm rang during the fire.", "source": "the caretaker"},
    {"text": "The mill's alarm stayed silent throughout the fire.", "source": "a passer-by"},
    {"text": "Two engines came to the mill fire.", "source": "a neighbour"},
]
REPORT = {"text": "The mill fire began in the boiler room, where a valve had failed.", "source": "report"}

model = sys.argv[1] if sys.argv[1:] else None
result = reconcile(STATEMENTS, model, evidence=[REPORT])
print(result)

if (2, 3) in result.conflicts:
    print("\nThe mill has two alarms, so both witnesses may be right. This asks no model:\n")
    print(result.strike(2, 3, author="an editor"))
