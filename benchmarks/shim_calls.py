"""The shims that run in every step, and the same by hand. vLLM's own work is left out of both."""

import tempfile
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from vllm import distributed
from vllm.config import VllmConfig, set_current_vllm_config
from vllm.v1.core.sched import scheduler
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.sample import rejection_sampler

import vllm_compat as compat
from peers import Pair, is_in
from vllm_compat import moves

IDS, TOKENS = [f"request-{i}" for i in range(8)], [[1]] * 8
TENSOR = torch.zeros(2, 4)


def output() -> Iterator[Pair]:
    def by_hand(req_ids: list[str], tokens: list[list[int]]) -> object:
        if is_in(">=0.34"):
            return ModelRunnerOutput(req_ids=req_ids, sampled_token_ids=tokens)
        index = {req_id: i for i, req_id in enumerate(req_ids)}
        return ModelRunnerOutput(req_ids=req_ids, req_id_to_index=index, sampled_token_ids=tokens)

    yield Pair(
        "model_runner_output, 8 requests",
        lambda: compat.model_runner_output(req_ids=IDS, sampled_token_ids=TOKENS),
        lambda: by_hand(IDS, TOKENS),
    )


def end_of_step() -> Iterator[Pair]:
    worker = compat.WorkerBase.__new__(compat.WorkerBase)
    worker.vllm_config = VllmConfig()
    worker.vllm_config.model_config = SimpleNamespace(runner_type="generate")
    result = compat.model_runner_output(req_ids=IDS, sampled_token_ids=TOKENS)

    def by_hand(output: Any) -> Any:
        if is_in("<0.11.1") or not output.req_ids:
            return output
        worker.held = output
        return None

    yield Pair(
        "WorkerBase.finish_step", lambda: worker.finish_step(output=result), lambda: by_hand(result)
    )


def tracking() -> Iterator[Pair]:
    new = SimpleNamespace(
        req_id="a", prompt_token_ids=[1], prompt_embeds=None, num_computed_tokens=0, block_ids=[[1]]
    )
    cached = SimpleNamespace(
        req_ids=["a"],
        resumed_req_ids=set(),
        new_token_ids=[],
        new_block_ids=[None],
        num_computed_tokens=[0],
        num_output_tokens=[0],
    )
    step = SimpleNamespace(
        finished_req_ids=set(),
        scheduled_new_reqs=[new],
        scheduled_cached_reqs=cached,
        scheduled_spec_decode_tokens={},
        num_scheduled_tokens={"a": 1},
        kv_cache_block_copies=None,
    )
    tracker = compat.RequestTracker()
    requests = {each.req_id: each for each in tracker.update(scheduler_output=step)}
    step.scheduled_new_reqs = []

    def by_hand(step: Any) -> list[Any]:
        for req_id in step.finished_req_ids:
            del requests[req_id]
        for data in step.scheduled_new_reqs:
            requests[data.req_id] = data
        cached, counts = step.scheduled_cached_reqs, step.num_scheduled_tokens
        resumed = cached.resumed_req_ids if is_in("<0.34") else ()
        for index, req_id in enumerate(cached.req_ids):
            request = requests[req_id]
            request.status = "resumed" if req_id in resumed else "running"
            request.num_computed_tokens = cached.num_computed_tokens[index]
            request.num_scheduled_tokens = counts[req_id]
            if cached.new_block_ids[index]:
                request.block_ids[0] += cached.new_block_ids[index][0]
            del request.token_ids[request.num_prompt_tokens + cached.num_output_tokens[index] :]
        return [requests[req_id] for req_id in counts]

    yield Pair(
        "RequestTracker.update, 1 request",
        lambda: tracker.update(scheduler_output=step),
        lambda: by_hand(step),
    )


class Branching(scheduler.Scheduler):
    def schedule(self, throttle_prefills: bool = False) -> Any:
        if is_in("<0.24"):
            return super().schedule()
        return super().schedule(throttle_prefills)


class Shimmed(compat.Scheduler):
    def schedule(self) -> Any:
        return super().schedule()


class BranchingTwice(Branching):
    def schedule(self, throttle_prefills: bool = False) -> Any:
        if is_in("<0.24"):
            return super().schedule()
        return super().schedule(throttle_prefills)


class ShimmedTwice(Shimmed):
    def schedule(self) -> Any:
        return super().schedule()


def scheduling() -> Iterator[Pair]:
    ours: Any = Shimmed.__new__(Shimmed)
    peer = Branching.__new__(Branching)
    ours_twice: Any = ShimmedTwice.__new__(ShimmedTwice)
    peer_twice = BranchingTwice.__new__(BranchingTwice)
    with mock.patch.object(
        scheduler.Scheduler, "schedule", lambda self, throttle_prefills=False: None
    ):
        yield Pair(
            "Scheduler.schedule, carrying an argument",
            lambda: ours.schedule(True),
            lambda: peer.schedule(True),
        )
        yield Pair(
            "The same through two overrides",
            lambda: ours_twice.schedule(True),
            lambda: peer_twice.schedule(True),
        )


def attention_metadata() -> Iterator[Pair]:
    cls = moves.CommonAttentionMetadata
    tensors = (
        "query_start_loc",
        "query_start_loc_cpu",
        "seq_lens",
        "block_table_tensor",
        "slot_mapping",
    )
    counts = ("num_reqs", "num_actual_tokens", "max_query_len", "max_seq_len")
    fields: dict[str, Any] = {**dict.fromkeys(tensors, TENSOR), **dict.fromkeys(counts, 1)}

    def by_hand() -> object:
        if is_in(">=0.30"):
            return cls(**fields, seq_lens_cpu_upper_bound=TENSOR)
        return cls(
            **fields,
            seq_lens_cpu_upper_bound=TENSOR,
            _seq_lens_cpu=TENSOR,
            _num_computed_tokens_cpu=TENSOR,
        )

    yield Pair(
        "build_attention_metadata",
        lambda: compat.build_attention_metadata(
            cls, **fields, seq_lens_cpu=TENSOR, num_computed_tokens_cpu=TENSOR
        ),
        by_hand,
    )


def rejection() -> Iterator[Pair]:
    def sample(draft_token_ids: Any, target_logits: Any) -> None: ...

    def by_hand(
        drafts: Any,
        counts: Any,
        longest: Any,
        ends: Any,
        probs: Any,
        target: Any,
        bonus: Any,
        metadata: Any,
    ) -> None:
        sample(drafts, target if is_in(">=0.16") else target.log())

    compat.replace_rejection_sample(sample)
    arguments = [TENSOR] * 8
    yield Pair(
        "replace_rejection_sample",
        lambda: rejection_sampler.rejection_sample(*arguments),
        lambda: by_hand(*arguments),
    )


class Experts(compat.MoEMethod):
    def route(self, *, hidden_states: Any, router_logits: Any, settings: Any) -> tuple[Any, Any]:
        return router_logits, router_logits

    def run_experts(
        self, *, layer: Any, hidden_states: Any, topk_weights: Any, topk_ids: Any, settings: Any
    ) -> compat.MoEOutput:
        return compat.MoEOutput(hidden_states, False)

    def by_hand(self, layer: Any, x: Any, router_logits: Any) -> Any:
        weights, ids = self.route(hidden_states=x, router_logits=router_logits, settings=layer)
        result = self.run_experts(
            layer=layer, hidden_states=x, topk_weights=weights, topk_ids=ids, settings=layer
        )
        return result.hidden_states if is_in(">=0.20") else result


def experts() -> Iterator[Pair]:
    compat.register_ops({"UnquantizedFusedMoEMethod": Experts})
    with set_current_vllm_config(VllmConfig()), tempfile.TemporaryDirectory() as folder:
        distributed.init_distributed_environment(1, 0, f"file://{folder}/store", 0, "gloo")
        distributed.ensure_model_parallel_initialized(1, 1)
        sizes = {"num_experts": 4, "top_k": 2, "hidden_size": 4, "intermediate_size": 8}
        layer = moves.FusedMoE(**sizes, prefix="layers.0.experts").routed_experts
        method = layer.quant_method
        yield Pair(
            "MoEMethod, one rank",
            lambda: method.apply_monolithic(layer, TENSOR, TENSOR),
            lambda: method.by_hand(layer, TENSOR, TENSOR),
        )


PAIRS = (output, end_of_step, tracking, scheduling, attention_metadata, rejection, experts)
