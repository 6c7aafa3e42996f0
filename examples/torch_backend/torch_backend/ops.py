"""Ops that replace vLLM's. On an out-of-tree platform, vLLM calls `forward_oot`."""

import torch
from vllm.model_executor.layers.activation import SiluAndMul


class TorchSiluAndMul(SiluAndMul):
    def forward_oot(self, x: torch.Tensor) -> torch.Tensor:
        gate, up = x.chunk(2, dim=-1)
        return torch.nn.functional.silu(gate).mul_(up)


class LiteSiluAndMul(SiluAndMul):
    """For the variant that has no SiLU kernel."""

    def forward_oot(self, x: torch.Tensor) -> torch.Tensor:
        gate, up = x.chunk(2, dim=-1)
        return gate * torch.sigmoid(gate) * up
