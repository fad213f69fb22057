"""Answer requests from a transformers model: label probabilities are read straight from its logits."""

import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from jinja2 import TemplateError
from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables.config import ensure_config, get_callback_manager_for_config
from torch import Tensor

from argllm_graph.errors import InputError, ModelUnavailableError
from argllm_graph.models.local.decoding import TORCH_THREAD, Decoder, Job
from argllm_graph.models.local.engines import engine_for
from argllm_graph.models.local.slots import Row
from argllm_graph.models.profiles import profile_of
from argllm_graph.models.replies import LEAST_LABEL_MASS, label_shares
from argllm_graph.models.requests import Choose, Prompt, Reply, Request, Write
from argllm_graph.sentences import whole_sentences
from argllm_graph.verification import Usage


def chat_text(tokenizer: Any, messages: list[dict[str, str]]) -> str:
    """Some chat templates, such as Gemma 2's, refuse a system message. It then opens the first question."""
    try:
        return str(
            tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )
    except TemplateError as error:
        if messages[0]["role"] != "system":
            raise ModelUnavailableError(
                f"The model's chat template failed: {error}. Try another model."
            ) from None
    system, first, *rest = messages
    return chat_text(tokenizer, [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest])


def _result(name: str, reply: Reply) -> LLMResult:
    read, written = reply.usage.input_tokens, reply.usage.output_tokens
    message = AIMessage(
        reply.text,
        response_metadata={"model_name": name, "probabilities": reply.probabilities},
        usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    )
    return LLMResult(generations=[[ChatGeneration(message=message)]])


class LocalModel:
    def __init__(self, name: str, weights: Any, tokenizer: Any, quantization: str) -> None:
        if not tokenizer.chat_template:
            raise ModelUnavailableError(f"{name} has no chat template. Choose an instruction-tuned model.")
        self.name, self._system_suffix = name, profile_of(name).system_suffix
        self.details = {"dtype": str(weights.dtype).removeprefix("torch."), "quantization": quantization}
        self._tokenizer, self._tokenizing = tokenizer, threading.Lock()
        self._window = getattr(weights.config, "max_position_embeddings", None) or tokenizer.model_max_length
        ends = weights.generation_config.eos_token_id
        self._end_tokens = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        markers = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._markers = re.compile("|".join(map(re.escape, markers)) or "(?!)")
        self._spellings = cache(self._first_tokens)
        self._decoder = Decoder(
            TORCH_THREAD.submit(engine_for, weights, int8=quantization == "int8").result()
        )

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        jobs = [self._job(request) for request in requests]
        runs = self._start_runs(requests)
        try:
            replies = list(map(self._reply, requests, jobs, self._decoder.run(jobs)))
        except BaseException as error:
            for run in runs:
                run.on_llm_error(error)
            raise
        for run, reply in zip(runs, replies, strict=False):
            run.on_llm_end(_result(self.name, reply))
        return list(map(self._led, requests, replies))

    def _start_runs(self, requests: Sequence[Request]) -> list[CallbackManagerForLLMRun]:
        """Tell the calling run's callbacks of each request, as a chat model would."""
        manager = get_callback_manager_for_config(ensure_config())
        if not manager.handlers:
            return []
        manager.add_tags(["nostream", "argllm"], inherit=False)
        provider, _, name = self.name.partition(":")
        manager.add_metadata(
            {"ls_provider": provider, "ls_model_name": name, "ls_model_type": "chat"}, inherit=False
        )
        prompts = [convert_to_messages(request.prompt.messages) for request in requests]
        return manager.on_chat_model_start({"name": self.name}, prompts, name=self.name)

    def _job(self, request: Request) -> Job:
        if isinstance(request, Choose):
            return Job(self._encode(request.prompt, room=1), finished=lambda _: True)
        sampler = None if request.seed is None else torch.Generator().manual_seed(request.seed)
        banned = [token for word in request.avoid for token in self._spellings(word, whole_only=True)]
        return Job(
            self._encode(request.prompt, request.max_tokens),
            partial(self._finished, request),
            sampler,
            banned,
        )

    def _encode(self, prompt: Prompt, room: int) -> Row:
        # A space inside "<|im_end|>" and its kin keeps a claim from ending the turn that holds it.
        messages = [
            {"role": role, "content": self._markers.sub(lambda m: f"{m[0][0]} {m[0][1:]}", text)}
            for role, text in prompt.messages
        ]
        if self._system_suffix:
            system = messages.pop(0)["content"] if messages[0]["role"] == "system" else ""
            messages.insert(0, {"role": "system", "content": f"{system} {self._system_suffix}".lstrip()})
        with self._tokenizing:
            text = chat_text(self._tokenizer, messages)
            tokens: list[int] = self._tokenizer.encode(
                text + prompt.lead, add_special_tokens=False, verbose=False
            )
        if len(tokens) + room > self._window:
            raise InputError(
                f"The prompt and its answer need {len(tokens) + room:,} tokens, and {self.name} reads at "
                f"most {self._window:,}. Shorten the context, or pass it as evidence."
            )
        return np.array(tokens, np.int64)

    def _decode(self, tokens: list[int]) -> str:
        return str(
            self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        )

    def _ended(self, request: Write, written: list[int]) -> bool:
        if written[-1] in self._end_tokens:
            return True
        text = self._decode(written).lstrip() if request.until else ""
        if request.until == "number":
            return re.search(r"\d([^\d.]|\.\D)", text) is not None
        return "\n" in text or bool(whole_sentences(text))

    def _finished(self, request: Write, written: list[int]) -> bool:
        return len(written) >= request.max_tokens or self._ended(request, written)

    def _first_tokens(self, label: str, whole_only: bool = False) -> list[int]:
        """The tokens that spell the label, or failing that begin it."""
        spellings = [space + case for space in ("", " ") for case in (label, label.lower(), label.title())]
        with self._tokenizing:
            encoded = [self._tokenizer.encode(spelling, add_special_tokens=False) for spelling in spellings]
        whole = {tokens[0] for tokens in encoded if len(tokens) == 1}
        begun = {tokens[0] for tokens in encoded if len(self._decode(tokens[:1]).strip()) > 2}
        return sorted(whole if whole_only else whole | begun | {encoded[0][0]})

    def _reply(self, request: Request, job: Job, logits: Tensor) -> Reply:
        text = self._decode(job.written).strip()
        usage = Usage(calls=1, input_tokens=len(job.prompt), output_tokens=len(job.written))
        if isinstance(request, Write):
            return Reply(text, cut_off=not self._ended(request, job.written), usage=usage)
        # On the processor and in NumPy: Apple's GPUs have no float64, and torch would start more threads.
        scores = logits.cpu().float().numpy()
        odds = np.exp(scores - scores.max())
        masses = [float(odds[self._spellings(label)].sum()) / float(odds.sum()) for label in request.labels]
        if sum(masses) < LEAST_LABEL_MASS and not request.prompt.lead:
            return Reply(text, usage=usage)
        return Reply(text, label_shares(request.labels, masses, text), usage=usage)

    def _led(self, request: Request, reply: Reply) -> Reply:
        """After a long context, a small model may set out to discuss it instead of choosing a label."""
        if isinstance(request, Write) or reply.probabilities:
            return reply
        lead = f"{' or '.join(request.labels)}? The answer is:"
        (led,) = self.ask([replace(request, prompt=replace(request.prompt, lead=lead))])
        return replace(led, usage=led.usage + reply.usage)
