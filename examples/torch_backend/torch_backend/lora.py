"""LoRA: linear layers that do one product for each adapter, and the worker's calls."""

from typing import Any

import torch
from torch.nn.functional import linear
from vllm.lora import layers
from vllm.lora.layers.base_linear import BaseLinearLayerWithLoRA
from vllm.lora.request import LoRARequest

from vllm_compat import TorchPunicaWrapper, WorkerBase

from .runner import TorchModelRunner


class ByAdapter(BaseLinearLayerWithLoRA):
    """vLLM's own layers would copy an adapter's matrices for each token."""

    @classmethod
    def can_replace_layer(cls, source_layer: torch.nn.Module, **others: Any) -> bool:
        # A layer with a `forward` of its own may compute more than `apply` does.
        is_plain = type(source_layer).forward.__module__ == "vllm.model_executor.layers.linear"
        return is_plain and bool(super().can_replace_layer(source_layer=source_layer, **others))

    def apply(self, x: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
        tokens = x.flatten(0, -2)
        output = self.base_layer.quant_method.apply(self.base_layer, tokens, bias)
        slots = self.punica_wrapper.token_lora_indices  # -1 for a token without an adapter
        parts = output.split(list(self.output_slices), dim=-1)  # such as Q, K and V
        for slot in slots[slots >= 0].unique().tolist():
            rows = slots == slot
            for part, a, b in zip(parts, self.lora_a_stacked, self.lora_b_stacked, strict=True):
                part[rows] += linear(linear(tokens[rows].to(a.dtype), a[slot, 0]), b[slot, 0])
        return output.unflatten(0, x.shape[:-1])


LORA_LAYERS = [
    type(f"Torch{base.__name__}", (ByAdapter, base), {"__module__": __name__})
    for base in (
        layers.ColumnParallelLinearWithLoRA,
        layers.MergedColumnParallelLinearWithLoRA,
        layers.QKVParallelLinearWithLoRA,
        layers.MergedQKVParallelLinearWithLoRA,
        layers.RowParallelLinearWithLoRA,
        layers.ReplicatedLinearWithLoRA,
    )
]


class TorchPunica(TorchPunicaWrapper):
    """It holds each token's slot, and serves the embeddings and the logits."""

    def add_shrink(self, *args: Any, **kwargs: Any) -> None:
        raise RuntimeError("A linear layer of this model got none of the backend's LORA_LAYERS.")


class LoRAWorker(WorkerBase):
    runner: TorchModelRunner

    def add_lora(self, lora_request: LoRARequest) -> bool:
        return self.runner.lora.add_lora(lora_request=lora_request)

    def remove_lora(self, lora_id: int) -> bool:
        return self.runner.lora.remove_lora(lora_id=lora_id)

    def pin_lora(self, lora_id: int) -> bool:
        return self.runner.lora.pin_lora(lora_id=lora_id)

    def list_loras(self) -> set[int]:
        return self.runner.lora.list_loras()
