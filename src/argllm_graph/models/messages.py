"""From a prompt to LangChain's messages, and from each provider's kind of message to a reply."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from argllm_graph.models.replies import Token, without_thinking
from argllm_graph.models.requests import Prompt, Reply
from argllm_graph.verification import Usage

MESSAGES = {"system": SystemMessage, "user": HumanMessage, "assistant": AIMessage}
REASON_KEYS = ("normalized_finish_reason", "finish_reason", "done_reason", "stop_reason", "stopReason")


def messages_for(prompt: Prompt) -> list[BaseMessage]:
    *shared, (role, question) = prompt.messages
    return [*(_shared_message(*message) for message in shared), MESSAGES[role](question + prompt.cue)]


@lru_cache(maxsize=256)
def _shared_message(role: str, text: str) -> BaseMessage:
    """Building a prompt's system text and examples anew costs as much as LangChain's whole call."""
    message: BaseMessage = MESSAGES[role](text)
    return message


def reply_in(message: BaseMessage) -> Reply:
    reasons = {str(message.response_metadata.get(key)).lower() for key in REASON_KEYS}
    cut_off = bool(reasons & {"length", "max_tokens"})
    counts = getattr(message, "usage_metadata", None) or {}
    return Reply(
        without_thinking(message.text, cut_off=cut_off),
        cut_off=cut_off,
        refused=bool(reasons & {"refusal", "content_filter"} or message.additional_kwargs.get("refusal")),
        usage=Usage(
            calls=1, input_tokens=counts.get("input_tokens", 0), output_tokens=counts.get("output_tokens", 0)
        ),
    )


def tokens_in(message: BaseMessage) -> list[Token]:
    """OpenAI's shape is {"content": [dicts]}; Ollama's is a bare list of objects.

    The written token's probability alone cannot weigh one label against another, so that counts as none.
    """
    found = message.response_metadata.get("logprobs")
    listed = found.get("content") if isinstance(found, Mapping) else found
    tokens = [_token(entry) for entry in listed] if isinstance(listed, list) else []
    return tokens if any(token["top_logprobs"] for token in tokens) else []


def _token(entry: Any) -> Token:
    fields = entry if isinstance(entry, Mapping) else getattr(entry, "model_dump", dict)()
    # JSON has no minus infinity, so some servers send null.
    options = [o for o in fields.get("top_logprobs") or [] if o.get("token") and o.get("logprob") is not None]
    return {"token": fields.get("token") or "", "top_logprobs": options}
