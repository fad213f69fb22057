"""Guard a support agent with a folder of documents: python examples/guard.py

The checker is the embedded model. The agent reads out two fixed replies, so that one is sure to be wrong.
Give `create_agent` your own model and tools instead.
"""

from pathlib import Path

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel

from argllm_graph.tools import AnswerGuard

replies = [
    "Hi there! It costs **£29** and has 40 pages. Have a lovely day!",
    "Thanks for asking! It costs **£55** and has 40 pages. Anything else?",
]
guard = AnswerGuard(evidence=Path(__file__).with_name("documents"))
agent = create_agent(FakeListChatModel(responses=replies), middleware=[guard])

for _ in replies:
    state = agent.invoke({"messages": "How much is the Classic book?"})
    print(f"[{state['answer_check']['verdict']}] {state['messages'][-1].text}\n")
    for claim in state["answer_check"]["claims"]:
        if claim["finding"] == "contradicted":
            print(f"For your team: {claim['objection']['source']['quote']}")
