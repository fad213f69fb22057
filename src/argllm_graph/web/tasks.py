"""Claims and answers that the server works on, whether or not a tab is watching.

A task has a row beside the ledger's from its start, so one that fails or is cut short by a stop can still
be seen and tried again. A claim's row goes when its verification is stored. An answer's stays, to tie the
text to its claims. Attachments are only ever in memory.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Literal

import sqlalchemy as sql

from argllm_graph.answers import Check, CheckedClaim, Skipped, check_with
from argllm_graph.answers.checking import refuse_bad_input
from argllm_graph.errors import ArgLLMError, InputError, NotFoundError
from argllm_graph.evidence import Document, Evidence, text_evidence
from argllm_graph.ledger import Ledger
from argllm_graph.ledger.database import page_tasks
from argllm_graph.state import Candidate, Event, Json
from argllm_graph.threads import Cancellation, Cancelled, DaemonPool
from argllm_graph.verification import clean_claim, clean_context, words
from argllm_graph.verification.fields import now
from argllm_graph.verifier import Verifier
from argllm_graph.web.forms import Start

MOST_AT_ONCE = 8
MOST_ENDED = 32
"""Tasks that stay in memory after their end, for a tab that still watches or wants to try again."""
STOPPED = "The server stopped before the verdict."

Status = Literal["running", "failed", "cancelled", "done"]

logger = logging.getLogger(__name__)


@dataclass
class Task:
    id: str
    form: Start
    status: Status = "running"
    documents: list[Document] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    """The names of attachments that went with an earlier server."""
    stage: str = "Waiting for other work to end"
    arguments: list[Candidate] = field(default_factory=list)
    check: Check = field(default_factory=lambda: Check([], []))
    problem: str | None = None
    verification: str | None = None
    """The id of a claim's result."""
    scope: Cancellation = field(default_factory=Cancellation)

    @property
    def url(self) -> str:
        if self.status == "cancelled":
            return f"/?again={self.id}"
        return f"/v/{self.verification}" if self.verification else f"/t/{self.id}"


@dataclass(frozen=True)
class Line:
    """A task, for a list."""

    id: str
    time: str
    title: str
    status: Status
    note: str | None


class Tasks:
    def __init__(self, verifier: Verifier, ledger: Ledger) -> None:
        self._verifier, self._ledger = verifier, ledger
        self._ours: dict[str, Task] = {}
        self._pool, self._lock = DaemonPool(MOST_AT_ONCE, "argllm-page"), Lock()
        ledger.connect()

    def start(self, form: Start) -> Task:
        """Bad input is refused here, while the form is still on screen."""
        (clean_claim if form.kind == "claim" else _refuse_bad_answer)(form.text)
        clean_context(form.context)
        earlier = self.get(form.again).documents if form.again and form.kept else []
        if any(position >= len(earlier) for position in form.kept):
            raise InputError("The server has restarted and lost these files. Attach them again.")
        documents = [*(earlier[position] for position in form.kept), *(file.read() for file in form.files)]
        pasted = text_evidence({"source": "pasted text", "text": form.pasted})
        task = Task(form.key, form.model_copy(update={"files": []}), documents=documents)
        with self._lock:
            if task.id in self._ours:
                return self._ours[task.id]
            body = {"form": task.form.to_dict(), "attached": [document.name for document in documents]}
            title = words.one_line(
                form.question if form.kind == "answer" and form.question else form.text, 100
            )
            self._write(
                page_tasks.insert().values(id=task.id, time=now(), title=title, done=False, body=body)
            )
            ended = [id for id, other in self._ours.items() if other.status != "running"]
            self._ours = {id: other for id, other in self._ours.items() if id not in ended[:-MOST_ENDED]}
            self._ours[task.id] = task
        self._pool.submit(self._work, task, Evidence([*pasted, *documents]) if pasted or documents else None)
        if form.again:
            self.forget(form.again)
        return task

    def get(self, id: str) -> Task:
        if task := self._ours.get(id):
            return task
        with self._ledger.database.transaction() as connection:
            row = connection.execute(page_tasks.select().where(page_tasks.c.id == words.one_line(id))).first()
        if row is None:
            raise NotFoundError("That work has ended. If it reached a verdict, the ledger lists it.")
        form = Start.model_validate(row.body["form"])
        if row.done:
            return Task(id, form, "done", check=self._as_it_stands(form.text, row.body))
        return Task(id, form, "failed", lost=row.body["attached"], problem=row.problem or STOPPED)

    def lines(self) -> list[Line]:
        query = sql.select(*(column for column in page_tasks.c if column.name != "body"))
        with self._lock, self._ledger.database.transaction() as connection:
            rows = connection.execute(query.order_by(page_tasks.c.time.desc())).all()
            running = {task.id: task for task in self._ours.values() if task.status == "running"}
        lines = []
        for id, time, title, done, problem in rows:
            if done:
                lines.append(Line(id, time, title, "done", None))
            elif id in running:
                lines.append(Line(id, time, title, "running", running[id].stage))
            else:
                lines.append(Line(id, time, title, "failed", problem or STOPPED))
        return lines

    def cancel(self, id: str) -> Task:
        task = self.get(id)
        with self._lock:
            if task.status == "running":
                task.scope.cancel()
                task.status = "cancelled"
                self._write(page_tasks.delete().where(page_tasks.c.id == id))
        return task

    def forget(self, id: str) -> None:
        with suppress(NotFoundError):
            self.cancel(id)
        with self._lock:
            self._ours.pop(id, None)
            self._write(page_tasks.delete().where(page_tasks.c.id == words.one_line(id)))

    def _work(self, task: Task, evidence: Evidence | None) -> None:
        try:
            task.stage = "Loading the model"
            task.scope.run(self._verify if task.form.kind == "claim" else self._check, task, evidence)
        except Cancelled:
            return
        except Exception as error:
            if not isinstance(error, ArgLLMError):
                logger.exception("The page's task failed.")
            problem = (
                str(error) if isinstance(error, ArgLLMError) else "It failed. The server's terminal says why."
            )
            with self._lock:
                if task.status == "running":
                    task.problem, task.status = problem, "failed"
                    self._write(page_tasks.update().where(page_tasks.c.id == task.id).values(problem=problem))

    def _verify(self, task: Task, evidence: Evidence | None) -> None:
        def hear(event: Event) -> None:
            task.stage, task.arguments = event["message"], event["arguments"]

        v = self._verifier.verify(task.form.text, task.form.context, evidence, store=False, on_event=hear)
        with self._lock:  # So a cancel comes either before all of this, or too late.
            task.verification = task.scope.run(self._ledger.save, v).id
            task.status, task.documents, task.arguments = "done", [], []
            self._write(page_tasks.delete().where(page_tasks.c.id == task.id))

    def _check(self, task: Task, evidence: Evidence | None) -> None:
        def count(done: int, total: int) -> None:
            task.stage = f"{done:,} of {words.counted(total, 'claim')} verified"

        form, task.stage = task.form, "Finding the claims"
        check = check_with(
            self._verifier,
            form.text,
            form.context,
            evidence,
            question=form.question or None,
            store=False,
            on_claim=task.check.claims.append,
            on_progress=count,
        )
        body = {
            "form": form.model_dump(include={"kind", "text", "question"}),
            "claims": [[claim.verification.id, claim.span] for claim in check.claims],
            "skipped": [[part.span, part.reason, part.error] for part in check.skipped],
        }
        with self._lock:
            task.scope.run(self._ledger.save_many, [claim.verification for claim in check.claims])
            self._write(page_tasks.update().where(page_tasks.c.id == task.id).values(done=True, body=body))
            task.status = "done"
            self._ours.pop(task.id, None)

    def _as_it_stands(self, text: str, body: Json) -> Check:
        """With every edit made to its claims since."""
        claims, skipped = [], [*body["skipped"]]
        for id, (start, end) in body["claims"]:
            try:
                claims.append(CheckedClaim(self._ledger.get(id), (start, end)))
            except NotFoundError:
                skipped.append([(start, end), "failed", "Its verification has been deleted."])
        return Check(claims, [Skipped(text[start:end], (start, end), *why) for (start, end), *why in skipped])

    def _write(self, statement: sql.Executable) -> None:
        with self._ledger.database.transaction() as connection:
            connection.execute(statement)


def _refuse_bad_answer(text: str) -> None:
    if not text.strip():
        raise InputError("The answer is empty. Paste the text to check.")
    refuse_bad_input(text, 1)
