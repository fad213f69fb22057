"""The conversation as a LangGraph graph over messages.

START -> understand -> verify | contest | answer -> END
"""

import base64
import binascii
import mimetypes
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, NotRequired, Unpack

from langchain_core.messages import AIMessage, AnyMessage
from langchain_core.runnables import RunnableLambda
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, StateGraph
from langgraph.graph.message import add_messages
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from argllm_graph.conversation import Memory, Proposal, respond
from argllm_graph.errors import ArgLLMError, InputError, NotFoundError
from argllm_graph.evidence import Document, read_document
from argllm_graph.ledger import Ledger
from argllm_graph.models import ModelLike
from argllm_graph.render.text import escaped, to_markdown
from argllm_graph.state import Json
from argllm_graph.threads import async_twin, check_cancelled
from argllm_graph.verification import (
    Verification,
    clean_claim,
    compare,
    find_id,
    needs_model,
    parse_edits,
    words,
)
from argllm_graph.verifier import Verifier, VerifierSettings

__all__ = ["create_chat"]


class Move(TypedDict):
    """What the latest message comes to, and so which node is next."""

    node: Literal["verify", "contest", "answer"]
    lines: list[str]
    claim: NotRequired[str]
    revised: NotRequired[Json]
    """The verification with its new edits or sign-off, to be stored."""
    show: NotRequired[bool]
    proposal: NotRequired[Proposal | None]


class Transcript(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    verification: Json | None
    """The one being talked about."""
    memory: Memory


class Chat(Transcript, total=False):
    move: Move | None
    earlier: list[Json]
    """The thread's other verifications, where there is no ledger to keep them."""
    offered: list[Json]
    """In a thread of 0.1.0, the edits of the what-if just answered."""


ChatGraph = CompiledStateGraph[Chat, None, Transcript, Transcript]


def create_chat(
    model: ModelLike = None,
    ledger: Ledger | None = None,
    checkpointer: Checkpointer = None,
    *,
    author: str | None = None,
    **settings: Unpack[VerifierSettings],
) -> ChatGraph:
    """A graph over `messages`, in which a person states claims, asks about verdicts and objects to them.

    Its output also holds the `verification` being talked about. Nothing is stored unless given a `ledger`.
    Without a checkpointer, pass one turn's `verification` and `memory` into the next. Replies are Markdown,
    and progress arrives on the `custom` stream.
    """
    return ChatNodes(Verifier(model, ledger=ledger, **settings), author).compile(checkpointer)


@dataclass(frozen=True)
class ChatNodes:
    verifier: Verifier
    author: str | None = None
    new_claims: bool = True
    """In a review, the conversation stays on one verification."""

    def compile(self, checkpointer: Checkpointer) -> ChatGraph:
        builder = StateGraph(Chat, input_schema=Transcript, output_schema=Transcript)
        replies = {"verify": self.verify, "contest": self.contest, "answer": self.answer}
        for name, node in {"understand": self.understand, **replies}.items():
            builder.add_node(name, RunnableLambda(node, async_twin(node), name=name))
        builder.add_edge(START, "understand")
        builder.add_conditional_edges("understand", lambda state: _move(state)["node"], list(replies))
        for name in replies:
            builder.add_edge(name, END)
        return builder.compile(checkpointer=checkpointer, name="chat")

    def understand(self, state: Chat) -> Chat:
        try:
            return self._understand(state) | Chat(offered=[])
        except ArgLLMError as error:
            return {"move": {"node": "answer", "lines": [str(error)]}}

    def _understand(self, state: Chat) -> Chat:
        v, stream = self._latest(state), get_stream_writer()
        said, documents = _last_message(state)
        turn = respond(
            said,
            v,
            _offer(state, v) or state.get("memory"),
            model=lambda: self.verifier.resources.model,
            preview=lambda v, edits: self.verifier.contest(
                v, edits, author=self.author, store=False, on_event=stream
            ),
            author=self.author,
            new_claims=self.new_claims,
            ledger=self.verifier.ledger,
            attached=partial(self.verifier.add_evidence, evidence=documents, author=self.author, store=False)
            if documents
            else None,
        )
        move = Move(node="answer", lines=turn.lines, show=turn.show, proposal=turn.proposal)
        if turn.open:
            opened = self._find(turn.open, state)
            return self._turn_to(opened, state) | {"move": move | {"show": True}}
        if turn.claim:
            move |= {"node": "verify", "claim": turn.claim}
        elif revised := turn.revised or (v and turn.sign_off and v.sign(**turn.sign_off, author=self.author)):
            move |= {"node": "contest", "revised": revised.to_dict()}
        return {"verification": v.to_dict() if v else None, "memory": turn.memory, "move": move}

    def verify(self, state: Chat) -> Chat:
        stream = get_stream_writer()
        try:
            claim = clean_claim(_move(state)["claim"])
            stream({"stage": "load", "message": "Loading the model"})
            self.verifier.resources.load()
            v = self.verifier.verify(claim, evidence=_last_message(state)[1] or None, on_event=stream)
        except ArgLLMError as error:
            return _reply([str(error)])
        last = state.get("verification")
        lines = [f'That was a new claim. "open {last["id"][:6]}" goes back to the last one.'] if last else []
        return self._turn_to(v, state) | _reply(lines, v)

    def contest(self, state: Chat) -> Chat:
        move = _move(state)
        before, after = Verification.load(state["verification"] or {}), Verification.load(move["revised"])
        edited = after.revision > before.revision
        check_cancelled()
        try:
            if self.verifier.ledger:
                before, after = self.verifier.ledger.save_change(after)
        except ArgLLMError as error:
            return _reply([f"Nothing was changed. {error}"])
        reply = _reply(move["lines"], after, since=before.revision) if edited else _reply(move["lines"])
        return Chat(verification=after.to_dict()) | reply

    def answer(self, state: Chat) -> Chat:
        move = _move(state)
        v = Verification.load(state["verification"] or {}) if move.get("show") else None
        return _reply(move["lines"], v, proposal=move.get("proposal"))

    def _latest(self, state: Chat) -> Verification | None:
        """Someone else may have edited it in the ledger since the last turn."""
        if not (record := state.get("verification")):
            return None
        v = Verification.load(record)
        try:
            return self.verifier.ledger.get(v.id) if self.verifier.ledger else v
        except NotFoundError:
            return v

    def _find(self, prefix: str, state: Chat) -> Verification:
        if self.verifier.ledger:
            return self.verifier.ledger.get(prefix)
        records = {r["id"]: r for r in (*state.get("earlier", []), state.get("verification")) if r}
        return Verification.load(records[find_id(prefix, records, "this chat")])

    def _turn_to(self, v: Verification, state: Chat) -> Chat:
        records = [] if self.verifier.ledger else [*state.get("earlier", []), state.get("verification")]
        earlier = [record for record in records if record and record["id"] != v.id]
        return {"verification": v.to_dict(), "earlier": earlier, "memory": {}}


def _move(state: Chat) -> Move:
    assert state["move"] is not None
    return state["move"]


def _offer(state: Chat, v: Verification | None) -> Memory | None:
    edits = parse_edits(state.get("offered", []))
    if v is None or not edits or any(map(needs_model, edits)):
        return None
    seen = Verification.load(state["verification"] or {})
    proposed = [edit.to_dict() for edit in seen.contest(edits).edits[seen.revision :]]
    return {"id": v.id, "revision": seen.revision, "proposed": proposed, "aside": True}


def _last_message(state: Chat) -> tuple[str, list[Document]]:
    """Its words and its attachments. An attachment must carry its content: no path or address is followed."""
    last = state["messages"][-1] if state.get("messages") else None
    if last is None or last.type != "human":
        return "", []
    blocks: list[Any] = [] if isinstance(last.content, str) else last.content
    return last.text, [_document(b) for b in blocks if isinstance(b, dict) and b.get("type") != "text"]


def _document(block: dict[str, Any]) -> Document:
    """From a block as LangChain, Agent Chat UI or OpenAI's format spells it."""
    fields: dict[str, Any] = {}
    for part in (block, block.get("metadata"), block.get("extras"), block.get("file")):
        fields |= part if isinstance(part, dict) else {}
    suffix = mimetypes.guess_extension(str(fields.get("mime_type") or fields.get("mimeType"))) or ""
    name = str(fields.get("filename") or fields.get("title") or f"attachment{suffix}")
    if block.get("type") in ("file", "text-plain"):
        if isinstance(text := fields.get("text"), str):
            return read_document(text.encode(errors="replace"), name)
        if isinstance(data := fields.get("base64") or fields.get("data") or fields.get("file_data"), str):
            try:
                return read_document(base64.b64decode(data.rpartition(",")[2]), name)
            except binascii.Error:
                raise InputError(
                    f'"{words.one_line(name, 80)}" is not valid base64. Attach it again.'
                ) from None
    raise InputError("Only a document that comes with its content can be read: no image, link or file id.")


def _reply(
    lines: list[str],
    v: Verification | None = None,
    since: int | None = None,
    proposal: Proposal | None = None,
) -> Chat:
    """A message in Markdown. Its metadata lets the terminal draw the same thing."""
    lines = [words.one_line(line) for line in lines]
    told, summary = lines, proposal and proposal["summary"]
    if v is not None and since is not None:
        change = compare(v.at(since), v)
        told, summary = [*str(change).splitlines(), *lines], change.summary
    blocks = [f"**{escaped(line)}**" if line == summary else escaped(line) for line in told]
    if v is not None and since is None:
        blocks.insert(0, to_markdown(v))
    drawing = {"lines": lines, "tree": v is not None, "since": since, "proposal": proposal}
    return {"messages": [AIMessage("\n\n".join(blocks), response_metadata={"argllm": drawing})], "move": None}
