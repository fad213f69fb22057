"""`StubServer` behind each provider's wire format, as strict about unknown fields as the provider is.

A request is translated to OpenAI's shape, answered as usual, and translated back.
"""

import json
from dataclasses import dataclass

from tests.stub_server import Handler, StubServer, failure


def text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def with_system(system, messages):
    turns = [{"role": m["role"], "content": text_of(m.get("content") or m["parts"])} for m in messages]
    return [{"role": "system", "content": text_of(system)}, *turns] if system else turns


@dataclass
class Said:
    text: str
    reason: str
    logprobs: dict | None
    tool: str | None

    def ended(self, *reasons):
        return reasons[["stop", "length", "content_filter"].index(self.reason)]


class OpenAI:
    unknown = ()

    def read(self, body):
        tool = body.get("tools", [{}])[0].get("function", {}).get("name")
        cap = body.get("max_completion_tokens") or body.get("max_tokens")
        return body | {"cap": cap, "tool": tool, "structured": bool(tool or body.get("response_format"))}

    def write(self, said):
        message = {"role": "assistant", "content": said.text}
        if said.tool:
            function = {"name": said.tool, "arguments": said.text}
            message |= {"content": "", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
        for token in (said.logprobs or {}).get("content", []):
            for entry in (token, *token["top_logprobs"]):
                entry["bytes"] = None
        return {
            "id": "1",
            "object": "chat.completion",
            "created": 1,
            "model": "stub",
            "system_fingerprint": None,
            "choices": [
                {"index": 0, "message": message, "finish_reason": said.reason, "logprobs": said.logprobs}
            ],
            "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
        }

    def fail(self, status, error):
        return {"error": error}


class OpenRouter(OpenAI):
    def fail(self, status, error):
        return {"error": error | {"code": status}}


class WithoutLogprobs(OpenAI):
    unknown = ("logprobs", "top_logprobs")


class Anthropic:
    unknown = ("logprobs", "top_logprobs")

    def read(self, body):
        tool = body.get("tools", [{}])[0].get("name")
        return {
            "messages": with_system(body.get("system"), body["messages"]),
            "cap": body["max_tokens"],
            "tool": tool,
            "structured": bool(tool or body.get("output_config")),
        }

    def write(self, said):
        block = {"type": "text", "text": said.text}
        if said.tool:
            block = {"type": "tool_use", "id": "1", "name": said.tool, "input": json.loads(said.text)}
        return {
            "id": "1",
            "type": "message",
            "role": "assistant",
            "model": "stub",
            "content": [block],
            "stop_reason": said.ended("end_turn", "max_tokens", "refusal"),
            "usage": {"input_tokens": 10, "output_tokens": 2},
        }

    def fail(self, status, error):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": error["message"]}}


class BedrockInvoke(Anthropic):
    unknown = ("logprobs", "top_logprobs", "stream", "timeout")

    def fail(self, status, error):
        return {"message": error["message"]}


class BedrockConverse(BedrockInvoke):
    def read(self, body):
        tool = body.get("toolConfig", {}).get("tools", [{}])[0].get("toolSpec", {}).get("name")
        return {
            "messages": with_system(body.get("system"), body["messages"]),
            "cap": body["inferenceConfig"].get("maxTokens"),
            "tool": tool,
            "structured": bool(tool or body.get("outputConfig")),
        }

    def write(self, said):
        block = {"text": said.text}
        if said.tool:
            block = {"toolUse": {"toolUseId": "1", "name": said.tool, "input": json.loads(said.text)}}
        return {
            "output": {"message": {"role": "assistant", "content": [block]}},
            "stopReason": said.ended("end_turn", "max_tokens", "content_filtered"),
            "usage": {"inputTokens": 10, "outputTokens": 2, "totalTokens": 12},
            "metrics": {"latencyMs": 1},
        }


class Gemini:
    unknown = ()

    def read(self, body):
        settings = body["generationConfig"]
        return {
            "messages": with_system(body.get("systemInstruction", {}).get("parts"), body["contents"]),
            "cap": settings.get("maxOutputTokens"),
            "structured": "responseJsonSchema" in settings,
        }

    def write(self, said):
        content = {"role": "model", "parts": [{"text": said.text}]}
        return {
            "candidates": [{"content": content, "finishReason": said.ended("STOP", "MAX_TOKENS", "SAFETY")}],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 2, "totalTokenCount": 12},
        }

    def fail(self, status, error):
        return {"error": {"code": status, "message": error["message"], "status": "INVALID_ARGUMENT"}}


class Ollama:
    unknown = ()

    def read(self, body):
        return body | {"cap": body["options"].get("num_predict"), "structured": bool(body.get("format"))}

    def write(self, said):
        return {
            "model": "stub",
            "message": {"role": "assistant", "content": said.text},
            "logprobs": said.logprobs and said.logprobs["content"],
            "done": True,
            "done_reason": said.reason,
            "prompt_eval_count": 10,
            "eval_count": 2,
        }

    def fail(self, status, error):
        return {"error": error["message"]}


FORMATS = {
    "/v1/messages": Anthropic(),
    ":generateContent": Gemini(),
    "/api/chat": Ollama(),
    "/invoke": BedrockInvoke(),
    "/converse": BedrockConverse(),
    "/groq/": WithoutLogprobs(),
    "/mistralai/": WithoutLogprobs(),
    "/openrouter/": OpenRouter(),
    "/chat/completions": OpenAI(),
}
OLLAMA_MODEL = {"model_info": {"general.architecture": "llama", "llama.context_length": 16384}}


class AnyProvider(Handler):
    def end_headers(self):
        self.send_header("X-Amzn-Bedrock-Input-Token-Count", "10")
        super().end_headers()

    def answer(self, body):
        if self.path.endswith("/api/show"):
            return 200, OLLAMA_MODEL
        wire = next(wire for mark, wire in FORMATS.items() if mark in self.path)
        request = wire.read(body) | {"path": self.path, "headers": str(self.headers)}
        unknown = [name for name in wire.unknown if name in body]
        status, reply = failure(400, f"Unknown: {unknown}") if unknown else self.server.respond(request)
        if status != 200:
            return status, wire.fail(status, reply["error"])
        if not reply.get("choices"):
            return status, reply
        (choice,) = reply["choices"]
        said = Said(
            choice["message"]["content"], choice["finish_reason"], choice["logprobs"], request.get("tool")
        )
        return status, wire.write(said)


class ProviderStub(StubServer):
    handler = AnyProvider

    def address_of(self, provider):
        return f"http://127.0.0.1:{self.server_port}/{provider}"
