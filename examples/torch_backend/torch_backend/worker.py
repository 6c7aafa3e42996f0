"""The worker: one per rank. The engine calls these methods in the order they are written."""

import time
from typing import Any

import torch
from vllm.distributed import ensure_model_parallel_initialized, init_distributed_environment
from vllm.v1.core.sched.output import SchedulerOutput
from vllm.v1.kv_cache_interface import KVCacheConfig

from vllm_compat import (
    KVConnectorDriver,
    RequestTracker,
    active_shims,
    compilation_result,
    model_runner_output,
    register_lora_classes,
)
from vllm_compat.moves import set_random_seed

from .lora import LORA_LAYERS, LoRAWorker
from .ops import register_own_ops
from .runner import TorchModelRunner
from .speculation import propose_drafts

DEFAULT_KV_CACHE_BYTES = 512 << 20


class TorchWorker(LoRAWorker):
    def init_device(self) -> None:
        self.device = torch.device("cpu")
        self.tracker = RequestTracker()
        parallel = self.parallel_config
        init_distributed_environment(
            parallel.world_size, self.rank, self.distributed_init_method, self.local_rank, "gloo"
        )
        ensure_model_parallel_initialized(parallel.tensor_parallel_size, 1)
        set_random_seed(self.model_config.seed)

    def load_model(self, *, load_dummy_weights: bool = False) -> None:
        if load_dummy_weights:
            raise ValueError("The PyTorch example backend doesn't support elastic scaling.")
        register_own_ops(self.model_config)
        if self.lora_config:
            register_lora_classes(*LORA_LAYERS)
        self.runner = TorchModelRunner(self.vllm_config)

    def get_model(self) -> torch.nn.Module:
        return self.runner.model

    def determine_available_memory(self) -> int:
        return int(self.cache_config.kv_cache_memory_bytes or DEFAULT_KV_CACHE_BYTES)

    def initialize_from_config(self, kv_cache_config: KVCacheConfig) -> None:
        self.connector = KVConnectorDriver(
            vllm_config=self.vllm_config, kv_cache_config=kv_cache_config
        )
        with self.connector.allocating():
            self.runner.allocate_kv_cache(kv_cache_config.num_blocks, self.connector)

    def compile_or_warm_up_model(self) -> Any:
        started = time.perf_counter()
        self.runner.warm_up()
        return compilation_result(time.perf_counter() - started)

    def get_kv_connector_handshake_metadata(self) -> Any:
        return self.connector.handshake_metadata()

    def get_supported_tasks(self) -> tuple[str, ...]:
        return ("generate",)

    def execute_model(self, scheduler_output: SchedulerOutput) -> Any:
        self.requests = self.tracker.update(scheduler_output=scheduler_output)
        self.runner.sampler.forget(req_ids=scheduler_output.finished_req_ids)
        with self.connector.step(scheduler_output=scheduler_output) as self.step:
            self.hidden = self.forward() if self.requests else None
        if self.requests:
            return None  # the engine makes the mask of structured output, and then asks for tokens
        return model_runner_output(
            req_ids=[], sampled_token_ids=[], kv_connector_output=self.step.output
        )

    def forward(self) -> torch.Tensor:
        return self.runner.forward(self.requests)

    def sample_tokens(self, grammar_output: Any) -> Any:
        sampled = self.runner.sample(self.requests, self.hidden, grammar_output)
        if self.speculative_config is not None:
            propose_drafts(self.requests, self.speculative_config)
        return sampled.to_output(kv_connector_output=self.step.output)

    def take_draft_token_ids(self) -> Any:
        return self.tracker.take_draft_token_ids()

    def shutdown(self) -> None:
        KVConnectorDriver.shutdown()

    def describe_shims(self) -> list[str]:
        """For `LLM.collective_rpc`: the shims that acted in this process."""
        return [f"{shim.name:<22}{shim.state:<9}{shim.found}" for shim in active_shims()]
