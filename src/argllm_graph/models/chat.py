"""Answer requests from any LangChain chat model.

Requests run on threads, under `ainvoke` too: LangChain's async OpenAI client belongs to the first event loop
that uses it, and fails on the next. A failure is not retried here, because the provider's client does that.
"""

import json
import threading
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from langchain_core.caches import BaseCache
from langchain_core.globals import get_llm_cache
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import ensure_config

from argllm_graph.errors import ModelError
from argllm_graph.models.clients import (
    THINKING_TOKENS,
    Call,
    clients,
    is_a,
    keeps_time,
    prepared,
    with_clients,
)
from argllm_graph.models.failures import (
    explained,
    is_about_the_cap,
    is_filtered,
    is_rejection,
    may_be_about_a_setting,
)
from argllm_graph.models.loading import Connection
from argllm_graph.models.providers import OLLAMA_AT_ONCE, OllamaWindow
from argllm_graph.models.replies import (
    THOUGHTS_END,
    Token,
    reply_in,
    stated_label,
    stated_number,
    token_shares,
    tokens_in,
)
from argllm_graph.models.requests import Choose, Prompt, Reply, Request, Write
from argllm_graph.threads import DaemonPool, check_cancelled, fan_out
from argllm_graph.verification import Usage

LABEL_TOKENS = 16
PREAMBLE_TOKENS = 512
INSTANT, HEAD_START = 0.005, 0.01  # seconds
MESSAGES = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage}
TAGS = ("nostream", "argllm")  # The first keeps these calls out of LangGraph's message stream.
PROBE = Write(Prompt((("user", "Is snow white? Answer True or False."),)), LABEL_TOKENS)
"""A request that no filter objects to. It tells what a model cannot do from what went wrong once."""


@dataclass
class Traits:
    """What replies have shown about a chat model. Lists of which model can do what go stale."""

    logprobs: bool | None = None
    """Settled once, so that all of a run's scores are read one way."""
    structured: bool = True
    thinks: bool = False
    takes_a_cap: bool = True
    instant: bool = False
    """Its latest reply took no time, as one from a cache does."""
    last_heard: float = 0.0
    probed: bool = False
    settling: threading.Lock = field(default_factory=threading.Lock)
    window: OllamaWindow | None = None


class ChatModel:
    def __init__(self, name: str, chat: Any, traits: Traits, connection: Connection) -> None:
        self.name = name
        self.details: dict[str, str] = {}
        self._chat, self._traits, self._timeout = chat, traits, connection.timeout
        at_once = connection.concurrency
        if ollama := next((client for client in clients(chat) if is_a(client, "ChatOllama")), None):
            traits.window = traits.window or OllamaWindow(ollama)
            # It answers one request at a time, and those in its queue can no longer be cancelled.
            at_once = OLLAMA_AT_ONCE if at_once == Connection.concurrency else at_once
        self._pool = DaemonPool(at_once, "argllm-chat")
        self._prepared = lru_cache(maxsize=128)(self._prepare)
        # A client that does not keep time is given up on, once its server has been silent for this long.
        self._patience = None if all(map(keeps_time, clients(chat))) else connection.timeout

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        probe = None
        if not self._traits.probed and all(isinstance(r, Write) and r.until == "sentence" for r in requests):
            self._traits.probed = True  # Learn now, in the same round trip, how scores can be asked for.
            probe = self._pool.submit(self._settle_scoring)
        replies = self._answer_all(requests)
        if probe and replies and wait([probe], self._patience).done:
            with suppress(ModelError):  # The first score will settle it instead.
                replies[0] = _charged(replies[0], probe.result())
        return replies

    def _answer_all(self, requests: Sequence[Request]) -> list[Reply]:
        futures = fan_out(self._pool, self._answer, requests, HEAD_START if self._traits.instant else 0)
        try:
            while futures:
                waiting_since = time.monotonic()
                done, waiting = wait(futures, self._patience, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                if not waiting:
                    break
                if self._traits.last_heard < waiting_since:
                    raise explained(TimeoutError(), self.name, self._chat)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def _answer(self, request: Request) -> Reply:
        if isinstance(request, Write):
            return self._complete(request)[0]
        if request.otherwise and self._traits.logprobs is False:
            return self._answer(request.otherwise)
        reply, tokens = self._complete(request, logprobs=self._traits.logprobs is not False)
        if not reply.refused:
            reply = _charged(reply, self._settle_scoring(shown=bool(tokens)))
        if self._traits.logprobs and not (tokens or reply.refused):
            again, tokens = self._complete(request, logprobs=True, cached=False)
            reply = _charged(again, reply.usage)
        if reply.refused and request.may_refuse:
            return reply
        if reply.refused:
            raise ModelError(f"{self.name} refused to give a score. Reword the claim, or try another model.")
        if self._traits.logprobs:
            if not tokens:
                raise ModelError(
                    f'{self.name} left out its token probabilities. Try again, or use scoring="stated".'
                )
            return replace(reply, probabilities=token_shares(request.labels, tokens, reply.text))
        if request.otherwise:
            return _charged(self._answer(request.otherwise), reply.usage)
        return replace(reply, probabilities=stated_label(request.labels, reply))

    def _settle_scoring(self, *, shown: bool = False) -> Usage:
        """Any reply can show that the model gives token probabilities; only the probe, that it does not."""
        with self._traits.settling:
            if self._traits.logprobs is not None:
                return Usage()
            reply, tokens = (Reply(), []) if shown else self._complete(PROBE, logprobs=True)
            self._traits.logprobs = shown or bool(tokens)
            return reply.usage

    def _complete(
        self, request: Request, *, logprobs: bool = False, cached: bool = True, room: int = 0
    ) -> tuple[Reply, list[Token]]:
        traits, prompt, schema = self._traits, request.prompt, None
        room = THINKING_TOKENS if traits.thinks else room
        cap = room + (request.max_tokens if isinstance(request, Write) else LABEL_TOKENS)
        if isinstance(request, Write) and request.schema:
            # Also in words: servers that enforce a schema seldom show it to the model, and some ignore it.
            schema = json.dumps({"title": "reply"} | dict(request.schema))
            prompt = replace(prompt, cue=f"{prompt.cue}\n\nReply with JSON alone, in this schema: {schema}")
        messages = _messages_for(prompt)
        window = traits.window.holding("\n".join(m.text for m in messages), cap) if traits.window else None
        call = Call(
            cap if traits.takes_a_cap else None,
            logprobs,
            schema if traits.structured else None,
            cached,
            window,
        )
        message = self._invoke(messages, call)
        reply, tokens = reply_in(message, as_json=bool(schema)), tokens_in(message)
        traits.thinks |= bool(THOUGHTS_END.search(message.text)) or (reply.cut_off and not reply.text)
        if reply.cut_off and (needed := _room_needed(request, reply, tokens)) > room:
            again, tokens = self._complete(request, logprobs=logprobs, cached=cached, room=needed)
            return _charged(again, reply.usage), tokens
        return reply, tokens

    def _invoke(self, messages: list[BaseMessage], call: Call) -> BaseMessage:
        """The model's message. Whatever it rejects of the call is left out, from then on."""
        outcome = self._send(messages, call)
        if isinstance(outcome, BaseMessage):
            return outcome
        if call.cap and is_about_the_cap(outcome):
            message = self._invoke(messages, replace(call, cap=None))
            self._traits.takes_a_cap = False
            return message
        if call.logprobs and not self._traits.logprobs and may_be_about_a_setting(outcome):
            return self._invoke(messages, replace(call, logprobs=False))
        if call.schema and may_be_about_a_setting(outcome):
            message = self._invoke(messages, replace(call, schema=None))
            self._traits.structured = False
            return message
        # A moderated claim, a used-up account and a bad key can all have one status, and any wording.
        always = is_rejection(outcome) and is_rejection(
            self._send(_messages_for(PROBE.prompt), replace(call, logprobs=False, cached=False))
        )
        raise explained(outcome, self.name, self._chat, always=always)

    def _send(self, messages: list[BaseMessage], call: Call) -> BaseMessage | Exception:
        """An error is returned. It may quote the key, so must not be chained to the one that is raised."""
        check_cancelled()
        started, tags = time.monotonic(), [*ensure_config()["tags"], *TAGS]
        try:
            model = self._prepared(call, bool(self._traits.logprobs), get_llm_cache())
            message = model.invoke(messages, {"tags": tags})
        except Exception as error:
            return _message_behind(error) or error
        self._traits.last_heard = time.monotonic()
        self._traits.instant = self._traits.last_heard - started < INSTANT
        if not isinstance(message, BaseMessage | str):
            raise ModelError(
                f"{self.name} gave a {type(message).__name__}, not a message. Pass a chat model."
            )
        return AIMessage(message) if isinstance(message, str) else message

    def _prepare(self, call: Call, gives_logprobs: bool, global_cache: BaseCache | None) -> Any:
        first_choice = clients(self._chat)[0]
        # A fallback that gave the probabilities that the first choice rejects would take over all scoring.
        for_fallbacks = replace(call, logprobs=call.logprobs and gives_logprobs)
        return with_clients(
            self._chat,
            lambda client: prepared(
                client, call if client is first_choice else for_fallbacks, self._timeout, global_cache
            ),
        )


def _charged(reply: Reply, usage: Usage) -> Reply:
    return replace(reply, usage=reply.usage + usage) if usage.calls else reply


def _messages_for(prompt: Prompt) -> list[BaseMessage]:
    *shared, (role, question) = prompt.messages
    return [*(_shared_message(*message) for message in shared), MESSAGES[role](question + prompt.cue)]


@lru_cache(maxsize=256)
def _shared_message(role: str, text: str) -> BaseMessage:
    """Building a prompt's system text and examples anew costs as much as LangChain's whole call."""
    message: BaseMessage = MESSAGES[role](text)
    return message


def _message_behind(error: Exception) -> AIMessage | None:
    """OpenAI's client raises on a filter's refusal, and on structured output that is cut off."""
    if is_filtered(error):
        return AIMessage("", response_metadata={"finish_reason": "content_filter"})
    if is_a(error, "LengthFinishReasonError"):
        text = error.completion.choices[0].message.content  # type: ignore[attr-defined]
        return AIMessage(text or "", response_metadata={"finish_reason": "length"})
    return None


def _room_needed(request: Request, reply: Reply, tokens: list[Token]) -> int:
    """The further tokens in which a reply that was cut off might still reach its answer."""
    if not reply.text:
        return THINKING_TOKENS
    try:
        if isinstance(request, Choose) and not (tokens or request.otherwise):
            stated_label(request.labels, reply)
        elif isinstance(request, Write) and request.until == "number":
            stated_number(reply)
    except ModelError:
        return PREAMBLE_TOKENS
    return 0
