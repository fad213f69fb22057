"""An agent that verifies conflicting statements, then asks which of them can be held together.

It needs a model that can call tools, which the embedded default cannot. Name one here or in ARGLLM_MODEL:

    python examples/conflicting_statements.py openai:gpt-4o-mini
"""

import os
import sys

from langchain.agents import create_agent

from argllm_graph.tools import acceptability_tool, verify_claim_tool

INSTRUCTIONS = """Verify each statement. Then give them all to check_acceptability.
Two statements that contradict each other attack each other, except that a statement whose verdict is false
does not attack one whose verdict is true. Report which statements can be held together."""
STATEMENTS = """A: Bats are blind.
B: Bats can see.
C: Many bats hunt by echolocation."""

model = sys.argv[1] if sys.argv[1:] else os.environ.get("ARGLLM_MODEL", "")
if not model or model.startswith("huggingface:"):
    sys.exit(__doc__)

agent = create_agent(model, [verify_claim_tool(model), acceptability_tool()], system_prompt=INSTRUCTIONS)
for message in agent.invoke({"messages": STATEMENTS})["messages"]:
    if message.text:
        print(f"[{message.name or message.type}]\n{message.text}\n")
