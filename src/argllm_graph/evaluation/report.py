"""An evaluation as tables for a terminal, and as a plot of how many claims of each strength are true."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from argllm_graph.errors import InputError, needs_extra
from argllm_graph.evaluation.metrics import Estimate, Scores
from argllm_graph.evaluation.run import Evaluation
from argllm_graph.verification.words import counted, one_line

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS_A_ROW = 4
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


def check_format(path: Path) -> None:
    with needs_extra("eval"):
        from matplotlib.backend_bases import FigureCanvasBase

    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"Cannot draw a plot as {path.name}. End the name with .png, .svg or .pdf.")


def calibration_plot(scores: Sequence[Scores]) -> "Figure":
    """A panel for each method, on the last data set: the pooled one, if there are several."""
    with needs_extra("eval"):
        from matplotlib.figure import Figure

    shown = [s for s in scores if s.data == scores[-1].data]
    columns = min(len(shown), PANELS_A_ROW)
    rows = math.ceil(len(shown) / columns)
    figure = Figure(figsize=(max(3 * columns, 5), 3 * rows + 0.8), dpi=130, layout="constrained")
    for number, s in enumerate(shown, start=1):
        panel = figure.add_subplot(
            rows, columns, number, aspect="equal", xlim=(-0.05, 1.05), ylim=(-0.05, 1.05)
        )
        strengths, shares = [b.strength for b in s.calibration], [b.share_true for b in s.calibration]
        total = sum(b.n for b in s.calibration)
        panel.plot([0, 1], [0, 1], "--", color="0.7", linewidth=1)
        panel.plot(strengths, shares, linewidth=1)
        panel.scatter(strengths, shares, s=[8 + 300 * b.n / total for b in s.calibration], zorder=3)
        brier = "" if s.brier is None else f", Brier {s.brier:.3f}"
        panel.set_title(f"{s.method}\n{total:,} rows{brier}", fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"Calibration: {scores[-1].data}", parse_math=False)
    figure.supxlabel("Strength, in tenths. A dot's area shows its rows.", fontsize=10)
    figure.supylabel("Share that is true", fontsize=10)
    return figure
