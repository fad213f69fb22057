"""Answer requests from any LangChain chat model.

Requests run on threads, under `ainvoke` too: LangChain's async OpenAI client belongs to the first event loop
that uses it, and fails on the next. A failure is not retried here, because the provider's client does that.
"""

import json
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig

from argllm_graph.errors import ModelError
from argllm_graph.models.failures import explained, is_about_the_cap, may_be_about_logprobs
from argllm_graph.models.messages import messages_for, reply_in, tokens_in
from argllm_graph.models.replies import THOUGHTS_END, Token, stated_label, stated_number, token_shares
from argllm_graph.models.requests import Choose, Prompt, Reply, Request, Write
from argllm_graph.models.wrappers import clients, field_among, with_clients
from argllm_graph.threads import DaemonPool, fan_out
from argllm_graph.verification import Usage

LABEL_TOKENS = 16
PREAMBLE_TOKENS = 512
THINKING_TOKENS = 4096
INSTANT, HEAD_START = 0.005, 0.01  # seconds
LENGTH_FIELDS = ("max_tokens", "num_predict", "max_output_tokens", "max_new_tokens")
TIMEOUT_FIELDS = ("request_timeout", "default_request_timeout")
# "nostream" keeps these calls out of LangGraph's message stream.
CONFIG: RunnableConfig = {"tags": ["nostream", "argllm"]}
PROBE = Write(Prompt((("user", "Is snow white? Answer True or False."),)), LABEL_TOKENS)


@dataclass
class Traits:
    """What replies have shown about a model. Lists of which model can do what go stale."""

    logprobs: bool | None = None
    structured: bool = True
    probed: bool = False
    thinks: bool = False
    takes_a_cap: bool = True
    instant: bool = False
    """Its latest reply took no time, as one from a cache does."""


class ChatModel:
    def __init__(self, name: str, chat: Any, traits: Traits, timeout: float, concurrency: int) -> None:
        self.name = name
        self.details: dict[str, str] = {}
        self._chat, self._traits = chat, traits
        self._pool = DaemonPool(concurrency, "argllm-chat")
        self._prepared = cache(partial(_prepared, chat, timeout))
        # A client that keeps time, or waits its turn at a rate limiter, is left to. Others are given up on.
        self._patience = None if all(map(_keeps_time, clients(chat))) else timeout
        self._last_reply = 0.0

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        probe = None
        if not self._traits.probed and all(isinstance(r, Write) and r.until == "sentence" for r in requests):
            self._traits.probed = True  # Learn now, in the same round trip, how scores can be asked for.
            probe = self._pool.submit(self._probe)
        replies = self._answer_all(requests)
        if probe and replies and wait([probe], self._patience).done:
            replies[0] = replace(replies[0], usage=replies[0].usage + probe.result())
        # Scores in one tree are all read the same way, even if only some came without probabilities.
        fallbacks = {i: r.otherwise for i, r in enumerate(requests) if isinstance(r, Choose) and r.otherwise}
        stale = {i: request for i, request in fallbacks.items() if replies[i].probabilities}
        if 0 < len(stale) < len(fallbacks):
            for i, reply in zip(stale, self._answer_all(list(stale.values())), strict=True):
                replies[i] = replace(reply, usage=reply.usage + replies[i].usage)
        return replies

    def _answer_all(self, requests: Sequence[Request]) -> list[Reply]:
        head_start = HEAD_START if self._traits.instant else 0
        futures = fan_out(self._pool, self._answer, requests, head_start)
        try:
            while futures:
                waiting_since = time.monotonic()
                done, waiting = wait(futures, self._patience, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                if not waiting:
                    break
                if self._last_reply < waiting_since:
                    raise explained(TimeoutError(), self.name, self._chat)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def _probe(self) -> Usage:
        with suppress(ModelError):  # The requests beside it will say what is wrong.
            return self._complete(PROBE, logprobs=True)[0].usage
        return Usage()

    def _answer(self, request: Request) -> Reply:
        if isinstance(request, Write):
            return self._complete(request, logprobs=False)[0]
        logprobs = self._traits.logprobs is not False
        if request.otherwise and not logprobs:
            return self._answer(request.otherwise)
        reply, tokens = self._complete(request, logprobs)
        if reply.refused:
            raise ModelError(f"{self.name} refused to give a score. Reword the claim, or try another model.")
        if tokens:
            return replace(reply, probabilities=token_shares(request.labels, tokens, reply.text))
        if request.otherwise:
            stated = self._answer(request.otherwise)
            return replace(stated, usage=stated.usage + reply.usage)
        return replace(reply, probabilities=stated_label(request.labels, reply))

    def _complete(self, request: Request, logprobs: bool, room: int = 0) -> tuple[Reply, list[Token]]:
        room = THINKING_TOKENS if self._traits.thinks else room
        cap = room + (request.max_tokens if isinstance(request, Write) else LABEL_TOKENS)
        prompt, schema = request.prompt, None
        if isinstance(request, Write) and request.schema:
            schema = json.dumps({"title": "reply"} | dict(request.schema))
            prompt = replace(prompt, cue=f"{prompt.cue}\n\nReply with JSON alone, in this schema: {schema}")
        enforced = schema if self._traits.structured else None
        message = self._invoke(prompt, cap if self._traits.takes_a_cap else None, logprobs, enforced)
        reply, tokens = reply_in(message), tokens_in(message)
        if schema:
            reply = replace(reply, text=_json_in(message, reply.text))
        self._traits.thinks |= bool(THOUGHTS_END.search(message.text)) or (reply.cut_off and not reply.text)
        if reply.cut_off and (needed := _room_needed(request, reply, tokens)) > room:
            again, tokens = self._complete(request, logprobs, needed)
            return replace(again, usage=again.usage + reply.usage), tokens
        if logprobs and reply.text and not reply.refused and self._traits.logprobs is not False:
            self._traits.logprobs, self._traits.probed = bool(tokens), True
        return reply, tokens

    def _invoke(self, prompt: Prompt, cap: int | None, logprobs: bool, schema: str | None) -> BaseMessage:
        started = time.monotonic()
        try:
            message = self._prepared(cap, logprobs, schema).invoke(messages_for(prompt), CONFIG)
        except Exception as error:
            if cap and is_about_the_cap(error):
                uncapped = self._invoke(prompt, None, logprobs, schema)
                self._traits.takes_a_cap = False
                return uncapped
            if logprobs and may_be_about_logprobs(error):
                return self._invoke(prompt, cap, False, schema)
            if schema and (may_be_about_logprobs(error) or type(error).__name__ == "LengthFinishReasonError"):
                unenforced = self._invoke(prompt, cap, logprobs, None)
                self._traits.structured = not may_be_about_logprobs(error)
                return unenforced
            # The original may quote the key, and a chained exception would be logged with it.
            raise explained(error, self.name, self._chat) from None
        self._last_reply = time.monotonic()
        self._traits.instant = self._last_reply - started < INSTANT
        if not isinstance(message, BaseMessage | str):
            raise ModelError(
                f"{self.name} gave a {type(message).__name__}, not a message. Pass a chat model."
            )
        return AIMessage(message) if isinstance(message, str) else message


def _json_in(message: BaseMessage, text: str) -> str:
    for call in getattr(message, "tool_calls", ()):
        return json.dumps(call["args"], ensure_ascii=False)
    with suppress(ValueError):
        start = text.index("{")
        return text[start : json.JSONDecoder().raw_decode(text, start)[1]]
    return text


def _keeps_time(client: Any) -> bool:
    own = getattr(client, "timeout", None) or getattr(client, "rate_limiter", None)
    return bool(own or field_among(TIMEOUT_FIELDS, client))


def _prepared(chat: Any, timeout: float, cap: int | None, logprobs: bool, schema: str | None) -> Any:
    """The model with a timeout and a cap on a reply's length, which every provider names differently."""
    first_choice = clients(chat)[0]

    def prepare(client: Any) -> Any:
        options: dict[str, Any] = {"stream": False}
        # A fallback that gave the probabilities that the first choice rejects would take over all scoring.
        if logprobs and client is first_choice:
            options |= {"logprobs": True, "top_logprobs": 10}
        if (field := field_among(TIMEOUT_FIELDS, client)) and getattr(client, field) is None:
            options["timeout"] = timeout
        if cap and (field := field_among(LENGTH_FIELDS, client)):
            limit = max(cap, getattr(client, field) or 0) if cap > THINKING_TOKENS else cap
            if field != "max_tokens":
                client = client.model_copy(update={field: limit})
            else:
                options[field] = limit
        if schema:
            with suppress(NotImplementedError, AttributeError):
                client = client.with_structured_output(json.loads(schema)).first
        return client.bind(**options)

    return with_clients(chat, prepare)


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
