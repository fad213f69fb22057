import json

import pytest
from click.testing import CliRunner
from langchain_core.messages import AIMessage
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from argllm_graph import Ledger, Verification, Verifier, acheck, check
from argllm_graph.answers import check_with
from argllm_graph.cli import main
from argllm_graph.errors import InputError, ModelError
from argllm_graph.models.chat import ChatModel
from argllm_graph.threads import Cancellation, Cancelled
from tests.scripted import Scripted, kind_of

SOURCE = "Rome is a city in Italy."


def reader(refuses="(?)"):
    """The source supports claims about Italy, attacks those about Spain, and is silent on others."""

    def override(system, question):
        if kind_of(system, question) != "side":
            return None
        claim = next((line for line in question.splitlines() if line.startswith("Claim: ")), "")
        if refuses in claim:
            return AIMessage("", response_metadata={"finish_reason": "content_filter"})
        return {"Against" if "Spain" in claim else "For" if "Italy" in claim else "Neither": 1.0}

    return Scripted(override=override)


def test_one_false_part_fails_the_whole():
    text = "Rome is in Italy. Milan is in Spain. Oslo is cold. Any questions?"
    result = check(text, reader(), evidence=SOURCE)
    assert [(c.finding, text[slice(*c.span)]) for c in result.claims] == [
        ("supported", "Rome is in Italy."),
        ("contradicted", "Milan is in Spain."),
        ("not shown", "Oslo is cold."),
    ]
    assert (result.verdict, result.strength) == ("false", result.claims[1].strength)
    assert [part.reason for part in result.skipped] == ["no claim"]


async def test_a_text_passes_only_if_every_claim_does():
    assert (await acheck("Rome is in Italy.", reader(), evidence=SOURCE)).verdict == "true"
    assert (await acheck("Rome is in Italy. Oslo is cold.", reader(), evidence=SOURCE)).verdict == "undecided"


@pytest.mark.parametrize("text", ["", "Hello! How can I help?", "```python\nprint(1)\n```"])
def test_nothing_checked_is_not_a_pass(text):
    result = check(text, reader())
    assert (result.verdict, result.strength, result.claims) == ("undecided", 0.5, [])


@pytest.mark.parametrize(
    ("rest", "options", "reason"),
    [
        ("Pisa is in Italy.", {"max_claims": 1}, "limit"),
        ("Secret is in Italy.", {}, "failed"),
        ("Italy " * 400, {}, "too long"),
    ],
    ids=["limit", "failed", "too long"],
)
def test_a_claim_that_went_unchecked_stops_a_pass(rest, options, reason):
    result = check(f"Rome is in Italy. {rest}", reader(refuses="Secret"), evidence=SOURCE, **options)
    assert [c.verdict for c in result.claims] == ["true"]
    assert (result.verdict, result.strength, result.skipped[0].reason) == ("undecided", 0.5, reason)


def test_if_every_claim_fails_the_error_is_raised():
    with pytest.raises(ModelError, match="refused"):
        check("Secret is in Italy.", reader(refuses="Secret"), evidence=SOURCE)


def test_a_check_is_one_trace_with_a_graph_run_for_each_claim():
    runs = RunCollectorCallbackHandler()
    check("Rome is in Italy. Oslo is cold.", reader(), evidence=SOURCE, config={"callbacks": [runs]})
    (root,) = runs.traced_runs
    kinds = [run.run_type for run in root.child_runs]
    assert (root.name, kinds.count("chain")) == ("check", 2) and len(kinds) > 2


def test_a_cancelled_check_stops_asking_and_stores_nothing(tmp_path):
    ledger, scope, model = Ledger(tmp_path / "ledger.db"), Cancellation(), reader()
    text = " ".join(f"Town {n} is in Italy." for n in range(100))
    with pytest.raises(Cancelled):
        verifier = Verifier(model, ledger=ledger, evidence=SOURCE)
        scope.run(check_with, verifier, text, on_claim=lambda _: scope.cancel())
    assert ledger.list() == []
    assert not any("Claim: Town 99" in question for question in model.questions)


def test_a_chat_model_checks_a_whole_answer_in_four_round_trips(monkeypatch):
    trips, ask = [], ChatModel.ask
    monkeypatch.setattr(ChatModel, "ask", lambda self, asked: trips.append(asked) or ask(self, asked))
    model = reader()
    judge = model.override
    model.override = lambda *asked: "Rome is in Italy." if kind_of(*asked) == "restate" else judge(*asked)
    check("It is in Italy.", model, question="Where is Rome?", evidence=SOURCE + " It is old.")
    assert len(trips) == 4


def test_evidence_that_went_unread_is_named(tmp_path):
    (tmp_path / "rome.txt").write_text(SOURCE)
    (tmp_path / "broken.pdf").write_text("no PDF")
    result = check("Rome is in Italy.", reader(), evidence=tmp_path)
    assert "broken.pdf" in result.to_dict()["unread"][0] and "Not read: " in str(result)


def test_a_repeated_claim_is_verified_once():
    model = reader()
    result = check("Rome is in Italy. Rome is in Italy.", model, evidence=SOURCE)
    assert [c.span for c in result.claims] == [(0, 17), (18, 35)]
    assert result.claims[0].verification is result.claims[1].verification


def test_bad_input_is_named(tmp_path):
    with pytest.raises(InputError, match="evidense"):
        check("Rome is old.", reader(), evidense=SOURCE)
    with pytest.raises(InputError, match="question must be a string"):
        check("Rome is old.", reader(), question=["Why?"])
    with pytest.raises(InputError, match="must be a string"):
        check(tmp_path)
    with pytest.raises(InputError, match="1,000,000 or fewer"):
        check("a" * 1_000_001)


def test_the_command_prints_records_with_spans_and_keeps_them(server, tmp_path):
    server.sides = {"can see": "Against"}
    (tmp_path / "source.txt").write_text("Bats can see.")
    options = ["--evidence", str(tmp_path / "source.txt"), "--model", "stub", "--base-url", server.url]
    text = "# Bats\nBats are blind."

    result = CliRunner().invoke(main, ["check", "-", *options, "--json", "--fail-on", "false"], input=text)
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["verdict"], printed["claims"][0]["span"]) == (1, "false", [7, 22])
    assert printed["skipped"] == [{"text": "Bats", "span": [2, 6], "reason": "lead-in", "error": None}]
    assert Ledger().get(printed["claims"][0]["id"]) == Verification.load(printed["claims"][0])

    (tmp_path / "answer.md").write_text(text)
    result = CliRunner().invoke(main, ["check", str(tmp_path / "answer.md"), *options])
    assert result.exit_code == 0
    assert "FALSE  1 claim: 1 contradicted." in result.stdout
    assert "Against (source.txt): Bats can see." in result.stdout


def test_the_command_refuses_standard_input_past_the_limit_of_a_file(monkeypatch):
    monkeypatch.setattr("argllm_graph.evidence.sources.MAX_FILE_BYTES", 5)
    result = CliRunner().invoke(main, ["check", "-"], input="Bats can see.")
    assert (result.exit_code, "larger than" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("island", "verdict"), [("Tolvay", "true"), ("Hesker", "false"), ("it", "undecided")]
)
def test_the_question_says_which_of_two_sections_is_meant(island, verdict):
    source = "# Tolvay\nThe walk takes 25 minutes.\n\n# Hesker\nThe walk takes 80 minutes."
    model = Scripted()
    model.override = lambda system, question: (
        {"Against" if "80" in question else "For": 1.0}
        if "takes 25" in question.partition("Text: ")[0] and kind_of(system, question) == "side"
        else None
    )
    result = check("The walk takes 25 minutes.", model, question=f"How far is {island}?", evidence=source)
    assert result.verdict == verdict
