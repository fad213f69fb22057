"""The nodes of the chat graph, and the verifier and ledger that they share."""

import re
from dataclasses import dataclass

from langchain_core.messages import AIMessage
from langgraph.config import get_stream_writer

from argllm_graph.chat.state import Chat
from argllm_graph.chat.understanding import say, understand
from argllm_graph.errors import ArgLLMError, NotFoundError
from argllm_graph.ledger import Ledger
from argllm_graph.render.text import escaped, to_markdown
from argllm_graph.verification import Verification, clean_claim, compare, needs_model, parse_edits, words
from argllm_graph.verifier import Verifier

_OPEN = re.compile(r"(?i)/?(?:open|resume) +(?P<id>[\w-]+)")


@dataclass(frozen=True)
class Host:
    verifier: Verifier
    ledger: Ledger | None = None
    author: str | None = None
    takes_claims: bool = True
    """In a review, the conversation stays on one verification."""

    def understand(self, state: Chat) -> Chat:
        last = state["messages"][-1] if state.get("messages") else None
        said = last.text.strip() if last is not None and last.type == "human" else ""
        update: Chat = {"unfinished": None, "offered": []}
        try:
            if (opening := _OPEN.fullmatch(said)) and self.takes_claims:
                found = self._find(opening["id"], state)
                return update | self._turn_to(found, state) | {"move": {"node": "answer", "show": True}}
            if v := self._latest(state):
                update["verification"] = v.to_dict()
            update |= understand(said, v, state, self.verifier)
        except ArgLLMError as error:
            return update | say(str(error))
        if update["move"]["node"] == "verify" and not self.takes_claims:
            return update | say(
                'To add that as an argument, begin with "add an objection:" or "add support:".'
            )
        return update

    def verify(self, state: Chat) -> Chat:
        stream = get_stream_writer()
        try:
            claim = clean_claim(state["move"]["claim"])
            stream({"stage": "load", "message": "Loading the model"})
            self.verifier.resources.load()
            v = self.verifier.verify(claim, on_event=stream)
            if self.ledger:
                self.ledger.save(v)
        except ArgLLMError as error:
            return _reply(lines=[str(error)])
        previous = state.get("verification")
        lines = (
            [f'That was a new claim. "open {previous["id"][:6]}" goes back to the last one.']
            if previous
            else []
        )
        return self._turn_to(v, state) | _reply(v, lines=lines)

    def contest(self, state: Chat) -> Chat:
        before, edits = Verification.load(state["verification"] or {}), parse_edits(state["move"]["edits"])

        def change(v: Verification) -> Verification:
            return self.verifier.contest(v, edits, actor="person", author=self.author)

        try:
            if self.ledger:
                before, after = self.ledger.update(
                    before.id, change, repeatable=not any(map(needs_model, edits))
                )
            else:
                after = change(before)
        except ArgLLMError as error:
            return _reply(lines=[f"Nothing was changed. {error}"])
        return Chat(verification=after.to_dict()) | _reply(after, since=before.revision)

    def answer(self, state: Chat) -> Chat:
        if state["move"].get("show"):
            return _reply(Verification.load(state["verification"] or {}))
        return _reply(lines=state["move"]["lines"])

    def _latest(self, state: Chat) -> Verification | None:
        """Someone else may have edited it in the ledger since the last turn."""
        if not (record := state.get("verification")):
            return None
        v = Verification.load(record)
        try:
            return self.ledger.get(v.id) if self.ledger else v
        except NotFoundError:
            return v

    def _find(self, prefix: str, state: Chat) -> Verification:
        if self.ledger:
            return self.ledger.get(prefix)
        records = [record for record in (*state.get("earlier", []), state.get("verification")) if record]
        found = [record for record in records if record["id"].lower().startswith(prefix.lower())]
        if len(found) != 1:
            known = words.listed([record["id"] for record in records]) or "none"
            raise NotFoundError(
                f'"{prefix:.40}" is not the id of one verification in this chat. It has {known}.'
            )
        return Verification.load(found[0])

    def _turn_to(self, v: Verification, state: Chat) -> Chat:
        records = [] if self.ledger else [*state.get("earlier", []), state.get("verification")]
        return {"verification": v.to_dict(), "earlier": [r for r in records if r and r["id"] != v.id]}


def _reply(
    v: Verification | None = None, *, since: int | None = None, lines: list[str] | None = None
) -> Chat:
    """A message in Markdown. Its metadata lets the terminal draw the same thing."""
    lines = [words.one_line(line) for line in lines or []]
    blocks = [escaped(line) for line in lines]
    if v is not None and since is not None:
        change = compare(v.at(since), v)
        told = [*change.edits, change.summary, change.what_moved(), *change.why, *map(str, change.flips)]
        blocks = [f"**{escaped(line)}**" if line == change.summary else escaped(line) for line in told]
    elif v is not None:
        blocks.insert(0, to_markdown(v))
    drawing = {"lines": lines, "tree": v is not None, "since": since}
    return {"messages": [AIMessage("\n\n".join(blocks), response_metadata={"argllm": drawing})]}
