"""Build the `PoolingMetadata` that this release's runner would give a pooler."""

from collections.abc import Sequence
from typing import Any

import torch

from ..._bridges.resolving import resolve
from .specs import POOLER
from .tracked_request import TrackedRequest

_MODULE = "vllm.v1.pool.metadata"


def new_state() -> Any:
    """Where a pooler keeps a request's rows between chunks."""
    return None if POOLER.found() == "stateless" else resolve(f"{_MODULE}:PoolingStates")()


def pooling_metadata(
    requests: Sequence[TrackedRequest], states: list[Any], device: torch.device
) -> Any:
    shape = POOLER.found()
    params = [each.data.pooling_params for each in requests]
    prompts = _padded_prompts(requests) if any(p.requires_token_ids for p in params) else None
    fields: dict[str, Any] = {
        "prompt_lens": _lengths([each.num_prompt_tokens for each in requests]),
        "prompt_token_ids": None,
        "pooling_params": params,
    }
    if prompts is not None and shape != "cpu_tokens":
        fields["prompt_token_ids"] = prompts.to(device)
    if shape in ("both_tokens", "cpu_tokens"):
        fields["prompt_token_ids_cpu"] = prompts
    if shape != "stateless":
        fields["pooling_states"] = states
    metadata = resolve(f"{_MODULE}:PoolingMetadata")(**fields)

    counts = _lengths([each.num_scheduled_tokens for each in requests])
    if shape == "stateless":
        metadata.build_pooling_cursor(counts.tolist(), device=device)
    else:
        ends = counts + _lengths([each.num_computed_tokens for each in requests])
        metadata.build_pooling_cursor(counts.numpy(), ends, device=device)
    return metadata


def _lengths(values: list[int]) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.int32, device="cpu")


def _padded_prompts(requests: Sequence[TrackedRequest]) -> torch.Tensor:
    prompts = [each.token_ids[: each.num_prompt_tokens] for each in requests]
    rows = [torch.tensor(prompt, dtype=torch.int64, device="cpu") for prompt in prompts]
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
