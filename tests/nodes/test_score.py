import pytest

from argllm_graph import contest, verify
from argllm_graph.errors import InputError
from argllm_graph.models.calibration import Calibration, Curve
from argllm_graph.nodes.score import AUTO_BUDGET
from argllm_graph.prompts import Prompts
from tests.scripted import Scripted

CLAIM = "Bats are blind."


def test_an_argument_counts_for_the_side_it_really_takes():
    v = verify(CLAIM, Scripted(sides={"Point 1 for (Bats": "Against"}, truths={"Point 1 for": 0.9}))
    assert [(a.id, a.relation, a.asked_for) for a in v.arguments[1:]] == [
        ("A1", "attack", "support"),
        ("A2", "attack", None),
    ]


def test_a_persons_argument_is_scored_by_the_model_and_stays_on_their_side():
    model = Scripted(truths={"sonar": 0.7})
    v = contest(verify(CLAIM, model), {"op": "add", "relation": "support", "text": "They need sonar."}, model)
    assert (v["S2"].base_score, v["S2"].origin) == (pytest.approx(0.7), "person")
    assert v.edits[0].usage.calls == 2


def test_a_neutral_claim_is_never_scored():
    model = Scripted(truths={CLAIM: 0.9})
    assert verify(CLAIM, model, claim_score="neutral")["C"].base_score == 0.5
    assert CLAIM not in model.questions


def test_the_context_reaches_every_prompt():
    model = Scripted()
    verify(CLAIM, model, context="On Mars.", depth=2)
    assert [q for q in model.questions if "On Mars." not in q] == ["Is snow white? Answer True or False."]


def test_a_separate_model_does_all_the_scoring():
    writer, scorer = Scripted(), Scripted(truths={"Point 1 against": 0.33})
    assert verify(CLAIM, writer, scoring_model=scorer)["A1"].base_score == pytest.approx(0.33)
    assert not any("say None." in question for question in scorer.questions)


def calibration_for(model):
    curves = {"claim": Curve(), "argument": Curve(high=0.5)}
    return Calibration(
        name="half",
        model=model,
        scoring_model=model,
        prompts=Prompts().fingerprint,
        quantizations=[None],
        curves=curves,
    )


def test_a_calibration_acts_on_base_scores_and_the_raw_score_is_kept(tmp_path):
    calibration_for("Scripted").write(tmp_path / "c.json")
    v = verify(CLAIM, Scripted(), calibration=tmp_path / "c.json")
    assert (v["A1"].base_score, v["A1"].raw_score, v.settings.calibration) == (
        0.4,
        pytest.approx(0.8),
        "half",
    )
    assert v.strength == v.qbaf().strengths("dfquad")["C"]


def test_a_calibration_of_another_model_is_refused():
    with pytest.raises(InputError, match="fitted for openai:other"):
        verify(CLAIM, Scripted(), calibration=calibration_for("openai:other"))


def test_a_fitted_margin_holds_for_the_models_own_verdicts_unless_one_is_given():
    cautious = calibration_for("Scripted").model_copy(update={"margin": 0.35})
    margins = [
        verify(CLAIM, Scripted(), calibration=cautious, **given).settings.margin
        for given in ({}, {"margin": 0}, {"evidence": ["Bats see well."]})
    ]
    assert margins == [0.35, 0, 0.1]


def test_a_calibration_file_of_the_first_release_still_applies(tmp_path):
    first = calibration_for("Scripted").model_copy(update={"prompts": "ac68be0c1574"})
    (tmp_path / "c.json").write_text(first.model_dump_json(exclude={"margin"}))
    assert verify(CLAIM, Scripted(), calibration=tmp_path / "c.json")["A1"].base_score == 0.4


def test_auto_depth_stops_where_the_verdict_is_safe():
    v = verify(CLAIM, Scripted(truths={CLAIM: 0.05}), depth="auto")
    assert (len(v.arguments), v.verdict, v.settings.depth) == (3, "false", "auto")


def test_auto_depth_argues_on_while_the_verdict_could_turn_and_keeps_to_its_budget():
    v = verify(CLAIM, Scripted(truths={"": 0.5}), depth="auto", margin=0.01)
    assert len({a.parent for a in v.arguments[1:]}) == 1 + AUTO_BUDGET
    assert (
        len(contest(v, {"op": "expand", "target": "C"}, Scripted(), depth="auto").arguments)
        == len(v.arguments) + 2
    )
