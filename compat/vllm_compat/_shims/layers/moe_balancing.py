"""Redundant experts: from logical ids to physical ones, as the load balancer has placed them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..._bridges.resolving import resolve

if TYPE_CHECKING:
    from torch import Tensor

_current_microbatch = resolve("vllm.v1.worker.ubatching:dbo_current_ubatch_id")


def to_physical(ids: Tensor, balancer: Any) -> Tensor:
    import torch

    logical = ids.long()
    # By position, so that every rank picks the same replica.
    position = torch.arange(len(ids), device=ids.device)[:, None]
    replica = position % balancer.logical_replica_count[logical]
    physical = balancer.logical_to_physical_map[logical, replica].long()

    load = balancer.expert_load_view
    counted = load.new_ones(physical.shape)
    if (is_recording := getattr(balancer, "should_record_tensor", None)) is not None:
        counted = counted * is_recording
    if (unpadded := getattr(balancer, "num_unpadded_tokens_tensors", None)) is not None:
        counted = counted * (position < unpadded[_current_microbatch()])
    load.scatter_add_(0, physical.flatten(), counted.flatten().to(load.dtype))
    return physical.to(ids.dtype)
