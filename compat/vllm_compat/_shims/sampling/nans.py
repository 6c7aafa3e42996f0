"""Count the logits that aren't numbers, where vLLM's switches ask for that."""

from collections.abc import Sequence
from typing import Any

import torch

from ..._bridges.resolving import resolve
from ..._core.probes import import_first
from ..worker.tracked_request import TrackedRequest
from .grammar import masked


class NanCounter:
    def __init__(self) -> None:
        envs = import_first("vllm.envs")
        self._is_on = envs.VLLM_COMPUTE_NANS_IN_LOGITS
        self._raise_if_any = None
        if getattr(envs, "VLLM_RAISE_ON_LOGIT_NANS", False):  # from 0.28
            self._raise_if_any = resolve("vllm.v1.worker.utils:raise_if_nan_logits")

    def count(
        self, requests: Sequence[TrackedRequest], logits: torch.Tensor, masks: dict[str, Any]
    ) -> dict[str, int] | None:
        """As vLLM does: for every request, after the grammar's mask and before the rest."""
        if not self._is_on:
            return None
        counts = {}
        totals = logits.isnan().sum(dim=1).tolist()
        for request, row, total in zip(requests, logits, totals, strict=True):
            counts[request.req_id] = total
            if total and request.req_id in masks:
                counts[request.req_id] = int(masked(row, masks[request.req_id]).isnan().sum())
        if self._raise_if_any is not None:
            self._raise_if_any(counts)
        return counts
