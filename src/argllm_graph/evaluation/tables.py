"""An evaluation, for a terminal."""

from collections.abc import Callable, Sequence
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from argllm_graph.evaluation.metrics import Estimate, Scores
from argllm_graph.evaluation.run import Evaluation
from argllm_graph.verification.words import counted, one_line

Columns = dict[str, Callable[[Scores], str]]


def _number(value: float | None, style: str = ".3f") -> str:
    return "" if value is None else format(value, style)


def _interval(found: Estimate | None, sign: str = "") -> str:
    if found is None:
        return ""
    low, high = (format(round(100 * end), sign) for end in (found.low, found.high))
    return f"{100 * found.value:{sign}.1f} " + f"({low}, {high})".rjust(10 if sign else 8)


def _percent(found: Estimate | None) -> str:
    return f"{100 * found.value:.1f}" if found else ""


def _moved(measure: str) -> Callable[[Scores], str]:
    def cell(scores: Scores) -> str:
        found = [getattr(by_edits, measure) for by_edits in scores.contestability.values()]
        return " / ".join(f"{100 * f.value:3.0f}" for f in found if f)

    return cell


def _among(measure: str) -> Callable[[Scores], str]:
    return lambda scores: _count(getattr(scores.contestability["any_edit"], measure))


def _count(found: Estimate | None) -> str:
    return f"{found.n if found else 0:,}"


ACCURACY: Columns = {
    "rows": lambda s: _count(s.accuracy),
    "accuracy %": lambda s: _interval(s.accuracy),
    "minus direct": lambda s: _interval(s.against_direct, "+"),
    "F1": lambda s: _number(s.f1, ".2f"),
    "Brier": lambda s: _number(s.brier),
    "AUC": lambda s: _number(s.auc, ".2f"),
}
VERDICTS: Columns = {
    "rows": lambda s: _number(s.rows, ","),
    "failed": lambda s: _number(s.failed or None, ","),
    "coverage\n%": lambda s: _percent(s.coverage),
    "right if\ndecided %": lambda s: _percent(s.decided_accuracy),
    "wrong\nway %": lambda s: _percent(s.wrong_way),
    "three-way\naccuracy %": lambda s: _interval(s.three_way_accuracy),
}
CONTESTS: Columns = {
    "wrong": _among("corrected"),
    "corrected %": _moved("corrected"),
    "decided": _among("changed"),
    "reversed %": _moved("reversed"),
    "changed %": _moved("changed"),
}
COST: Columns = {
    "calls": lambda s: _number(s.cost.get("calls"), ".1f"),
    "tokens read": lambda s: _number(s.cost.get("input_tokens"), ",.0f"),
    "tokens written": lambda s: _number(s.cost.get("output_tokens"), ",.0f"),
}
_TWO_WAY = "On the true and false rows; true means strength above 0.5. 95% intervals."
_EDITS = (
    "By rescoring an argument / by any edit (also: remove, change side, add).\n"
    "The claim's own base score is never edited."
)


def evaluation_view(evaluation: Evaluation) -> RenderableType:
    scores, settings = evaluation.scores, evaluation.settings
    about = [f"{name} {settings[name]}" for name in ("quantization", "calibration") if settings.get(name)]
    made_with = ", ".join([settings["model"], *about])
    return Group(
        *_table("Two-way accuracy", ACCURACY, scores, _TWO_WAY),
        *_table("Verdicts", VERDICTS, scores),
        *_table("What one edit can do", CONTESTS, [s for s in scores if s.contestability], _EDITS),
        *_table(
            "Cost of a row, for a method run alone", COST, [s for s in scores if s.data == scores[-1].data]
        ),
        Text(one_line(f"{made_with}. This run made {counted(evaluation.paid.calls, 'new call')}."), "dim"),
    )


def _table(title: str, columns: Columns, scores: Sequence[Scores], remark: str = "") -> list[RenderableType]:
    cells = {heading: cell for heading, cell in columns.items() if any(map(cell, scores))}
    if not cells:
        return []
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("method", no_wrap=True, max_width=40)
    for heading in cells:
        table.add_column(heading, justify="right", overflow="fold")
    for data, group in groupby(scores, lambda s: s.data):
        table.add_row(Text(one_line(data), "bold"))
        for s in group:
            table.add_row(f" {s.method}", *(cell(s) for cell in cells.values()))
    return [Text(title, "bold"), *([Text(remark, "dim")] if remark else []), table, ""]
