"""Pages, and the regions of a page that an answer replaces. A region is named for its element's id."""

from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import Any

from jinja2 import Environment

from argllm_graph.conversation import OWN_SCORE, Turn
from argllm_graph.evidence.formats import KINDS, SUFFIXES
from argllm_graph.ledger import Summary
from argllm_graph.render.drawing import Card, Drawing
from argllm_graph.render.html import templates
from argllm_graph.state import Json
from argllm_graph.verification import CLAIM, Verification, compare, standing, words
from argllm_graph.web.forms import MAX_UPLOAD_BYTES, Listing
from argllm_graph.web.marks import marked, marks_of
from argllm_graph.web.tasks import Line, Task

PAGE_SIZE = 50
MOST_EDITS_LISTED = 200


@dataclass(frozen=True)
class Exchange:
    key: str
    said: str
    turn: Turn


@dataclass
class Conversation:
    """One for each verification, whichever tab speaks."""

    exchanges: list[Exchange] = field(default_factory=list)
    lock: Lock = field(default_factory=Lock)

    @property
    def last(self) -> Exchange:
        return self.exchanges[-1] if self.exchanges else Exchange("", "", Turn())


def lists(tasks: list[Line], found: list[Summary], listing: Listing) -> dict[str, str]:
    """`found` holds one more than a page if there are older ones."""
    newer = listing.query(offset=max(0, listing.offset - PAGE_SIZE)) if listing.offset else None
    older = listing.query(offset=listing.offset + PAGE_SIZE) if found[PAGE_SIZE:] else None
    entries = _macros().entries(found[:PAGE_SIZE], listing.query(), newer, older)
    return {"tasks": _macros().tasks(tasks), "entries": entries}


def progress(task: Task) -> dict[str, str]:
    macros = _macros()
    if task.form.kind == "answer":
        marks = marks_of(task.check)
        work = macros.answer(task, marked(task.form.text, marks), marks)
    else:
        cards = [Card(CLAIM, None, None, task.form.text, ""), *map(_card, task.arguments)]
        work = macros.growing(task, Drawing.arranged(cards[:1] + cards[2:], task.form.context))
    return {"work": work, "status": macros.stage(task), "way-on": macros.way_on(task)}


def _card(candidate: Any) -> Card:
    source = candidate.get("source", {}).get("name", "By the model")
    return Card(candidate["id"], candidate["parent"], candidate["relation"], candidate["text"], source)


def part(task: Task, at: int) -> str:
    """The claims of an answer's mark."""
    mark = next((mark for mark in marks_of(task.check) if mark.start <= at < mark.end), None)
    return str(_macros().part(task, mark))


def stamp(v: Verification, conversation: Conversation) -> str:
    """It changes whenever the review page would."""
    return f"{v.revision}-{len(v.sign_offs)}-{conversation.last.key}"


def review(v: Verification, conversation: Conversation) -> dict[str, str]:
    drawing, macros = Drawing.of(v), _macros()
    return {
        "status": macros.status(drawing.gauge),
        "undoing": macros.undoing(bool(standing(v.edits))),
        "tree": macros.editable(drawing),
        "provenance": macros.provenance(v),
        "signed": macros.signed(v),
        "why": macros.why(v.explain()),
        "history": macros.history(v, max(0, v.revision - MOST_EDITS_LISTED)),
        "turns": macros.turns(conversation),
    }


def changed(before: Verification, after: Verification, conversation: Conversation, unseen: int = 0) -> Json:
    """The page after the edits since `before`, which followed some that the person had not seen."""
    regions = review(after, conversation)
    answer = {"revision": after.revision, "stamp": stamp(after, conversation), "regions": regions}
    if after.revision == before.revision:
        return answer
    change = compare(before, after)
    regions["change"] = _macros().change(change, unseen)
    made = after.revision - before.revision
    deed = f"{made:,} edits were made." if made > 1 else words.history(after, before.revision, 60)[0]
    return answer | {"notice": f"{words.one_line(deed, 200)} {change.summary}"}


def preview(now: Verification, tried: Verification) -> dict[str, str]:
    drawing = Drawing.of(tried)
    return {"tree": _macros().editable(drawing), "status": _macros().status(drawing.gauge, now)}


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def _macros() -> Any:
    return _templates().get_template("regions.html").module


@cache
def _templates() -> Environment:
    environment = templates(__package__)
    kinds = KINDS[0].upper() + KINDS[1:]
    environment.globals.update(room=MAX_UPLOAD_BYTES, suffixes=SUFFIXES, kinds=kinds, own_score=OWN_SCORE)
    return environment
