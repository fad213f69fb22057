"""A verification as one HTML file, with no script and nothing to fetch."""

from argllm_graph.render.drawing import Drawing
from argllm_graph.render.templating import in_ascii, templates
from argllm_graph.verification import Verification


def to_html(v: Verification) -> str:
    report = templates().get_template("report.html")
    return in_ascii(report.render(v=v, drawing=Drawing.of(v), explanation=v.explain()))
