"""A real engine, as the scenarios use it. Only the engines' own processes import this."""

import array
import base64
import dataclasses
import json
import multiprocessing
import time
from collections.abc import Sequence
from typing import Any
from unittest import mock

import psutil
from vllm import LLM, SamplingParams
from vllm.sampling_params import StructuredOutputsParams

from .asking import Request, random_prompt
from .records import Launch, Logprobs, Raised, Sample, Traits
from .settings import MAX_MODEL_LEN
from .steps import Trace, read_trace
from .tracebacks import formatted

_SECONDS_TO_REST, _SECONDS_TO_END = 5, 30
_JUDGED_OPTIONS = (
    "top_p",
    "min_p",
    "repetition_penalty",
    "frequency_penalty",
    "presence_penalty",
    "min_tokens",
)


class Engine:
    def __init__(self, launch: Launch) -> None:
        _require_a_platform()
        self.launch = launch
        self._keeps_logits = False
        self._vocabulary_size = launch.vocabulary_size
        self._latest: Sequence[Request] = ()
        self.llm = LLM(launch.model, **launch.arguments)
        self.traits = Traits(**json.loads(self.llm.collective_rpc("vllm_compat_watch")[0]))

    def request(self, label: str, prompt_length: int, length: int, **options: object) -> Request:
        prompt = random_prompt(label + self.launch.salt, prompt_length, self._vocabulary_size)
        return Request(label, prompt, length, options)

    def fitted(self, length: int) -> int:
        """A long stretch of tokens, shortened in proportion if the engine's context is."""
        return length * min(self.traits.max_model_len, MAX_MODEL_LEN) // MAX_MODEL_LEN

    def generate(self, *requests: Request, adapters: list[Any] | None = None) -> list[Sample]:
        """`adapters` has a `LoRARequest`, or None, for each request."""
        self._latest = requests
        prompts = [{"prompt_token_ids": each.prompt} for each in requests]
        parameters = list(map(_parameters, requests))
        outputs = self.llm.generate(prompts, parameters, lora_request=adapters, use_tqdm=False)
        return [_sample(*pair) for pair in zip(requests, outputs, strict=True)]

    def generate_and_abort(self, doomed: Request, others: Sequence[Request]) -> list[Sample]:
        """`doomed` goes first, and is aborted once two requests have a token."""
        engine, requests = self.llm.llm_engine, [doomed, *others]
        self._latest = requests
        for each in requests:
            engine.add_request(each.label, {"prompt_token_ids": each.prompt}, _parameters(each))
        latest: dict[str, Any] = {}
        is_aborted = False
        while engine.has_unfinished_requests():
            latest.update({output.request_id: output for output in engine.step()})
            is_alone = self.traits.max_num_seqs == 1
            if not is_aborted and doomed.label in latest and (is_alone or len(latest) > 1):
                engine.abort_request([doomed.label])
                is_aborted = True
        first, *rest = (_sample(each, latest[each.label]) for each in requests)
        return [dataclasses.replace(first, length=None), *rest]

    def logits(self, tokens: Sequence[int], first: int) -> list[list[float]]:
        """As `Reference.logits`, from one pass of the engine's own model over all the tokens."""
        if not self._keeps_logits:
            self.llm.collective_rpc("vllm_compat_logits")
            self._keeps_logits = True
        self.generate(Request("scored", list(tokens[:-1]), 1))
        answers = self.llm.collective_rpc("vllm_compat_logits", args=(first - 1, len(tokens) - 1))
        logits = array.array("f", base64.b64decode(next(filter(None, answers))))
        width = len(logits) // (len(tokens) - first)  # which may hold padding
        rows = range(0, len(logits), width)
        return [logits[start : start + self._vocabulary_size].tolist() for start in rows]

    def raised(self, error: BaseException) -> Raised:
        """With a control: an engine that also rejects plain requests has declined no feature."""
        had_options = any(each.options or each.pattern for each in self._latest)
        controls = self._latest if had_options else [self.request("control", 7, 32)]
        try:
            for number, each in enumerate(controls):
                plain = _parameters(Request(each.label, each.prompt, each.length))
                prompt = {"prompt_token_ids": each.prompt}
                self.llm.llm_engine.add_request(f"control {number}", prompt, plain)
        except Exception:
            return Raised(formatted(error))
        return Raised(formatted(error), is_selective=True, had_options=had_options)

    def traces(self) -> list[Trace]:
        """For each rank, the steps since the last call."""
        return list(map(read_trace, self.llm.collective_rpc("vllm_compat_steps")))

    def vocabulary(self) -> dict[str, int]:
        return dict(self.llm.get_tokenizer().get_vocab())

    def end_tokens(self) -> list[int]:
        """Those that end a text, which `min_tokens` bans too."""
        model = self.llm.llm_engine.model_config
        listed = model.try_get_generation_config().get("eos_token_id")
        tokens = list(listed) if isinstance(listed, list) else [listed]
        if not model.skip_tokenizer_init:
            tokens.append(self.llm.get_tokenizer().eos_token_id)
        return [each for each in tokens if each is not None and 0 <= each < self._vocabulary_size]

    def shut_down(self) -> list[int | None]:
        """The exit code of each of the engine's own processes. None for one that still runs."""
        processes = multiprocessing.active_children()
        for each in processes:
            _await_rest(psutil.Process(each.pid))
        # vLLM kills what takes five seconds, as a sound engine may on a busy machine.
        with mock.patch("vllm.v1.utils.kill_process_tree"):
            self.llm.llm_engine.engine_core.shutdown()
        # Not `join`: if vLLM's own thread reaps a process, that returns before the code is known.
        deadline = time.monotonic() + _SECONDS_TO_END
        while any(each.exitcode is None for each in processes) and time.monotonic() < deadline:
            time.sleep(0.05)
        return [each.exitcode for each in processes]


def _await_rest(process: psutil.Process) -> None:
    """Python misses a signal that comes just as it starts to wait, as after an engine's reply."""
    deadline, restful = time.monotonic() + _SECONDS_TO_REST, 0
    while restful < 5 and time.monotonic() < deadline:
        time.sleep(0.1)
        restful = 0 if process.status() == psutil.STATUS_RUNNING else restful + 1


def _require_a_platform() -> None:
    """vLLM itself would only say that a device's name is empty."""
    from vllm.platforms import current_platform

    if type(current_platform).__name__ == "UnspecifiedPlatform":
        raise RuntimeError(
            "vLLM has no platform here: it found no device of its own, and no plugin offered one. "
            "For a plugin that is no backend, pass --host."
        )


def _parameters(request: Request) -> SamplingParams:
    options: dict[str, object] = {"temperature": 0.0, **request.options}
    if request.pattern is not None:
        options["structured_outputs"] = StructuredOutputsParams(regex=request.pattern)
    return SamplingParams(max_tokens=request.length, ignore_eos=True, **options)


def _sample(request: Request, output: Any) -> Sample:
    options: Any = request.options
    answer = output.outputs[0]
    return Sample(
        label=request.label,
        prompt=request.prompt,
        tokens=list(answer.token_ids),
        length=request.length,
        temperature=options.get("temperature", 0.0),
        top_k=options.get("top_k", 0) if options.get("temperature") else 1,
        stops=options.get("stop_token_ids", ()),
        bias=options.get("logit_bias", {}),
        logprobs=list(map(_plain, answer.logprobs or ())),
        prompt_logprobs=list(map(_plain, list(output.prompt_logprobs or ())[1:])),
        num_cached_tokens=output.num_cached_tokens or 0,
        **{name: options[name] for name in _JUDGED_OPTIONS if name in options},
    )


def _plain(logprobs: Any) -> Logprobs:
    return {token: entry.logprob for token, entry in (logprobs or {}).items()}
