import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from argllm_graph import Ledger, Verifier, create_verifier
from argllm_graph.chat import create_chat
from argllm_graph.conversation import retiring
from tests.scripted import Scripted

CLAIM, THREAD = "Returns are free.", {"configurable": {"thread_id": "1"}}
OLD = {"text": "Returns cost five euros.", "source": "terms/returns-2024.md", "title": "Returns in 2024"}


@pytest.fixture
def ledger():
    return Ledger(":memory:")


@pytest.fixture
def say(ledger):
    chat = create_chat(
        Scripted(sides={"five": "Against"}), ledger, InMemorySaver(), author="Ann", evidence=[OLD]
    )

    def say(words):
        reply = chat.invoke({"messages": [("user", words)]}, THREAD)["messages"][-1]
        return "\n".join(reply.response_metadata["argllm"]["lines"])

    say(f"verify {CLAIM}")
    return say


@pytest.mark.parametrize("name", ["returns-2024.md", '"returns in 2024"', "terms/returns-2024.md"])
def test_a_source_is_retired_and_restored_by_its_name_or_title(say, ledger, name):
    reply = say(f"Retire {name}: Replaced in March.")
    assert [(r.author, r.reason) for r in ledger.retired()] == [("Ann", "Replaced in March.")]
    assert all(part in reply for part in (f"(false): {CLAIM}", 'say "remove A1"'))
    assert "was retired by Ann" in say("retire")
    say(f"verify {CLAIM}")
    say(f"restore {name}.")
    say(f"verify {CLAIM}")
    assert [line.verdict for line in ledger.list()] == ["false", "undecided", "false"]


@pytest.mark.parametrize("edit", ["remove A1", "set A1 to 0"])
def test_taking_out_a_quote_offers_a_command_that_works(say, ledger, edit):
    offer = say(edit)
    assert ledger.retired() == []
    say(offer.split('"')[1])
    assert [r.source for r in ledger.retired()] == [OLD["source"]]


@pytest.mark.parametrize(
    "words", ["Retire early to live longer.", "restore A1", "retire returns-2024.md later"]
)
def test_words_that_name_no_known_source_are_no_command(ledger, words):
    v = Verifier(Scripted(), ledger=ledger).verify(CLAIM, evidence=[OLD])
    assert (retiring.carry_out(words, v, ledger, None), ledger.retired()) == ([], [])


@pytest.mark.parametrize(
    "said", ["Policy: Returns", '"Policy: Returns": Old.', "Policy: Returns: Old.", "Acme Inc."]
)
def test_a_title_may_hold_a_colon_or_end_in_a_stop(ledger, said):
    titles = ["Policy", "Policy: Returns", "Acme Inc."]
    evidence = [{"text": f"Returns are free, says {title}", "title": title} for title in titles]
    v = Verifier(Scripted(), ledger=ledger).verify(CLAIM, evidence=evidence)
    retiring.carry_out(f"retire {said}", v, ledger, None)
    assert [r.source for r in ledger.retired()] == [max((t for t in titles if t in said), key=len)]


def test_retiring_a_copy_whose_quote_was_removed_leaves_the_live_file_alone(ledger):
    live = {"text": "Returns are free.", "source": "returns-2024.md"}
    verifier = Verifier(Scripted(sides={"five": "Against"}), ledger=ledger)
    v = verifier.contest(verifier.verify(CLAIM, evidence=[live, OLD]), {"op": "remove", "target": "A1"})
    (reply,) = retiring.carry_out(f"retire {OLD['source']}", v, ledger, None)
    assert "was retired" in reply
    assert verifier.verify("Returns cost nothing.", evidence=[live, OLD])["S1"].source.name == live["source"]


def test_a_text_without_a_name_is_not_offered_for_retiring():
    v = Verifier(Scripted()).verify(CLAIM, evidence="Returns are free.")
    assert retiring.offers(v.contest({"op": "remove", "target": "S1"}).edits) == []


def test_a_reviewer_can_retire_a_source_and_is_asked_again(ledger):
    graph = create_verifier(Scripted(), review=True, ledger=ledger, checkpointer=InMemorySaver())
    graph.invoke({"claim": CLAIM, "evidence": [OLD]}, THREAD)
    assert "__interrupt__" in graph.invoke(Command(resume="retire returns-2024.md"), THREAD)
    assert [r.source for r in ledger.retired()] == ["returns-2024.md"]
