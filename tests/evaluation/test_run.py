import json

import pyarrow
import pytest
from click.testing import CliRunner

from argllm_graph import Verifier
from argllm_graph.cli import main
from argllm_graph.errors import InputError, ModelError, StorageError
from argllm_graph.evaluation import METHODS, Example, ReplyStore, evaluate, read_examples, uncalibrated
from argllm_graph.models.calibration import Calibration, Curve
from argllm_graph.verification import Source
from tests.scripted import Scripted

TRUTHS = {"Bats see": 0.9, "Pigs fly": 0.1}
DATA = {"animals": [Example("a", "Bats see.", "true"), Example("b", "Pigs fly.", "false")]}


def thinker(**options):
    return Scripted(
        truths=TRUTHS, override=lambda _, q: "So it seems." if "step by step" in q else None, **options
    )


def test_all_methods_share_one_tree_and_report_their_own_cost():
    model = thinker()
    result = evaluate(DATA, Verifier(model), ["baselines", "paper"])
    calls = {scores.method: round(scores.cost["calls"]) for scores in result.scores}
    assert [calls[name] for name in ("direct", "confidence", "cot", "neutral-1-qe")] == [1, 1, 2, 4]
    arguing = [question for question in model.questions if "Write one brief argument" in question]
    assert len(arguing) == len(set(arguing)) == 2 * 6
    assert result.paid.calls == len(model.questions) <= 2 * (13 + 1 + 2) + 2


def test_depth_one_variants_grow_no_second_level():
    model = thinker()
    evaluate(DATA, Verifier(model), ["neutral-1-dfquad", "estimated-1-qe"])
    assert sum("Write one brief argument" in question for question in model.questions) == 2 * 2


def test_a_rerun_pays_only_for_new_requests(tmp_path):
    def run(methods, data=DATA, **settings):
        return evaluate(data, Verifier(thinker(), **settings), methods, ReplyStore(tmp_path / "replies.db"))

    first = run(["default"])
    assert run(["default"]).outcomes == first.outcomes
    assert run(["default", "default-no-arguments"], margin=0.3, semantics="euler").paid.calls == 0
    assert run(["default", "direct"]).paid.calls == 2
    assert run(["direct"], {"more": [*DATA["animals"], Example("c", "Owls hoot.", "true")]}).paid.calls == 1
    assert run(["direct"], prompts={"direct": "{statement}\nIs that so?"}).paid.calls == 2


def test_another_model_is_asked_anew(server):
    store = ReplyStore()
    runs = [evaluate(DATA, Verifier(name, base_url=server.url), ["direct"], store) for name in "aab"]
    assert [run.paid.calls for run in runs] == [2, 0, 2]


def test_entailment_readings_are_kept_too():
    class Reader:
        name, pairs = "reader", []

        def read(self, pairs):
            self.pairs += pairs
            return [(0.8, 0.1, 0.1)] * len(pairs)

    verifier, store = Verifier(thinker()), ReplyStore()
    verifier.resources.entailment = reader = Reader()
    first, second = (evaluate(DATA, verifier, ["default"], store) for _ in range(2))
    assert reader.pairs and len(reader.pairs) == len(set(reader.pairs))
    assert first.outcomes == second.outcomes


def test_a_bad_reply_fails_its_row_alone_and_is_asked_for_again(tmp_path):
    def run(model):
        return evaluate(DATA, Verifier(model), ["confidence"], ReplyStore(tmp_path / "replies.db"))

    (scores,) = run(Scripted(truths=TRUTHS, override=lambda _, q: "Hmm." if "Pigs" in q else None)).scores
    assert (scores.failed, scores.accuracy.n) == (1, 1)
    model = thinker()
    assert run(model).scores[0].failed == 0
    assert not any("Bats" in question for question in model.questions)
    with pytest.raises(ModelError, match="Every row failed"):
        evaluate(DATA, Verifier(Scripted(override=lambda *_: "Hmm.")), ["confidence"])


def test_evidence_and_answers_reach_the_default_and_the_baselines():
    evidence = [Source(name="book", quote="Bats can see.")]
    rows = [
        Example("a", "Bats are blind.", "false", evidence=evidence),
        Example("b", "Sure! Bats are blind. Bats are deaf.", "false", evidence=evidence, is_answer=True),
    ]
    model = thinker(sides={"can see": "Against"})
    result = evaluate({"set": rows}, Verifier(model))
    assert [scores.method for scores in result.scores] == ["direct", "confidence", "cot", "default"]
    assert result.scores[-1].accuracy.value == 1
    assert all("Bats can see." in question for question in model.questions if "Claim: " in question)


def test_a_calibration_is_fitted_on_raw_scores():
    verifier = Verifier(thinker())
    names = dict.fromkeys(["model", "scoring_model"], verifier.resources.model.name)
    curves = dict.fromkeys(["claim", "argument"], Curve(slope=0))
    prompts = verifier.resources.prompts.fingerprint
    flat = Calibration(name="flat", prompts=prompts, quantizations=[None], **names, curves=curves)
    verifications, labels = uncalibrated(DATA, Verifier(thinker(), calibration=flat))
    assert labels == ["true", "false"]
    assert [v.settings.calibration for v in verifications] == [None, None]
    assert verifications[0]["C"].base_score > 0.5


def test_a_store_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("My notes. " * 100)
    with pytest.raises(StorageError, match=r"notes\.txt"):
        ReplyStore(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "My notes. " * 100


def test_the_authors_folders_are_read(tmp_path):
    conditioned = (
        "Consider the following background information: Ann has a cough. "
        "Given the background information the following is correct: Ann is ill."
    )
    table = pyarrow.table({"claim": ["Pigs fly.", conditioned], "valid": [0, 1]})
    (folder := tmp_path / "Med" / "Experiment").mkdir(parents=True)
    with pyarrow.ipc.new_stream(folder / "data-00000-of-00001.arrow", table.schema) as stream:
        stream.write_table(table)
    assert read_examples([tmp_path]) == {
        "Med/Experiment": [
            Example("1", "Pigs fly.", "false"),
            Example("2", "Ann is ill.", "true", "Ann has a cough."),
        ]
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"id": "x", "claim": "Pigs fly."}', 'row x: A "label" is .* has none'),
        ('{"claim": "Pigs fly.", "label": "maybe"}', "not 'maybe'"),
        ('{"label": true}', 'no "claim"'),
        ("", "has no rows"),
    ],
)
def test_a_bad_row_is_refused_by_name(tmp_path, content, message):
    (tmp_path / "rows.jsonl").write_text(content)
    with pytest.raises(InputError, match=message):
        read_examples([tmp_path / "rows.jsonl"])


@pytest.fixture
def argllm_eval(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server.truths = TRUTHS
    (tmp_path / "a.csv").write_text("Claim;Label\nBats see.;TRUE\nPigs fly.;FALSE\nOwls hoot.;TRUE\n")
    (tmp_path / "b.jsonl").write_text('{"answer": "Pigs fly.", "evidence": "Pigs fly.", "label": true}')
    options = ["--model", "stub", "--base-url", server.url, "--store", "replies.db"]
    return lambda *words: CliRunner().invoke(main, ["eval", *words, *options], catch_exceptions=False)


def test_the_command_reports_each_file_and_all_pooled(argllm_eval, tmp_path):
    words = ["a.csv", "b.jsonl", "--method", "direct", "--method", "default", "--limit", "2"]
    results = json.loads(argllm_eval(*words, "--json", "-o", "rows.jsonl", "--plot", "plot.svg").stdout)[
        "results"
    ]
    assert [(r["data"], r["rows"]) for r in results if r["method"] == "default"] == [
        ("a", 2),
        ("b", 1),
        ("pooled", 3),
    ]
    assert results[0]["accuracy"]["value"] == 1 and results[-1]["against_direct"]["n"] == 3
    assert len((tmp_path / "rows.jsonl").read_text().splitlines()) == 6
    assert "Calibration: pooled" in (tmp_path / "plot.svg").read_text()

    table = argllm_eval(*words).stdout
    assert "minus direct" in table and "reversed %" in table and "made 0 new calls" in table


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--method", "oracle"], ", ".join(METHODS)),
        (["-o", "a.csv"], "would be overwritten"),
        (["--fit", "missing/fit.json"], "folder is missing"),
        (["--plot", "plot.doc"], ".png, .svg or .pdf"),
    ],
)
def test_the_command_refuses_before_it_asks_a_model(argllm_eval, server, words, message):
    result = argllm_eval("a.csv", *words)
    assert (result.exit_code, server.requests) == (2, [])
    assert message in result.stderr
