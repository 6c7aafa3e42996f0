"""The platform: which device this is, and which of the backend's classes vLLM should use."""

from typing import TYPE_CHECKING

import torch
from vllm.platforms.interface import Platform, PlatformEnum

from vllm_compat import (
    AttentionRequest,
    adapt_override,
    attention_selector,
    check_sampling_params,
    disable_compilation,
    set_backend_defaults,
    tolerate_missing_accelerator,
)

from .limits import check_attention, check_config, check_quantization

if TYPE_CHECKING:
    from vllm.config import VllmConfig
    from vllm.sampling_params import SamplingParams

tolerate_missing_accelerator()


class TorchPlatform(Platform):
    _enum = PlatformEnum.OOT
    device_name = "cpu"
    device_type = "cpu"
    dispatch_key = "CPU"
    dist_backend = "gloo"
    simple_compile_backend = "eager"
    served_config: "VllmConfig | None" = None

    @classmethod
    def get_device_name(cls, device_id: int = 0) -> str:
        return "plain PyTorch"

    @classmethod
    def set_device(cls, device: torch.device) -> None:
        """Each of a worker's threads calls this. There is only one CPU to choose."""

    @classmethod
    def import_kernels(cls) -> None:
        """vLLM's compiled kernels are for GPUs; this backend needs none."""

    @classmethod
    def is_pin_memory_available(cls) -> bool:
        return False

    @classmethod
    def manual_seed_all(cls, seed: int) -> None:
        torch.manual_seed(seed)

    @classmethod
    def verify_quantization(cls, quant: str) -> None:
        check_quantization(quant)

    @classmethod
    def get_punica_wrapper(cls) -> str:
        return "torch_backend.lora.TorchPunica"

    @classmethod
    def check_and_update_config(cls, vllm_config: "VllmConfig") -> None:
        check_config(vllm_config)
        worker_cls = "torch_backend.worker.TorchWorker"
        if vllm_config.model_config is not None:
            cls.served_config = vllm_config
            if vllm_config.model_config.runner_type == "pooling":
                worker_cls = "torch_backend.pooling.TorchPoolingWorker"
        disable_compilation(vllm_config)
        set_backend_defaults(
            vllm_config,
            worker_cls=worker_cls,
            scheduler_cls="torch_backend.scheduler.TorchScheduler",
            async_scheduler_cls="torch_backend.scheduler.AsyncTorchScheduler",
            block_size=16,
        )

    @classmethod
    @attention_selector
    def get_attn_backend_cls(cls, request: AttentionRequest) -> str:
        check_attention(request)
        return "torch_backend.attention.TorchAttentionBackend"

    # vLLM's other arguments here have changed in name and order. They still reach super().
    @adapt_override
    @classmethod
    def validate_request(  # vllm-compat: ignore[changed-meaning]
        cls, params: "SamplingParams"
    ) -> None:
        check_sampling_params(params, vllm_config=cls.served_config)
        super().validate_request(params)
