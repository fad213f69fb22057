"""Answer requests from any LangChain chat model.

Requests run on threads, under `ainvoke` too: LangChain's async OpenAI client belongs to the first event loop
that uses it, and fails on the next. Nothing is retried here, because the provider's client does that.
"""

import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ContextThreadPoolExecutor

from argllm_graph.errors import ModelError
from argllm_graph.models.failures import explained, may_be_about_logprobs
from argllm_graph.models.replies import Token, stated_label, token_shares, without_thinking
from argllm_graph.models.requests import Choose, Prompt, Reply, Request, Write
from argllm_graph.threads import fan_out
from argllm_graph.verification import Usage

LABEL_TOKENS = 16
THINKING_TOKENS = 4096
INSTANT, HEAD_START = 0.005, 0.01  # seconds
LENGTH_FIELDS = ("max_tokens", "num_predict", "max_output_tokens", "max_new_tokens")
TIMEOUT_FIELDS = ("request_timeout", "default_request_timeout")
MESSAGES = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage}
# "nostream" keeps these calls out of LangGraph's message stream.
CONFIG: RunnableConfig = {"tags": ["nostream", "argllm"]}
PROBE = Prompt((("user", "Is snow white? Answer True or False."),))


@dataclass
class Traits:
    """What replies have shown about a model. Lists of which model can do what go stale."""

    logprobs: bool | None = None
    probed: bool = False
    thinks: bool = False
    instant: bool = False
    """Its latest reply took no time, as one from a cache does."""


class ChatModel:
    def __init__(self, name: str, chat: Any, traits: Traits, timeout: float, concurrency: int) -> None:
        self.name = name
        self.details: dict[str, str] = {}
        self._chat, self._traits = chat, traits
        self._pool = ContextThreadPoolExecutor(concurrency, thread_name_prefix="argllm-chat")
        self._capped = cache(self._with_cap)
        self._fields = getattr(type(chat), "model_fields", {})
        client = getattr(chat, "bound", chat)
        timeouts = [getattr(client, field) for field in TIMEOUT_FIELDS if hasattr(client, field)]
        self._options = {"stream": False} | ({"timeout": timeout} if timeouts == [None] else {})
        # A client with a timeout of its own reports it, once it has retried. Others are given up on.
        self._patience = None if timeouts else timeout
        self._last_reply = 0.0

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        probe = None
        if not self._traits.probed and all(isinstance(r, Write) and r.until == "sentence" for r in requests):
            self._traits.probed = True  # Learn now, in the same round trip, how scores can be asked for.
            probe = self._pool.submit(self._probe)
        replies = self._answer_all(requests)
        if probe and replies and wait([probe], self._patience).done:
            replies[0] = replace(replies[0], usage=replies[0].usage + probe.result())
        if self._traits.logprobs is False:
            # Scores in one tree are all read the same way, even if the model stopped giving probabilities.
            stale = [i for i, request in enumerate(requests) if _has_fallback(request, replies[i])]
            for i, reply in zip(stale, self._answer_all([requests[i] for i in stale]), strict=True):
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
                if self._last_reply < waiting_since and not getattr(self._chat, "rate_limiter", None):
                    raise explained(TimeoutError(), self.name, self._chat)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def _probe(self) -> Usage:
        with suppress(ModelError):  # The requests beside it will say what is wrong.
            return self._complete(PROBE, LABEL_TOKENS, logprobs=True)[0].usage
        return Usage()

    def _answer(self, request: Request) -> Reply:
        if isinstance(request, Write):
            return self._complete(request.prompt, request.max_tokens, logprobs=False)[0]
        logprobs = self._traits.logprobs is not False
        if request.otherwise and not logprobs:
            return self._answer(request.otherwise)
        reply, tokens = self._complete(request.prompt, LABEL_TOKENS, logprobs)
        if reply.refused:
            raise ModelError(f"{self.name} refused to give a score. Reword the claim, or try another model.")
        if tokens:
            return replace(reply, probabilities=token_shares(request.labels, tokens, reply.text))
        if request.otherwise:
            stated = self._answer(request.otherwise)
            return replace(stated, usage=stated.usage + reply.usage)
        return replace(reply, probabilities=stated_label(request.labels, reply))

    def _complete(self, prompt: Prompt, max_tokens: int, logprobs: bool) -> tuple[Reply, list[Token]]:
        roomy = self._traits.thinks
        message = self._invoke(prompt, max_tokens + THINKING_TOKENS * roomy, logprobs)
        reply, tokens = _reply(message), _tokens(message)
        if reply.cut_off and not reply.text and not roomy:
            self._traits.thinks = True
            again, tokens = self._complete(prompt, max_tokens, logprobs)
            return replace(again, usage=again.usage + reply.usage), tokens
        self._traits.thinks |= "</think>" in message.text
        if logprobs and reply.text and not reply.refused and self._traits.logprobs is not False:
            self._traits.logprobs, self._traits.probed = bool(tokens), True
        return reply, tokens

    def _invoke(self, prompt: Prompt, max_tokens: int, logprobs: bool) -> BaseMessage:
        chat, options = self._capped(max_tokens)
        *shared, (role, question) = prompt.messages
        messages = [*(_shared_message(*message) for message in shared), MESSAGES[role](question + prompt.cue)]
        asked = {"logprobs": True, "top_logprobs": 10} if logprobs else {}
        started = time.monotonic()
        try:
            message: BaseMessage = chat.invoke(messages, CONFIG, **options, **asked)
        except Exception as error:
            if logprobs and may_be_about_logprobs(error):
                return self._invoke(prompt, max_tokens, logprobs=False)
            # The original may quote the key, and a chained exception would be logged with it.
            raise explained(error, self.name, self._chat) from None
        self._last_reply = time.monotonic()
        self._traits.instant = self._last_reply - started < INSTANT
        return message

    def _with_cap(self, max_tokens: int) -> tuple[Any, dict[str, Any]]:
        """The model and call options that limit a reply's length, which every provider names differently."""
        field = next((field for field in LENGTH_FIELDS if field in self._fields), None)
        if field == "max_tokens":
            return self._chat, self._options | {field: max_tokens}
        return self._chat.model_copy(update={field: max_tokens}) if field else self._chat, self._options


@lru_cache(maxsize=256)
def _shared_message(role: str, text: str) -> BaseMessage:
    """Building a prompt's system text and examples anew costs as much as LangChain's whole call."""
    message: BaseMessage = MESSAGES[role](text)
    return message


def _has_fallback(request: Request, reply: Reply) -> bool:
    return isinstance(request, Choose) and request.otherwise is not None and bool(reply.probabilities)


def _reply(message: BaseMessage) -> Reply:
    reasons = {
        str(message.response_metadata.get(key)).lower()
        for key in ("normalized_finish_reason", "finish_reason", "done_reason", "stop_reason")
    }
    counts = getattr(message, "usage_metadata", None) or {}
    return Reply(
        without_thinking(message.text),
        cut_off=bool(reasons & {"length", "max_tokens"}),
        refused=bool(reasons & {"refusal", "content_filter"} or message.additional_kwargs.get("refusal")),
        usage=Usage(
            calls=1, input_tokens=counts.get("input_tokens", 0), output_tokens=counts.get("output_tokens", 0)
        ),
    )


def _tokens(message: BaseMessage) -> list[Token]:
    """OpenAI's shape is {"content": [dicts]}; Ollama's is a bare list of objects."""
    found = message.response_metadata.get("logprobs") or []
    tokens = found.get("content") or [] if isinstance(found, dict) else found
    return [token if isinstance(token, dict) else token.model_dump() for token in tokens]
