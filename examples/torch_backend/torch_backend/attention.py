"""Paged causal attention, over the whole context or a sliding window."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

from vllm_compat import CustomAttentionBackend, KVCacheAxes
from vllm_compat.moves import AttentionImpl

from .limits import refuse


@dataclass
class Sequence:
    rows: slice
    """Where this request's new tokens are in the batch."""
    slots: torch.Tensor
    """The cache slot of each token of its context, the new ones last."""


@dataclass
class TorchAttentionMetadata:
    sequences: list[Sequence]
    new_slots: torch.Tensor


class TorchAttentionBackend(CustomAttentionBackend):
    kv_cache_axes = KVCacheAxes(kv=0, blocks=1, tokens=2, heads=3, head_size=4)

    @staticmethod
    def get_impl_cls() -> "type[TorchAttentionImpl]":
        return TorchAttentionImpl

    @staticmethod
    def get_builder_cls() -> type:
        """Only vLLM's own runners use a builder, but an encoder's layer derives from its class."""
        return object


class TorchAttentionImpl(AttentionImpl):
    def __init__(
        self,
        num_heads: int,
        head_size: int,
        scale: float,
        num_kv_heads: int | None = None,
        alibi_slopes: list[float] | None = None,
        sliding_window: int | None = None,
        kv_cache_dtype: str = "auto",
        logits_soft_cap: float | None = None,
        attn_type: str = "decoder",
        kv_sharing_target_layer_name: str | None = None,
        sinks: torch.Tensor | None = None,
        **extras: Any,
    ) -> None:
        refuse(
            {
                "ALiBi": alibi_slopes,
                f"{attn_type} attention": attn_type not in ("decoder", "encoder_only"),
                "KV sharing": kv_sharing_target_layer_name,
                **{f"attention with {name}": value is not None for name, value in extras.items()},
            }
        )
        self.scale, self.window = scale, sliding_window
        self.soft_cap, self.sinks = logits_soft_cap, sinks
        self.is_encoder = attn_type == "encoder_only"

    def forward(
        self,
        layer: torch.nn.Module,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        kv_cache: torch.Tensor,
        attn_metadata: TorchAttentionMetadata,
        output: torch.Tensor,
        output_scale: torch.Tensor | None = None,
        output_block_scale: torch.Tensor | None = None,
    ) -> torch.Tensor:
        if self.is_encoder:
            for sequence in attn_metadata.sequences:
                rows = sequence.rows
                output[rows] = self.encode(sequence, query[rows], key[rows], value[rows])
            return output
        keys, values = kv_cache.flatten(1, 2)  # each is [slot, KV head, head size]
        keys[attn_metadata.new_slots] = key
        values[attn_metadata.new_slots] = value
        for sequence in attn_metadata.sequences:
            new = query[sequence.rows]
            slots = sequence.slots
            if self.window:  # a block that the window has left may be another request's by now
                slots = slots[-(len(new) + self.window - 1) :]
            context = len(slots)
            distance = torch.arange(context - len(new), context)[:, None] - torch.arange(context)
            visible = distance >= 0
            if self.window:
                visible &= distance < self.window
            output[sequence.rows] = self.attend(
                new.transpose(0, 1),
                keys[slots].transpose(0, 1),
                values[slots].transpose(0, 1),
                visible,
            ).transpose(0, 1)
        return output

    def encode(
        self, sequence: Sequence, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor
    ) -> torch.Tensor:
        """An encoder has no cache, and each of its tokens sees the later ones too."""
        refuse({"an encoder's prompt in chunks": len(sequence.slots) > len(query)})
        places = torch.arange(len(query))
        visible = (places[:, None] - places).abs() < (self.window or len(query))
        query, key, value = (each.transpose(0, 1) for each in (query, key, value))
        return self.attend(query, key, value, visible).transpose(0, 1)

    def attend(
        self, query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, visible: torch.Tensor
    ) -> torch.Tensor:
        """For one request. `visible` is [new token, token], the rest [head, token, head size]."""
        if not self.soft_cap and self.sinks is None:
            return scaled_dot_product_attention(
                query, keys, values, attn_mask=visible, scale=self.scale, enable_gqa=True
            )
        kv_head = torch.arange(len(query)) // (len(query) // len(keys))
        scores = query.float() @ keys[kv_head].float().mT * self.scale
        if self.soft_cap:
            scores = torch.tanh(scores / self.soft_cap) * self.soft_cap
        scores = scores.masked_fill(~visible, -torch.inf)
        total = scores.logsumexp(dim=-1, keepdim=True)
        if self.sinks is not None:  # each head's sink takes a share of the weight, and has no value
            total = torch.logaddexp(total, self.sinks[:, None, None])
        return (scores - total).exp().to(values.dtype) @ values[kv_head]
