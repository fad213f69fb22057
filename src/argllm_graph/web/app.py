"""The routes of the page. Each handler blocks, and runs on a thread that a closed connection cancels."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from importlib.resources import files
from itertools import count
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from argllm_graph.conversation import respond
from argllm_graph.conversation.answers import STILL_OPEN
from argllm_graph.conversation.proposals import describe
from argllm_graph.errors import ArgLLMError, InputError, ModelError, NotFoundError
from argllm_graph.ledger import Summary
from argllm_graph.render import to_html, to_markdown, to_svg
from argllm_graph.state import Json
from argllm_graph.threads import check_cancelled, in_thread
from argllm_graph.verification import Verification, compare, words
from argllm_graph.verification.fields import MAX_NOTE, Frozen, parse_json
from argllm_graph.verifier import Verifier
from argllm_graph.web import views
from argllm_graph.web.forms import Decision, Form, Listing, Message, Place, Start, TypedEdits, filled_in
from argllm_graph.web.server import Guard
from argllm_graph.web.tasks import Tasks
from argllm_graph.web.views import Conversation, Exchange

MOST_CONVERSATIONS = 256
MOST_EXCHANGES = 50

_TYPES = {
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "html": "text/html",
    "md": "text/markdown",
    "json": "application/json",
}


def create_app(verifier: Verifier, *, author: str | None = None) -> Starlette:
    """The page for the verifier's ledger. Edits and sign-offs are stored as a person's, named `author`."""
    site = Site(verifier, author)
    routes = [
        _route("/", site.home, Place),
        _route("/t/{id}", site.task, Place),
        _route("/v/{id}", site.review, Place),
        _route("/v/{id}/next", site.next_waiting, Listing),
        _route("/v/{id}/export.{format}", site.export, Place),
        _route("/api/lists", site.lists, Listing),
        _route("/api/tasks", site.start, Start),
        _route("/api/tasks/{id}", site.progress, Place),
        _route("/api/tasks/{id}/parts", site.part, Place),
        _route("/api/tasks/{id}/cancel", site.cancel, Form),
        _route("/api/tasks/{id}/forget", site.forget, Form),
        _route("/api/verifications/{id}/news", site.news, Place),
        _route("/api/verifications/{id}/preview", site.preview, TypedEdits),
        _route("/api/verifications/{id}/score", site.score, TypedEdits),
        _route("/api/verifications/{id}/edits", site.contest, TypedEdits),
        _route("/api/verifications/{id}/conversation", site.talk, Message),
        _route("/api/verifications/{id}/sign-off", site.sign, Decision),
        *_static_routes(),
    ]
    handlers: dict[Any, Any] = dict.fromkeys([ArgLLMError, HTTPException, ClientDisconnect], _refuse)
    return Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers=handlers)


class Site:
    def __init__(self, verifier: Verifier, author: str | None) -> None:
        if verifier.ledger is None:
            raise InputError("The page needs a ledger: pass Verifier(model, ledger=Ledger()).")
        self.verifier, self.ledger, self.author = verifier, verifier.ledger, author
        self.tasks = Tasks(verifier, self.ledger)
        self.conversation = lru_cache(MOST_CONVERSATIONS)(lambda id: Conversation())

    def home(self, place: Place) -> str:
        again, bound = None, self.verifier.resources.evidence
        with suppress(NotFoundError):
            again = self.tasks.get(place.again) if place.again else None
        names = bound and words.listed(bound.names)
        regions = self.lists(place)["regions"]
        return views.render("home.html", place=place, again=again, bound=names, regions=regions)

    def lists(self, listing: Listing) -> Json:
        found = self._listed(listing, views.PAGE_SIZE + 1)
        return {"regions": views.lists(self.tasks.lines(), found, listing)}

    def start(self, form: Start) -> Json:
        return {"url": f"/t/{self.tasks.start(form).id}"}

    def task(self, _: Place, id: str) -> str | Response:
        task = self.tasks.get(id)
        if task.url != f"/t/{id}":
            return RedirectResponse(task.url)
        return views.render("task.html", task=task, regions=views.progress(task))

    def progress(self, place: Place, id: str) -> Json:
        task = self.tasks.get(id)
        if task.status in ("done", "cancelled"):
            return {"url": task.url}
        stamp = f"{task.status} {task.stage} {len(task.arguments)} {len(task.check.claims)}"
        return {"stamp": stamp, "regions": {} if stamp == place.stamp else views.progress(task)}

    def part(self, place: Place, id: str) -> Json:
        return {"regions": {"part": views.part(self.tasks.get(id), place.at)}}

    def cancel(self, _: Form, id: str) -> Json:
        return {"url": self.tasks.cancel(id).url}

    def forget(self, _: Form, id: str) -> Json:
        self.tasks.forget(id)
        return {}

    def review(self, place: Place, id: str) -> str:
        v = self.ledger.get(id)
        if place.revision not in (None, v.revision):
            return views.render("revision.html", v=self._seen(id, place.revision), latest=v.revision)
        conversation = self.conversation(v.id)
        stamp, regions = views.stamp(v, conversation), views.review(v, conversation)
        return views.render("review.html", v=v, place=place, stamp=stamp, regions=regions)

    def next_waiting(self, listing: Listing, id: str) -> Response:
        """The next older claim of the list that waits, else the newest, else the list itself."""
        v, first = self.ledger.get(id), None
        waiting = listing.model_copy(update={"waiting": True, "offset": 0})
        for offset in count(0, 1_000):
            found = self._listed(waiting.model_copy(update={"offset": offset}), 1_000)
            first = first or next((entry for entry in found if entry.id != v.id), None)
            older = next((e for e in found if (e.created_at, e.id) < (v.created_at, v.id)), None)
            if older or not found:
                break
        chosen = older or first
        return RedirectResponse((f"/v/{chosen.id}" if chosen else "/") + waiting.query())

    def export(self, place: Place, id: str, format: str) -> Response:
        writers: dict[str, Callable[[Verification], str]] = {
            "html": partial(to_html, latest=self.ledger.get(id).revision),
            "svg": to_svg,
            "md": to_markdown,
            "json": lambda v: v.model_dump_json(indent=2),
        }
        if format not in writers:
            raise NotFoundError(f"There is no such format. The formats are {words.listed([*writers])}.")
        return Response(writers[format](self._seen(id, place.revision)), media_type=_TYPES[format])

    def news(self, place: Place, id: str) -> Json:
        """What others have done since a revision."""
        v = self.ledger.get(id)
        if place.stamp == views.stamp(v, self.conversation(v.id)):
            return {}
        return views.changed(self._seen(id, place.revision), v, self.conversation(v.id))

    def preview(self, form: TypedEdits, id: str) -> Json:
        v = self.ledger.get(id)
        return {"regions": views.preview(v, v.contest(form.edits, author=self.author))}

    def score(self, form: TypedEdits, id: str) -> Json:
        """The model's score for a new argument. Nothing is stored."""
        v = self.ledger.get(id)
        tried = self.verifier.contest(v, form.edits, author=self.author, store=False)
        if not (added := [node for edit in tried.edits[v.revision :] for node in edit.after]):
            raise InputError("There is no new argument to score.")
        score = f"{added[0].base_score:.2f}"
        return {"score": score, "effect": f"The model scores it {score}. {describe(v, tried)['summary']}"}

    def contest(self, form: TypedEdits, id: str) -> Json:
        """Edits are made on the revision that the person saw, so an undo never takes back a newer one."""
        seen = self._seen(id, form.revision)
        after = self.verifier.contest(seen, form.edits, author=self.author, group=form.key)
        ours = [number for number, edit in enumerate(after.edits) if edit.group == form.key]
        before = after.at(ours[0]) if ours else seen
        return views.changed(before, after, self.conversation(after.id), before.revision - seen.revision)

    def talk(self, form: Message, id: str) -> Json:
        before = after = self.ledger.get(id)
        seen, conversation = self._seen(id, form.revision), self.conversation(before.id)
        with conversation.lock:
            # Otherwise a yes could confirm what only another tab has shown.
            if conversation.last.key not in ("", form.after, form.key):
                raise InputError("The conversation went on in another tab. Read it, then send this again.")
            if conversation.last.key != form.key:
                before, after = self._take_turn(form, seen, conversation) or (before, after)
        return views.changed(before, after, conversation, before.revision - seen.revision) | {"notice": None}

    def _take_turn(
        self, form: Message, seen: Verification, conversation: Conversation
    ) -> tuple[Verification, Verification] | None:
        documents, stored = [file.read() for file in form.files], None
        unread = [f"Not read: {part}" for document in documents for part in document.skipped]

        def attached(v: Verification) -> Verification:
            """The edits' reason is where the record says what went unread."""
            made = self.verifier.add_evidence(v, documents, author=self.author, store=False).edits[
                v.revision :
            ]
            reason = words.one_line(" ".join([*unread, form.words]), MAX_NOTE) or None
            return v.rebase(edit.model_copy(update={"reason": reason}) for edit in made)

        turn = respond(
            form.words,
            seen,
            conversation.last.turn.memory,
            model=lambda: self.verifier.resources.model,
            preview=partial(self.verifier.contest, author=self.author, store=False),
            author=self.author,
            attached=attached if documents else None,
            ledger=self.ledger,
        )
        check_cancelled()
        if isinstance(turn.error, ModelError):  # The words stay in their box, to be sent again.
            raise turn.error
        turn.lines[:0] = unread
        if turn.revised:
            stored = self.ledger.save_change(turn.revised)
            change = compare(*stored)
            turn.lines[:0] = [*words.history(stored[1], stored[0].revision, 100), change.summary]
        elif turn.sign_off:
            stored = self.ledger.save_change(seen.sign(**turn.sign_off, author=self.author))
        said = "\n".join([*(f"Attached {document.name}" for document in documents), form.words]).strip()
        conversation.exchanges = [*conversation.exchanges, Exchange(form.key, said, turn)][-MOST_EXCHANGES:]
        return stored

    def sign(self, form: Decision, id: str) -> Json:
        seen = self._seen(id, form.revision)
        if self.conversation(seen.id).last.turn.memory.get("proposed"):
            raise InputError(STILL_OPEN)  # They may believe that they are signing the proposed verdict.
        signed = (form.decision, self.author, form.reason)
        if seen.decision and signed == ((last := seen.sign_offs[-1]).decision, last.author, last.reason):
            after = self.ledger.get(id)
        else:
            after = self.ledger.save(seen.sign(form.decision, author=self.author, reason=form.reason))
        return views.changed(seen, after, self.conversation(after.id))

    def _seen(self, id: str, revision: int | None) -> Verification:
        v = self.ledger.get(id)
        return v if revision is None else v.at(revision)

    def _listed(self, listing: Listing, limit: int) -> list[Summary]:
        return self.ledger.list(limit, **listing.model_dump(include={*Listing.model_fields}))


def _route(path: str, handler: Callable[..., Json | str | Response], kind: type[Frozen]) -> Route:
    """A `Form` is posted as JSON. Anything else is read from the address."""
    posted = issubclass(kind, Form)

    async def endpoint(request: Request) -> Response:
        body = await request.body()
        given = parse_json(body, "The request") if posted else dict(request.query_params)
        working = asyncio.ensure_future(in_thread(handler, filled_in(kind, given), **request.path_params))
        leaving = asyncio.ensure_future(request.receive())
        with suppress(asyncio.CancelledError):  # The server is stopping.
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        leaving.cancel()
        if working.cancel():
            raise ArgLLMError("The server stopped before it could answer.")
        answer = working.result()
        if isinstance(answer, Response):
            return answer
        return HTMLResponse(answer) if isinstance(answer, str) else JSONResponse(answer)

    return Route(path, endpoint, methods=["POST" if posted else "GET"])


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, "There is no page at this address."
    else:
        status = 404 if isinstance(error, NotFoundError) else 400 if isinstance(error, InputError) else 503
        message = words.one_line(str(error))
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": message}, status)
    return HTMLResponse(views.render("refusal.html", message=message), status)


def _static_routes() -> list[Route]:
    """The files are read now, so no request leads to the disk."""
    ours = (
        file for file in (files(__package__) / "static").iterdir() if file.name.rpartition(".")[2] in _TYPES
    )
    texts = {file.name: file.read_text("utf-8") for file in ours}
    return [
        Route(f"/static/{name}", partial(_fixed, text, _TYPES[name.rpartition(".")[2]]))
        for name, text in (texts | {"tree.css": views.render("tree.css")}).items()
    ]


def _fixed(text: str, media_type: str, _: Request) -> Response:
    return Response(text, media_type=media_type)
