"""The routes of the review page."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.resources import files
from typing import TypeVar

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from argllm_graph.errors import ArgLLMError, InputError, NotFoundError
from argllm_graph.ledger import Ledger
from argllm_graph.render import to_html, to_markdown, to_svg
from argllm_graph.state import Json
from argllm_graph.threads import in_thread
from argllm_graph.verification import Verification
from argllm_graph.verification.fields import parse_json, validated
from argllm_graph.verification.words import one_line
from argllm_graph.verifier import Verifier
from argllm_graph.web import views
from argllm_graph.web.desk import Desk
from argllm_graph.web.forms import Claim, Form, Objection, TypedEdits
from argllm_graph.web.guard import Guard

F = TypeVar("F", bound=Form)

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_EXPORTS: dict[str, tuple[Callable[[Verification], str], str]] = {
    "svg": (to_svg, _TYPES["svg"]),
    "html": (to_html, "text/html"),
    "md": (to_markdown, "text/markdown"),
    "json": (lambda v: v.model_dump_json(indent=2), "application/json"),
}


def create_app(ledger: Ledger, verifier: Verifier, *, author: str | None = None) -> Starlette:
    """The page as an ASGI application. Its edits are stored as a person's, under the name `author`."""
    routes = [
        Route("/", home),
        Route("/v/{id}", review),
        Route("/v/{id}/export.{format}", export),
        Route("/api/verifications", verify, methods=["POST"]),
        Route("/api/verifications/{id}/news", news),
        Route("/api/verifications/{id}/preview", _posted(TypedEdits, preview), methods=["POST"]),
        Route("/api/verifications/{id}/edits", _posted(TypedEdits, contest), methods=["POST"]),
        Route("/api/verifications/{id}/objections", _posted(Objection, object_to), methods=["POST"]),
        *_static_routes(),
    ]
    app = Starlette(routes=routes, middleware=[Middleware(Guard)], exception_handlers={ArgLLMError: refuse})
    app.state.desk = Desk(ledger, verifier, author)
    return app


def home(request: Request) -> Response:
    search, offset = request.query_params.get("search", ""), _number(request, "offset") or 0
    found = _desk(request).ledger.list(views.PAGE_SIZE + 1, offset=offset, search=search)
    return HTMLResponse(views.home(found, search, offset))


def review(request: Request) -> Response:
    return HTMLResponse(views.review(_desk(request).ledger.get(request.path_params["id"])))


def export(request: Request) -> Response:
    if request.path_params["format"] not in _EXPORTS:
        raise NotFoundError(f"There is no such format. The formats are {', '.join(_EXPORTS)}.")
    write, media_type = _EXPORTS[request.path_params["format"]]
    v = _desk(request).seen(request.path_params["id"], _number(request, "revision"))
    return Response(write(v), media_type=media_type)


def news(request: Request) -> Response:
    """What others have done since a revision."""
    v, seen = _desk(request).ledger.get(request.path_params["id"]), _number(request, "revision") or 0
    return JSONResponse({} if v.revision == seen else views.changed(v.at(seen), v, seen))


def preview(desk: Desk, id: str, form: TypedEdits) -> Json:
    now = desk.ledger.get(id)
    return views.preview(now, now.contest(form.edits, author=desk.author))


def contest(desk: Desk, id: str, form: TypedEdits) -> Json:
    seen = desk.seen(id, form.revision)
    return views.changed(*desk.contest(seen, form.edits), seen.revision)


def object_to(desk: Desk, id: str, form: Objection) -> Json:
    seen = desk.seen(id, form.revision)
    reading = desk.read(form.words, seen)
    if not reading.exact:
        return {"question": reading.question or 'Say that as a command, such as "lower A1".'}
    return views.changed(
        *desk.contest(seen, [e.model_copy(update={"reason": form.words}) for e in reading.edits]),
        seen.revision,
    )


async def verify(request: Request) -> Response:
    """Answers with a JSON object a line. The work goes on, and is stored, even if the tab is closed."""
    form = await _form(request, Claim)
    loop, events = asyncio.get_running_loop(), asyncio.Queue[Json | None]()

    def tell(event: Json | None) -> None:
        loop.call_soon_threadsafe(events.put_nowait, event)

    def work() -> None:
        try:
            v = _desk(request).verify(
                form,
                say=lambda stage: tell({"stage": stage}),
                show=lambda candidates: tell(views.growing(form, candidates)),
            )
            tell({"id": v.id})
        except ArgLLMError as error:
            tell({"error": str(error)})
        finally:
            tell(None)

    working = asyncio.ensure_future(in_thread(work))

    async def lines() -> AsyncIterator[str]:
        while event := await events.get():
            yield json.dumps(event) + "\n"
        await working

    return StreamingResponse(lines(), media_type="application/x-ndjson")


def refuse(request: Request, error: Exception) -> Response:
    status = 404 if isinstance(error, NotFoundError) else 400 if isinstance(error, InputError) else 503
    message = one_line(str(error))
    if request.url.path.startswith("/api/"):
        return JSONResponse({"error": message}, status)
    return HTMLResponse(views.render("refusal.html", message=message), status)


def _posted(kind: type[F], act: Callable[[Desk, str, F], Json]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        form = await _form(request, kind)
        return JSONResponse(await in_thread(act, _desk(request), request.path_params["id"], form))

    return endpoint


async def _form(request: Request, kind: type[F]) -> F:
    return validated(kind, parse_json(await request.body(), "The request"), "The request")


def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


def _number(request: Request, name: str) -> int | None:
    given = request.query_params.get(name)
    if given is not None and not (given.isdecimal() and len(given) < 10):
        raise InputError(f"The {name} is a whole number, such as 0.")
    return None if given is None else int(given)


def _static_routes() -> list[Route]:
    """The files are read now, so no request leads to the disk."""
    routes = [_fixed("tree.css", views.render("tree.css"), _TYPES["css"])]
    for file in (files(__package__) / "static").iterdir():
        if media_type := _TYPES.get(file.name.rpartition(".")[2]):
            routes.append(_fixed(file.name, file.read_text("utf-8"), media_type))
    return routes


def _fixed(name: str, text: str, media_type: str) -> Route:
    return Route(f"/static/{name}", lambda _: Response(text, media_type=media_type))
