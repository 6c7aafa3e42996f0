"""Ops that replace vLLM's. On an out-of-tree platform, vLLM calls `forward_oot`."""

import torch
from vllm.config import ModelConfig
from vllm.model_executor.layers.activation import SiluAndMul
from vllm.model_executor.model_loader import get_model_cls

from vllm_compat import register_ops

from .devices import IS_LITE, IS_PLAIN
from .moe import AllGatherMoE, AllToAllMoE


class TorchSiluAndMul(SiluAndMul):
    def forward_oot(self, x: torch.Tensor) -> torch.Tensor:
        gate, up = x.chunk(2, dim=-1)
        return torch.nn.functional.silu(gate).mul_(up)


class LiteSiluAndMul(SiluAndMul):
    """For the variant that has no SiLU kernel."""

    def forward_oot(self, x: torch.Tensor) -> torch.Tensor:
        gate, up = x.chunk(2, dim=-1)
        return gate * torch.sigmoid(gate) * up


def register_own_ops(model_config: ModelConfig) -> None:
    """Another plugin's override of the same op comes first."""
    get_model_cls(model_config)  # its module may register some as it is imported
    register_ops(
        {"SiluAndMul": TorchSiluAndMul, "UnquantizedFusedMoEMethod": AllToAllMoE},
        overlays={
            IS_LITE: {"SiluAndMul": LiteSiluAndMul, "UnquantizedFusedMoEMethod": AllGatherMoE},
            IS_PLAIN: {"SiluAndMul": None, "UnquantizedFusedMoEMethod": AllGatherMoE},
        },
        keep_existing=True,
    )
