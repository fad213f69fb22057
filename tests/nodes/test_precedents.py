import pytest
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, ToolMessage
from mcp import Client

from argllm_graph import Ledger, Verification, Verifier, check, create_verifier, verify_many
from argllm_graph.chat import create_chat
from argllm_graph.mcp_server import create_server
from argllm_graph.qbaf import SEMANTICS
from argllm_graph.render import to_text
from argllm_graph.tools import AnswerGuard, VerificationMiddleware
from tests.scripted import Scripted
from tests.tools.agents import agent, asking, verify
from tests.trees import UNDO, add, remove, set_score

CLAIM, REWORDED = "The Arden lamp dims.", "You can dim the Arden lamp."
DENIED, ALIKE, VAGUE = "The Arden lamp does not dim.", "The Arden lamp blinks.", "An Arden may dim."
ANSWERS = {REWORDED: {"Same": 1.0}, DENIED: {"Opposite": 1.0}, VAGUE: {"Same": 0.5, "Different": 0.5}}
CORRECTION = [remove("A1"), add("support", 0.9, text="Mine has a dial.")]
OLD, NEW = (
    {"text": "The Arden lamp has one setting.", "source": "old.md"},
    "The dial on the Arden is a dummy.",
)


def compare(system, question):
    if question.startswith("First: "):
        return next(
            (said for claim, said in ANSWERS.items() if f"Second: {claim}" in question), {"Different": 1.0}
        )
    return None


@pytest.fixture
def ledger():
    return Ledger(":memory:")


@pytest.fixture
def model():
    return Scripted(override=compare, sides={"one setting": "Against", "dummy": "Against"})


@pytest.fixture
def verifier(model, ledger):
    return Verifier(model, ledger=ledger)


@pytest.fixture
def earlier(verifier):
    v = verifier.verify(CLAIM)
    assert v.verdict == "false"
    return verifier.contest(v, CORRECTION, author="Ann")


@pytest.mark.parametrize(("claim", "verdict"), [(CLAIM, "true"), (REWORDED, "true"), (DENIED, "false")])
def test_a_correction_carries_over_as_an_argument_that_can_be_contested(verifier, earlier, claim, verdict):
    v = verifier.verify(claim)
    assert (v.verdict, v.to_dict()["precedents"]) == (verdict, [earlier.id])
    _, carried = v.arguments
    for part in earlier.id, "Ann", earlier.edits[-1].time[:10], "Mine has a dial.":
        assert part in carried.text
    assert Verification.load(v.to_dict()) == v
    assert v.contest(remove(carried.id)).verdict == "undecided"


@pytest.mark.parametrize("semantics", SEMANTICS)
@pytest.mark.parametrize("margin", [0.1, 0.47])
def test_the_verdict_is_the_corrected_one_under_any_settings(model, ledger, earlier, semantics, margin):
    verifier = Verifier(model, ledger=ledger, semantics=semantics, margin=margin)
    assert [verifier.verify(claim).verdict for claim in (CLAIM, DENIED)] == ["true", "false"]


def test_a_look_alike_gets_nothing_and_a_doubtful_one_only_a_mention(verifier, earlier):
    alike, vague, elsewhere = (
        verifier.verify(ALIKE),
        verifier.verify(VAGUE),
        verifier.verify(CLAIM, "In 1990."),
    )
    assert (alike.precedents, alike.related) == ([], [])
    for v in vague, elsewhere:
        assert (v.precedents, v.verdict) == ([], "false")
        assert earlier.id in to_text(v)


def test_no_model_compares_claims_without_a_candidate_or_with_the_same_words(verifier, model, earlier):
    model.questions.clear()
    assert verifier.verify(CLAIM.upper()).verdict == "true"
    assert model.questions == []
    verifier.verify("The moon has no air.")
    assert not any(question.startswith("First: ") for question in model.questions)


@pytest.mark.parametrize(
    "end",
    [
        lambda ledger, id: ledger.contest(id, UNDO),
        lambda ledger, id: ledger.delete(id),
        lambda ledger, id: ledger.sign(id, "rejected"),
        lambda ledger, id: (ledger.sign(id, "rejected"), ledger.contest(id, add("support"), actor="agent")),
    ],
)
def test_what_is_undone_deleted_or_rejected_stops_carrying(verifier, ledger, earlier, end):
    assert verifier.verify(CLAIM).verdict == "true"
    end(ledger, earlier.id)
    v = verifier.verify(CLAIM)
    assert (v.verdict, v.precedents) == ("false", [])


def test_an_agents_edits_neither_carry_nor_spoil_a_persons(verifier, ledger):
    v = verifier.contest(verifier.verify(CLAIM), CORRECTION, actor="agent")
    verifier.contest(v, set_score("S1", 0.25))
    assert verifier.verify(CLAIM).precedents == []
    v = verifier.contest(verifier.verify(CLAIM), CORRECTION)
    assert (
        verifier.contest(
            v, [add("attack", 1, text="Says the agent."), set_score("C", 0)], actor="agent"
        ).verdict
        == "false"
    )
    again = verifier.verify(CLAIM)
    assert (again.verdict, "agent" in str(again)) == ("true", False)


@pytest.fixture
def short(verifier):
    v = verifier.contest(verifier.verify(CLAIM), add("support", 0.3, text="Mine has a dial."), author="Ann")
    assert v.verdict == "false"
    return v


def test_an_argument_that_fell_short_carries_with_its_force_beside_the_models_own(verifier, short):
    again, denial = verifier.verify(CLAIM), verifier.verify(DENIED)
    assert (again.strength, again.precedents) == (pytest.approx(short.strength), [short.id])
    assert [a.origin for a in again.arguments] == ["model", "model", "precedent", "model"]
    assert all(part in again["S2"].text for part in ("Ann argued", "stayed false", "Mine has a dial."))
    assert (denial["A2"].origin, denial["A2"].base_score) == ("precedent", 0.3)


def test_arguments_that_fell_short_add_up_until_one_is_struck(verifier, ledger, short):
    second = verifier.contest(verifier.verify(CLAIM), add("support", 0.1), author="Ann")
    assert verifier.verify(CLAIM).strength == pytest.approx(second.strength)
    verifier.contest(second, remove("S2"), author="Bo")
    assert verifier.verify(CLAIM).precedents == [second.id]
    ledger.delete(second.id)
    assert verifier.verify(CLAIM).precedents == [short.id]


def test_a_later_correction_overrules_the_arguments_that_it_saw_against_it(verifier, short):
    verifier.contest(verifier.verify(CLAIM), add("attack", 0.4), author="Cy")
    settled = verifier.contest(verifier.verify(CLAIM), CORRECTION, author="Bo")
    assert (settled.verdict, verifier.verify(CLAIM).precedents) == ("true", [settled.id, short.id])


def carried(v):
    return [(a.precedent.author, a.relation, a.base_score) for a in v.arguments if a.origin == "precedent"]


def test_someone_who_objects_on_the_same_record_is_no_author_of_the_correction(verifier, earlier):
    assert verifier.contest(earlier, add("attack", 0.6, text="Ann is wrong."), author="Bo").verdict == "true"
    v = verifier.verify(CLAIM)
    assert carried(v) == [("Ann", "support", 0.9), ("Bo", "attack", 0.6)]
    assert (v.precedents, "Ann is wrong." in v["S1"].text) == ([earlier.id], False)


def test_people_who_disagree_on_one_record_are_a_conflict_until_one_gives_way(verifier, earlier):
    v = verifier.contest(earlier, [remove("S2"), add("attack", 0.9)], author="Bo")
    assert (v.verdict, verifier.verify(CLAIM).reason) == ("false", "conflict")
    verifier.contest(verifier.verify(CLAIM), remove("S1"), author="ann")
    assert verifier.verify(CLAIM).verdict == "false"


def test_someone_who_finishes_what_another_began_does_not_conflict_with_them(verifier):
    begun = verifier.contest(verifier.verify(CLAIM), add("support", 0.8), author="Ann")
    finished = verifier.contest(begun, remove("A1"), author="Bo")
    assert [v.verdict for v in (begun, finished, verifier.verify(CLAIM))] == ["undecided", "true", "true"]


def test_what_a_person_takes_back_after_anothers_edit_does_not_carry(verifier):
    v = verifier.contest(verifier.verify(CLAIM), add("attack", 0.95), author="Ann")
    v = verifier.contest(v, set_score("S1", 0.25), author="Bo")
    verifier.contest(v, remove("A2"), author="Ann")
    assert verifier.verify(CLAIM).precedents == []


def test_a_person_can_take_back_a_correction_that_anothers_argument_holds_up(verifier, earlier):
    verifier.contest(verifier.verify(CLAIM), add("support", 0.4), author="Bo")
    assert verifier.contest(verifier.verify(CLAIM), remove("S1"), author="Ann").verdict == "true"
    assert carried(verifier.verify(CLAIM)) == [("Bo", "support", 0.4)]


def test_many_weak_arguments_do_not_push_out_a_correction(verifier, earlier):
    for number in range(25):
        verifier.contest(verifier.verify(CLAIM), add("support", 0.1), author=f"reader {number}")
    assert earlier.id in verifier.verify(CLAIM).precedents


def test_a_person_who_finishes_what_an_agent_began_has_corrected_it(verifier):
    v = verifier.contest(verifier.verify(CLAIM), set_score("S1", 1), actor="agent")
    v = verifier.contest(v, remove("A1"), author="Ann")
    v = verifier.contest(v, add("attack", 1), actor="agent")
    verifier.contest(v, {"op": "reword", "target": "S1", "text": "It has a dial."}, author="Ann")
    assert carried(verifier.verify(CLAIM)) == [("Ann", "support", 0.9)]


def test_a_carried_argument_is_struck_only_if_it_loses_half_its_strength(verifier, short):
    v = verifier.contest(verifier.verify(CLAIM), set_score("S2", 0.29), author="Bo")
    assert verifier.verify(CLAIM).precedents == [short.id]
    verifier.contest(v, set_score("S2", 0.1), author="Bo")
    assert verifier.verify(CLAIM).precedents == []


def test_a_rejected_correction_is_not_revived_by_a_later_edit(verifier, ledger, earlier):
    ledger.sign(earlier.id, "rejected", author="Bo")
    ledger.contest(earlier.id, set_score("S1", 0.25), author="Ann")
    assert verifier.verify(CLAIM).precedents == []
    ledger.sign(earlier.id, "approved", author="Bo")
    assert verifier.verify(CLAIM).verdict == "true"


@pytest.mark.parametrize(("score", "weight"), [(0.3, 0.3), (0.8, 0.9)])
def test_only_a_strong_argument_for_the_verdict_settles_it(verifier, score, weight):
    verifier.contest(verifier.verify(CLAIM), add("attack", score), author="Bo")
    assert carried(verifier.verify(CLAIM)) == [("Bo", "attack", weight)]


def test_contesting_a_carried_argument_names_it_and_does_not_quote_it(verifier, ledger, earlier):
    objection = [set_score("S1", 0), add("attack", 0.9, text="Mine has none.") | {"reason": "mine has none"}]
    verifier.contest(verifier.verify(CLAIM), objection, author="Bo")
    ledger.delete(earlier.id)
    grounds = f'Lowered to 0.00: what Ann said in {earlier.id}. Wrote: "Mine has none."'
    assert verifier.verify(CLAIM)["A1"].text.endswith(grounds)


def test_claims_that_differ_by_a_sign_are_compared_by_the_model(verifier):
    verifier.contest(verifier.verify("Arden made -$5 million."), CORRECTION)
    assert verifier.verify("Arden made $5 million.").precedents == []


def test_a_correction_is_found_by_its_meaning_among_many_about_one_product(model, ledger):
    class Meaning:
        def embed_documents(self, texts):
            return [[1, 0] if "dim" in text or "softer" in text else [0, 1] for text in texts]

    verifier = Verifier(model, ledger=ledger, embeddings=Meaning())
    wanted = verifier.contest(verifier.verify("The light of an Arden lamp can be made softer."), CORRECTION)
    for number in range(20):
        verifier.contest(verifier.verify(f"The Arden lamp weighs {number}."), CORRECTION)
    assert verifier.verify(REWORDED).precedents.count(wanted.id) == 1


def test_an_objection_that_fell_short_neither_undoes_a_correction_nor_is_lost(verifier, earlier):
    doubted = verifier.contest(verifier.verify(CLAIM), add("attack", 0.2), author="Ann")
    again = verifier.verify(CLAIM)
    assert (again.verdict, again.strength) == ("true", pytest.approx(doubted.strength))


def test_a_score_that_fell_short_is_no_vote_for_the_verdict(verifier):
    assert verifier.contest(verifier.verify(CLAIM), set_score("A1", 0.7)).verdict == "false"
    assert verifier.verify(CLAIM).precedents == []


@pytest.mark.parametrize(
    "objection", [[add("attack", 0.9)], [remove("S1")], [remove("S1"), add("attack", 0.9)]]
)
def test_people_who_disagree_are_a_conflict_and_each_counts_by_their_latest_word(
    verifier, earlier, objection
):
    verifier.contest(verifier.verify(CLAIM), add("support", 0.5), author="Cy")
    verifier.contest(verifier.verify(CLAIM), objection, author="Bo")
    v = verifier.verify(REWORDED)
    assert (v.verdict, v.reason, len(v.precedents)) == ("undecided", "conflict", 3)
    verifier.contest(verifier.verify(CLAIM), remove("A1"), author="Bo")
    assert verifier.verify(CLAIM).verdict == "true"


def test_removing_ones_own_correction_withdraws_it(verifier, earlier):
    verifier.contest(verifier.verify(CLAIM), remove("S1"), author="Ann")
    assert verifier.verify(CLAIM).precedents == []


def test_only_evidence_that_the_person_had_not_seen_speaks_against_them(verifier):
    v = verifier.verify(CLAIM, evidence=[OLD])
    assert (v.verdict, verifier.contest(v, CORRECTION).verdict) == ("false", "true")
    again = verifier.verify(REWORDED, evidence=[OLD])
    assert (again.verdict, again["A1"].base_score, "set aside" in str(again)) == ("true", 0, True)
    assert verifier.verify(REWORDED, evidence=[OLD, NEW]).verdict != "true"


def test_a_passage_stays_overruled_when_the_person_adds_to_their_correction(verifier):
    verifier.contest(verifier.verify(CLAIM, evidence=[OLD]), CORRECTION)
    latest = verifier.contest(verifier.verify(CLAIM), add("support"))
    v = verifier.verify(CLAIM, evidence=[OLD])
    assert (v.verdict, v.precedents) == ("true", [latest.id])


def test_a_passage_that_has_been_turned_by_added_words_is_new_evidence(verifier):
    before = {"text": "The Arden lamp has a dial.", "source": "lamp.md"}
    verifier.contest(verifier.verify(CLAIM, evidence=[before]), add("support"))
    v = verifier.verify(CLAIM, evidence=[before | {"text": f"{before['text']} {NEW}"}])
    assert (len(v.precedents), v.reason) == (1, "conflict")


def test_a_retired_source_is_left_out_and_named_until_it_is_restored(verifier, ledger):
    ledger.retire("old.md", author="Ann", reason="Withdrawn.")
    v = verifier.verify(CLAIM, evidence=[OLD])
    assert (len(v.arguments), '"old.md" was retired by Ann' in to_text(v)) == (1, True)
    ledger.restore("old.md")
    assert verifier.verify(CLAIM, evidence=[OLD]).verdict == "false"


@pytest.mark.parametrize(
    ("retired", "left"),
    [
        ("archive/lamp.md", ["lamp.md"]),
        ("docs/lamp.md", ["archive/lamp.md"]),
        ("lamp.md", []),
        ("x/lamp.md", ["archive/lamp.md", "lamp.md"]),
    ],
)
def test_a_path_retires_only_the_files_whose_own_paths_end_with_it(verifier, ledger, tmp_path, retired, left):
    (tmp_path / "docs/archive").mkdir(parents=True)
    (tmp_path / "docs/lamp.md").write_text(NEW)
    (tmp_path / "docs/archive/lamp.md").write_text(OLD["text"])
    ledger.retire(retired)
    v = verifier.verify(CLAIM, evidence=tmp_path / "docs")
    assert sorted(a.source.name for a in v.arguments[1:]) == left


def test_a_text_is_retired_by_a_longer_path_unless_another_is_cited_by_that(verifier, ledger):
    live, archived = {"text": NEW, "source": "lamp.md"}, OLD | {"source": "archive/lamp.md"}
    ledger.retire("docs/lamp.md")
    assert len(verifier.verify(CLAIM, evidence=[live]).arguments) == 1
    ledger.restore("docs/lamp.md")
    rested = verifier.verify(CLAIM, evidence=[archived])
    ledger.retire("archive/lamp.md")
    assert [a.source.name for a in verifier.verify(CLAIM, evidence=[live, archived]).arguments[1:]] == [
        "lamp.md"
    ]
    assert [line.id for line in ledger.list(source="archive/lamp.md")] == [rested.id]


def test_the_guard_leaves_out_a_retired_document_that_a_tool_found(model, ledger):
    result = {"type": "search_result", "source": "old.md", "title": "Lamps"}
    result["content"] = [{"type": "text", "text": CLAIM}]
    call = {"name": "search", "args": {}, "id": "1"}
    said = [
        ("user", "Does it dim?"),
        AIMessage("", tool_calls=[call]),
        ToolMessage([result], tool_call_id="1"),
    ]
    guarded = create_agent(
        FakeListChatModel(responses=[CLAIM]), middleware=[AnswerGuard(model, ledger=ledger)]
    )
    assert guarded.invoke({"messages": said})["answer_check"]["verdict"] == "true"
    ledger.retire("old.md")
    assert guarded.invoke({"messages": said})["answer_check"]["verdict"] == "undecided"


def test_it_can_be_turned_off_and_a_batch_must_ask(model, ledger, earlier):
    assert Verifier(model, ledger=ledger, precedents=False).verify(CLAIM).verdict == "false"
    assert [r.verdict for r in verify_many([CLAIM], model, ledger=ledger)] == ["false"]
    assert [r.verdict for r in verify_many([CLAIM], model, ledger=ledger, precedents=True)] == ["true"]


async def test_it_is_on_wherever_there_is_a_ledger(model, ledger, earlier):
    async with Client(create_server(Verifier(model), ledger)) as client:
        await client.call_tool("verify_claim", {"claim": CLAIM})
    await create_verifier(model, ledger=ledger).ainvoke({"claim": CLAIM})
    await create_chat(model, ledger).ainvoke({"messages": [("user", CLAIM)]})
    await agent(VerificationMiddleware(model, ledger=ledger)).ainvoke(asking(verify(CLAIM)))
    check(CLAIM, model, ledger=ledger)
    guarded = create_agent(
        FakeListChatModel(responses=[CLAIM]), middleware=[AnswerGuard(model, ledger=ledger)]
    )
    await guarded.ainvoke({"messages": [("user", "Does it dim?")]})
    assert [ledger.get(later.id).precedents for later in ledger.list()[:-1]] == [[earlier.id]] * 6
