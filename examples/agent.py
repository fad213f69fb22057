"""An agent that verifies a claim, and contests it a turn later.

It needs a model that can call tools. Name one here or in ARGLLM_MODEL:

    python examples/agent.py openai:gpt-4o-mini

Or, with no key, serve the default's weights with llama.cpp, and give its address. Use our chat template,
since SmolLM3's leaves tool calls out of the conversation. The embedded default then does the verifying:

    weights=$(hf download HuggingFaceTB/SmolLM3-3B --exclude '*/*' --quiet)
    python llama.cpp/convert_hf_to_gguf.py "$weights" --outtype q8_0 --outfile smollm3.gguf
    llama-server -m smollm3.gguf -c 4096 --chat-template-file examples/smollm3.jinja
    python examples/agent.py http://127.0.0.1:8080/v1

That model is a clumsy agent: it makes the edit, but may also verify the claim afresh and report that.
"""

import os
import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from argllm_graph.models import DEFAULT_MODEL
from argllm_graph.tools import VerificationMiddleware

model = sys.argv[1] if sys.argv[1:] else os.environ.get("ARGLLM_MODEL", "")
if not model or model.startswith("huggingface:"):
    sys.exit(__doc__)

if model.startswith("http"):
    chat = ChatOpenAI(base_url=model, model="local", api_key="none", temperature=0, max_tokens=300)
    middleware = VerificationMiddleware(DEFAULT_MODEL)
else:
    chat, middleware = model, VerificationMiddleware(model)

agent = create_agent(chat, middleware=[middleware], checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "bats"}}

# Asked more loosely, a small model may only say that it made the edit. The record shows what happened.
for request in [
    "Please verify that bats are blind.",
    "Please edit the arguments: set the score of A1 to 0.3, and get the new verdict.",
]:
    state = agent.invoke({"messages": request}, thread)
    print(f"You: {request}\nAgent: {state['messages'][-1].text}")
    for record in state["verifications"]:
        print(f"Record: {record['verdict']} at {record['strength']:.2f}, revision {record['revision']}\n")
