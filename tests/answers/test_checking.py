import json

import pytest
from click.testing import CliRunner
from langchain_core.messages import AIMessage

from argllm_graph import Ledger, Verification, acheck, check
from argllm_graph.cli import main
from argllm_graph.errors import InputError, ModelError
from tests.scripted import Scripted

SOURCE = "Rome is a city in Italy."


def reader(name="Rome", refuses="(?)"):
    """The source supports claims about Italy, attacks those about Spain, and is silent on others."""

    def override(system, question):
        if "who or what is [" in question:
            return name
        if "Injection" in system:
            return None
        claim = next((line for line in question.splitlines() if line.startswith("Claim: ")), "")
        if refuses in claim:
            return AIMessage("", response_metadata={"finish_reason": "content_filter"})
        return {"Against" if "Spain" in claim else "For" if "Italy" in claim else "Neither": 1.0}

    return Scripted(override=override)


def test_one_false_part_fails_the_whole():
    text = "Rome is in Italy and Milan is in Spain. Any questions?"
    result = check(text, reader(), evidence=SOURCE)
    assert [(c.verdict, text[slice(*c.span)]) for c in result.claims] == [
        ("true", "Rome is in Italy"),
        ("false", "Milan is in Spain."),
    ]
    assert (result.verdict, result.strength) == ("false", result.claims[1].strength)
    assert [part.reason for part in result.skipped] == ["question"]


async def test_a_text_passes_only_if_every_claim_does():
    assert (await acheck("Rome is in Italy.", reader(), evidence=SOURCE)).verdict == "true"
    assert (await acheck("Rome is in Italy. Oslo is cold.", reader(), evidence=SOURCE)).verdict == "undecided"


@pytest.mark.parametrize("text", ["", "Hello! How can I help?", "```\nprint(1)\n```"])
def test_nothing_checked_is_not_a_pass(text):
    model = reader()
    result = check(text, model)
    assert (result.verdict, result.strength, model.questions) == ("undecided", 0.5, [])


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


def test_only_sentences_that_lead_with_a_pronoun_are_rewritten():
    model = reader()
    text = "Rome is old. It is in Italy. In May, its parks are full. It is easy to walk there."
    assert [c.claim for c in check(text, model, evidence=SOURCE).claims] == [
        *("Rome is old.", "Rome is in Italy.", "In May, Rome's parks are full.", "It is easy to walk there.")
    ]
    assert sum("who or what" in question for question in model.questions) == 2


def test_a_name_stays_in_view_through_a_run_of_pronouns():
    text = "Rome is old. " + "It has a great many churches, fountains, squares, parks, hills or ruins. " * 10
    assert all(c.claim.startswith("Rome") for c in check(text, reader(), evidence=SOURCE).claims)


@pytest.mark.parametrize("name", ["Milan", "ancient Rome", "Rome is old", "", "It"])
def test_a_name_that_adds_anything_is_rejected(name):
    claim = check("Rome is old. It is in Italy.", reader(name), evidence=SOURCE).claims[1]
    assert claim.claim == "It is in Italy."
    assert "Rome is old." in claim.verification.context


def test_a_repeated_claim_is_verified_once():
    model = reader()
    result = check("Rome is in Italy. Rome is in Italy.", model, evidence=SOURCE)
    assert [c.span for c in result.claims] == [(0, 17), (18, 35)]
    assert sum(q.startswith("Claim: ") for q in model.questions) == 1


def test_bad_input_is_named(tmp_path):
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
    assert printed["skipped"] == [{"text": "# Bats", "span": [0, 6], "reason": "heading", "error": None}]
    assert Ledger().get(printed["claims"][0]["id"]) == Verification.load(printed["claims"][0])

    (tmp_path / "answer.md").write_text(text)
    result = CliRunner().invoke(main, ["check", str(tmp_path / "answer.md"), *options])
    assert result.exit_code == 0
    assert "FALSE  1 claim: 1 false." in result.stdout
    assert "Against (source.txt): Bats can see." in result.stdout


def test_the_command_refuses_standard_input_past_the_limit_of_a_file(monkeypatch):
    monkeypatch.setattr("argllm_graph.evidence.sources.MAX_FILE_BYTES", 5)
    result = CliRunner().invoke(main, ["check", "-"], input="Bats can see.")
    assert (result.exit_code, "larger than" in result.stderr) == (2, True)
