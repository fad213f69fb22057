"""Pages, and the regions of a page that an answer replaces. A region is named for its element's id."""

from typing import Any

from argllm_graph.ledger import Summary
from argllm_graph.render.drawing import Card, Drawing
from argllm_graph.render.html import templates
from argllm_graph.state import Candidate, Json
from argllm_graph.verification import CLAIM, Verification, compare
from argllm_graph.web.forms import MAX_UPLOAD_BYTES, Claim

PAGE_SIZE = 50
MOST_EDITS_LISTED = 200


def home(found: list[Summary], search: str, offset: int) -> str:
    """`found` holds one more than a page if there are older ones."""
    older = offset + PAGE_SIZE if found[PAGE_SIZE:] else None
    return render("home.html", found=found[:PAGE_SIZE], search=search, older=older, room=MAX_UPLOAD_BYTES)


def review(v: Verification) -> str:
    return render("review.html", v=v, regions=_regions(v))


def changed(before: Verification, after: Verification, seen: int) -> Json:
    """The page after the edits since `before`, for someone who last saw revision `seen`."""
    change = _macros().change(compare(before, after), before.revision - seen)
    return {"revision": after.revision, "regions": _regions(after) | {"change": change}}


def preview(now: Verification, tried: Verification) -> Json:
    drawing = Drawing.of(tried)
    regions = {"tree": _macros().editable(drawing), "status": _macros().status(drawing.gauge, now)}
    return {"regions": regions}


def growing(form: Claim, candidates: list[Candidate]) -> Json:
    cards = [Card(CLAIM, None, None, form.claim, "")] + [
        Card(c["id"], c["parent"], c["relation"], c["text"], c.get("source", {}).get("name", "By the model"))
        for c in candidates[1:]
    ]
    return {"regions": {"tree": _macros().tree_so_far(Drawing.arranged(cards, form.context))}}


def render(template: str, **values: object) -> str:
    return templates(__package__).get_template(template).render(values)


def _regions(v: Verification) -> dict[str, str]:
    drawing, macros = Drawing.of(v), _macros()
    undone = {edit.undoes for edit in v.edits}
    can_undo = any(edit.op != "undo" and edit.id not in undone for edit in v.edits)
    return {
        "status": macros.status(drawing.gauge),
        "tree": macros.editable(drawing),
        "why": macros.why(v.explain()),
        "history": macros.history(v, max(0, v.revision - MOST_EDITS_LISTED), undone, can_undo),
        "provenance": macros.provenance(v),
    }


def _macros() -> Any:
    return templates(__package__).get_template("regions.html").module
