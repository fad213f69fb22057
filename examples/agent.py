"""An agent that verifies a claim, and contests it a turn later.

It needs a model that can call tools, which the embedded default cannot. Name one here or in ARGLLM_MODEL:

    python examples/agent.py openai:gpt-4o-mini
"""

import os
import sys

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver

from argllm_graph.tools import VerificationMiddleware

model = sys.argv[1] if sys.argv[1:] else os.environ.get("ARGLLM_MODEL", "")
if not model or model.startswith("huggingface:"):
    sys.exit(__doc__)

agent = create_agent(model, middleware=[VerificationMiddleware(model)], checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "bats"}}

for request in ["Please verify that bats are blind.", "I doubt the objection. Lower A1 to 0.3."]:
    state = agent.invoke({"messages": request}, thread)
    print(f"You: {request}\nAgent: {state['messages'][-1].text}")
    for record in state["verifications"]:
        print(f"Record: {record['verdict']} at {record['strength']:.2f}, revision {record['revision']}\n")
