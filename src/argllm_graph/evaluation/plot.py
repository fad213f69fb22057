"""The calibration plot: of the claims given some strength, how many are true?"""

import math
from collections.abc import Sequence
from pathlib import Path

from argllm_graph.errors import InputError, needs_extra
from argllm_graph.evaluation.metrics import Scores

with needs_extra("eval"):
    from matplotlib.backend_bases import FigureCanvasBase
    from matplotlib.figure import Figure

COLUMNS = 4


def check_format(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"Cannot draw a plot as {path.name}. End the name with .png, .svg or .pdf.")


def calibration_plot(scores: Sequence[Scores]) -> Figure:
    """A panel for each method, on the last data set: the pooled one, if there are several."""
    shown = [s for s in scores if s.data == scores[-1].data]
    columns = min(len(shown), COLUMNS)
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
