"""vLLM's V1 sampler, fed as its model runner feeds it. The tests compare with it too."""

import inspect
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch

from vllm_compat import TrackedRequest, import_first

CPU = torch.device("cpu")


def tracked(req_id: str, params: Any, prompt: list[int], outputs: list[int]) -> TrackedRequest:
    """A request whose step runs its last token."""
    return TrackedRequest(
        req_id=req_id,
        status="running",
        token_ids=prompt + outputs,
        num_prompt_tokens=len(prompt),
        num_computed_tokens=len(prompt) + len(outputs) - 1,
        num_scheduled_tokens=1,
        block_ids=[[]],
        data=SimpleNamespace(sampling_params=params, prompt_token_ids=prompt),
    )


def call_with_what_it_takes(address: str, **offered: Any) -> Any:
    function = import_first(address)
    names = inspect.signature(function).parameters
    return function(**{name: value for name, value in offered.items() if name in names})


class V1Sampler:
    def __init__(self, vllm_config: Any, requests: list[TrackedRequest], vocabulary: int) -> None:
        model = vllm_config.model_config
        self.sampler = call_with_what_it_takes(
            "vllm.v1.sample.sampler:Sampler",
            logprobs_mode=model.logprobs_mode,
            use_fp64_gumbel=getattr(model, "use_fp64_gumbel", False),
        )
        build_processors = import_first("vllm.v1.sample.logits_processor:build_logitsprocs")
        self.batch = call_with_what_it_takes(
            "vllm.v1.worker.gpu_input_batch:InputBatch",
            max_num_reqs=len(requests),
            max_model_len=max(len(request.token_ids) for request in requests) + 64,
            max_num_batched_tokens=len(requests),
            device=CPU,
            pin_memory=False,
            vocab_size=vocabulary,
            block_sizes=[16],
            kernel_block_sizes=[16],
            max_num_blocks_per_req=[16],
            logitsprocs=build_processors(vllm_config, CPU, False, False),
            logitsprocs_need_output_token_ids=True,
        )
        self.states = [_state_of(request) for request in requests]
        for state in self.states:
            self.batch.add_request(state)
        self.batch.refresh_metadata()

    def sample(self, logits: torch.Tensor, grammar_output: Any) -> tuple[list[list[int]], Any]:
        """The tokens and the logprobs, as the runner returns them. It overwrites `logits`."""
        self.batch.refresh_metadata()
        if grammar_output is not None:
            self._apply_mask(logits, grammar_output)
        output = self.sampler(logits, self.batch.sampling_metadata)
        tokens, logprobs = output.sampled_token_ids.tolist(), output.logprobs_tensors
        for state, row in zip(self.states, tokens, strict=True):
            state.output_token_ids += row
        return tokens, None if logprobs is None else logprobs.tolists()

    def _apply_mask(self, logits: torch.Tensor, grammar_output: Any) -> None:
        req_ids = grammar_output.structured_output_request_ids
        step = SimpleNamespace(
            scheduled_spec_decode_tokens={},
            grammar_bitmask=grammar_output.grammar_bitmask,
            structured_output_request_ids={req_id: row for row, req_id in enumerate(req_ids)},
        )
        # Some releases pin the rows' indices whatever the platform, which needs an accelerator.
        with mock.patch("torch.tensor", _unpinned_tensor):
            call_with_what_it_takes(
                "vllm.v1.structured_output.utils:apply_grammar_bitmask",
                scheduler_output=step,
                grammar_output=grammar_output,
                input_batch=self.batch,
                logits=logits,
                device=CPU,
            )


def _unpinned_tensor(*args: Any, make: Any = torch.tensor, **kwargs: Any) -> Any:
    return make(*args, **{**kwargs, "pin_memory": False})


def _state_of(request: TrackedRequest) -> Any:
    params = request.data.sampling_params
    is_seeded = params.sampling_type.name == "RANDOM_SEED"
    return import_first("vllm.v1.worker.gpu_input_batch:CachedRequestState")(
        req_id=request.req_id,
        prompt_token_ids=request.token_ids[: request.num_prompt_tokens],
        mm_features=[],
        sampling_params=params,
        pooling_params=None,
        generator=torch.Generator().manual_seed(params.seed) if is_seeded else None,
        block_ids=([],),
        num_computed_tokens=request.num_computed_tokens,
        output_token_ids=request.token_ids[request.num_prompt_tokens :],
    )
