import asyncio
import json
import threading
from itertools import combinations
from math import comb

import pytest
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from argllm_graph import Ledger, Verifier, areconcile, reconcile
from argllm_graph.conflicts import reconcile_with
from argllm_graph.conflicts.finding import most_alike
from argllm_graph.errors import InputError, ModelError
from argllm_graph.tools import reconcile_tool
from tests.conflicts.judges import FIRE, REPORT, judge


def test_a_conflict_gives_a_dispute_with_a_position_for_each_side():
    result = json.loads(json.dumps(reconcile(FIRE, judge()).to_dict()))
    assert (result["conflicts"], result["undisputed"], result["defeated"]) == ([[0, 1]], [2], [])
    assert result["disputes"] == [{"statements": [0, 1], "positions": [[0], [1]], "more_positions": False}]


def test_a_model_without_token_probabilities_finds_the_same():
    assert reconcile(FIRE, judge(gives_logprobs=False)).conflicts == [(0, 1)]


def test_a_repeated_statement_is_judged_once_and_shares_its_conflicts():
    r = reconcile([*FIRE, {"text": FIRE[0], "source": "a guard"}], judge())
    assert (r.usage.calls, r.disputes[0].positions) == (3, [[0, 3], [1]])


def test_a_long_list_costs_a_few_judgements_for_each_statement_and_says_so():
    statements = [f"Fire {n} began in room {room}." for room in ("east", "west") for n in range(50)]
    r = reconcile(statements, judge())
    assert r.conflicts == [(n, n + 50) for n in range(50)]
    assert r.usage.calls <= 4 * len(statements)
    assert "Of 4,950 pairs" in str(r)


def test_the_same_sentence_about_other_subjects_does_not_crowd_out_a_rival():
    facts = [
        "began in the east wing",
        "was out by noon",
        "was seen from far",
        "did little harm",
        "is on film",
    ]
    statements = [f"Fire {n} {fact}." for n in range(100, 133) for fact in facts]
    statements += [f"Fire {n} began in a van, so the porter told our man." for n in range(100, 133)]
    ranked = most_alike(statements, None)[: 3 * len(statements)].tolist()
    assert all([5 * n, 165 + n] in ranked for n in range(33))


@pytest.mark.parametrize(("count", "settled"), [(28, True), (40, False)])
def test_a_position_joins_no_rivals_unless_the_result_says_that_it_may(count, settled):
    r = reconcile([f"Fire 1 began in {'x' * n}." for n in range(1, count + 1)], judge())
    assert (len(r.conflicts) == comb(count, 2), "may join rivals" not in str(r)) == (settled, settled)


@pytest.mark.parametrize("mark", ["{}.", "{})", "({})", "[{}]", "1.", "-", "•"])
def test_the_marks_of_a_list_are_no_part_of_its_statements(mark):
    r = reconcile([f"{mark.format(n)} {text}" for n, text in enumerate(FIRE, start=1)], judge())
    assert [s.text for s in r.statements] == FIRE


@pytest.mark.parametrize(
    "texts",
    [
        ["- 5 is the low.", "+ 5 is the low."],
        ["3. Mai it began.", "4. Mai it began."],
        ["- 5 it is.", "5 it is."],
    ],
)
def test_what_only_looks_like_a_mark_stays(texts):
    assert [s.text for s in reconcile(texts, judge()).statements] == texts


def test_the_rivals_in_a_dispute_are_compared_with_each_other():
    rivals = [f"Fire 1 began in {room}." for room in ("attic", "bay", "cellar", "den", "annex", "foyer")]
    r = reconcile([*rivals, *(f"Engine {n} came." for n in range(10, 50))], judge())
    assert r.conflicts == [*combinations(range(6), 2)]


def test_an_entailment_model_screens_the_pairs_and_the_language_model_may_veto():
    class Entailment:
        def read(self, pairs):
            return [(0, 0, 1) if "hurt" in a + b else (0, 1, 0) for a, b in pairs]

    verifier = Verifier(judge())
    verifier.resources.entailment = Entailment()
    r = reconcile_with(verifier, [*FIRE, "Another fire began in a shed."])
    assert (r.conflicts, r.usage.calls) == ([(0, 1)], 3)


def test_evidence_defeats_the_weaker_side_and_the_ledger_keeps_the_verifications(tmp_path):
    ledger = Ledger(tmp_path / "ledger.db")
    r = reconcile(FIRE, judge(), evidence=[REPORT], ledger=ledger)
    assert (r.defeated, r.undisputed, r.disputes) == ({1: [0]}, [0, 2], [])
    assert [ledger.get(checked.id).claim for checked in r.checked] == FIRE
    assert f'"{REPORT}"' in str(r)


def test_given_conflicts_ask_no_model():
    model = judge()
    assert reconcile(FIRE, model, conflicts=[[2, 0]]).conflicts == [(0, 2)]
    assert model.questions == []


def test_a_failed_judgement_is_an_error_and_never_agreement():
    model = judge()
    model.override = lambda system, question: "Perhaps."
    with pytest.raises(ModelError):
        reconcile(FIRE, model)


def test_a_call_is_one_trace():
    runs = RunCollectorCallbackHandler()
    reconcile(FIRE, judge(), evidence=[REPORT], config={"callbacks": [runs]})
    (run,) = runs.traced_runs
    assert run.name == "reconcile"
    assert len(run.child_runs) >= 6


async def test_a_cancel_stops_the_judging():
    asked, go_on, ended = threading.Event(), threading.Event(), threading.Event()

    class Ending(RunCollectorCallbackHandler):
        def _persist_run(self, run):
            ended.set()

    model = judge(delay=lambda question: (asked.set(), go_on.wait(), 0)[-1])
    statements = [f"Engine {n} came." for n in range(14)]
    task = asyncio.create_task(areconcile(statements, model, concurrency=2, config={"callbacks": [Ending()]}))
    await asyncio.to_thread(asked.wait)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    go_on.set()
    assert await asyncio.to_thread(ended.wait, 60)
    assert len(model.questions) <= 3


@pytest.mark.parametrize(
    ("statements", "settings", "message"),
    [
        ("One text.", {}, "a list, not a str"),
        ([], {}, "no statements"),
        (["A.", " "], {}, r"statements\[1\].*empty"),
        ([{"text": "A.", "sorce": "me"}], {}, "sorce"),
        (FIRE, {"conflicts": [[0, 3]]}, "from 0 to 2"),
        (FIRE, {"evidences": []}, "evidences"),
    ],
)
def test_bad_input_names_the_cause(statements, settings, message):
    with pytest.raises(InputError, match=message):
        reconcile(statements, judge(), **settings)


def test_the_tool_takes_an_empty_list_as_nothing_given():
    tool = reconcile_tool(judge())

    def call(**args):
        return tool.invoke({"name": tool.name, "args": args, "id": "1", "type": "tool_call"})

    assert "Positions: {0} or {1}" in call(statements=FIRE, conflicts=[], evidence=[]).content
    assert call(statements=FIRE, evidence=[REPORT]).artifact["defeated"] == [{"statement": 1, "by": [0]}]
    assert call(statements=FIRE, no_conflicts=True).artifact["undisputed"] == [0, 1, 2]
    assert call(statements=FIRE, conflicts=[[0, 9]]).status == "error"
