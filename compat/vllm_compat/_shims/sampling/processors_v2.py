"""Drive the logits processors of model runner V2, which know a request by a slot that it keeps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..._bridges.resolving import resolve
from ..common.lookups import exists
from .adjustments import needs_adjusting
from .processors import configured
from .state import RequestState

V2_PACKAGE = "vllm.v1.worker.gpu.sample.logits_processor"


class _Histories:
    """What the processors may read of vLLM's `RequestState`, in its own kinds of buffer.

    They are written directly, since vLLM's staged writes need Triton.
    """

    def __init__(self, vllm_config: Any, device: torch.device) -> None:
        staged = resolve("vllm.v1.worker.gpu.buffer_utils:StagedWriteTensor")
        mirrored = resolve("vllm.v1.worker.gpu.buffer_utils:UvaBackedTensor")
        model, size = vllm_config.model_config, vllm_config.scheduler_config.max_num_seqs
        self.device, self.max_num_reqs, self.vocab_size = device, size, model.get_vocab_size()
        self.all_token_ids = staged((size, model.max_model_len), torch.int32, device)
        self.total_len = staged(size, torch.int32, device)
        self.prompt_len = mirrored(size, torch.int32)
        self.prefill_len = mirrored(size, torch.int32)

    def write(self, slot: int, tokens: list[int], start: int) -> None:
        row = self.all_token_ids.gpu[slot]
        row[start : len(tokens)] = row.new_tensor(tokens[start:])
        self.total_len.gpu[slot] = len(tokens)


@dataclass
class _Tenant:
    state: RequestState
    slot: int
    num_written: int
    is_processed: bool = False


class V2Processors:
    def __init__(self, vllm_config: Any, device: torch.device) -> None:
        self.device, self._histories = device, _Histories(vllm_config, device)
        is_pooling = vllm_config.model_config.runner_type == "pooling"
        build = resolve(f"{V2_PACKAGE}.loader:build_custom_logits_processors")
        self._processors = build(vllm_config, self._histories, is_pooling, configured(vllm_config))
        self._context_cls = resolve(f"{V2_PACKAGE}.interface:LogitsContext")
        self._flushes_in_each_step = exists("vllm.v1.sample.sampler")  # both end with 0.33
        self._free = list(range(self._histories.max_num_reqs))
        self._tenants: dict[str, _Tenant] = {}
        """The one that has waited longest for a step is first."""
        self._batch: list[_Tenant] = []

    def forget(self, req_ids: Collection[str]) -> None:
        for req_id in sorted(self._tenants.keys() & req_ids):
            self._free.append(self._tenants.pop(req_id).slot)

    def begin_step(self, states: Sequence[RequestState]) -> list[RequestState]:
        joining = [state for state in states if not self._go_on(state)]
        for state in joining:
            self._admit(state)
        if joining:
            self._histories.prompt_len.copy_to_uva()
            self._histories.prefill_len.copy_to_uva()
        self._batch = [self._tenants[state.request.req_id] for state in states]
        for tenant in self._batch:
            tokens = tenant.state.request.token_ids
            self._histories.write(tenant.slot, tokens, min(tenant.num_written, len(tokens)))
            tenant.num_written = len(tokens)
        if joining or self._flushes_in_each_step:
            for processor in self._processors:
                processor.apply_staged_writes()
        return list(states)

    def _go_on(self, state: RequestState) -> bool:
        """Whether the request keeps its slot. One that resumes is admitted again, as in vLLM."""
        tenant = self._tenants.pop(state.request.req_id, None)
        if tenant is None:
            return False
        if tenant.state is not state or state.request.status != "running":
            self._free.append(tenant.slot)
            return False
        self._tenants[state.request.req_id] = tenant
        return True

    def _admit(self, state: RequestState) -> None:
        if not self._free:  # the sampler isn't told of a preemption, so a slot is still held
            self.forget([next(iter(self._tenants))])
        request, tenant = state.request, _Tenant(state, self._free.pop(), num_written=0)
        self._tenants[request.req_id] = tenant
        self._histories.prompt_len.np[tenant.slot] = request.num_prompt_tokens
        self._histories.prefill_len.np[tenant.slot] = len(request.token_ids)
        tenant.is_processed = _has_work_for_vllm(state, self._histories.vocab_size)
        for processor in self._processors:
            tenant.is_processed |= processor.add_request(tenant.slot, state.params)

    def before_penalties(self, scores: torch.Tensor) -> torch.Tensor:
        return scores

    def after_penalties(self, scores: torch.Tensor) -> torch.Tensor:
        """vLLM calls no processor in a step whose requests all leave their logits as they are."""
        if any(tenant.is_processed for tenant in self._batch):
            context = self._context()
            for processor in self._processors:
                scores = processor.apply(scores, context)
        return scores

    def after_min_p(self, scores: torch.Tensor) -> torch.Tensor:
        return scores

    def _context(self) -> Any:
        requests = [tenant.state.request for tenant in self._batch]
        ends = [each.num_computed_tokens + each.num_scheduled_tokens for each in requests]
        inputs = [each.token_ids[end - 1] for each, end in zip(requests, ends, strict=True)]
        slots = torch.tensor([tenant.slot for tenant in self._batch])
        return self._context_cls(
            expanded_idx_mapping=slots.to(self.device),
            idx_mapping=slots.to(self.device),
            idx_mapping_np=slots.numpy(),
            expanded_local_pos=torch.zeros(len(ends), dtype=torch.int32, device=self.device),
            input_ids=torch.tensor(inputs, dtype=torch.int32, device=self.device),
            pos=torch.tensor(ends, device=self.device) - 1,
            seq_lens_upper_bound_np=torch.tensor(ends, dtype=torch.int32).numpy(),
        )


def _has_work_for_vllm(state: RequestState, vocabulary: int) -> bool:
    params = state.params
    is_cut = params.min_p > 0 or 0 < params.top_k < vocabulary or params.top_p < 1
    is_shaped = not state.is_greedy and (params.temperature != 1 or is_cut)
    return is_shaped or params.min_tokens > 0 or needs_adjusting(state)
