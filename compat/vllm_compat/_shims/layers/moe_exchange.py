"""Tokens that are spread over ranks, under data, sequence or prefill context parallelism.

The experts are spread over the same ranks, so each token has to reach all of them. vLLM leaves
that to the platform's communicator, whose base class hands each rank its own tokens back.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ...moves import FusedMoEMethodBase
from ..common.declaration import no_known_shape
from .specs import MOE

if TYPE_CHECKING:
    from torch import Tensor

_distributed = resolve("vllm.distributed")
_forward_context = resolve("vllm.forward_context:get_forward_context")
_Communicator = resolve(
    "vllm.distributed.device_communicators.base_device_communicator:DeviceCommunicatorBase"
)
_HEEDS_OWN_KERNEL = hasattr(FusedMoEMethodBase, "supports_internal_mk")  # from 0.16
_CONTEXT_PARALLEL = "context parallelism"


class Exchange:
    """Stands between the tokens that vLLM passes and those that the backend wants."""

    def __init__(self, group: Any, feature: str, *, has_all: bool, wants_all: bool) -> None:
        self._group, self._rank = group, group.rank_in_group
        self._feature = feature
        self._has_all = has_all  # vLLM gathers the tokens, and later sums and scatters the output
        self._wants_all = wants_all
        self._has_seen_sum = False

    def count_tokens(self, given: int) -> list[int]:
        """Each rank's own number of tokens."""
        if self._feature == _CONTEXT_PARALLEL:  # its ranks are padded to one length
            ranks = self._group.world_size
            return [given // ranks if self._has_all else given] * ranks
        metadata = _forward_context().dp_metadata
        if metadata is None:
            raise UsageError(f"Under {self._feature}, set_forward_context needs num_tokens.")
        counts: list[int] = metadata.get_chunk_sizes_across_dp_rank()
        if given != (sum(counts) if self._has_all else counts[self._rank]):
            raise UnsupportedError(
                f"Under {self._feature}, the device communicator dispatched {given} tokens "
                f"where the ranks have {counts}. It must gather and combine all of them, or "
                "define neither step."
            )
        return counts

    def inward(self, rows: Tensor, counts: list[int]) -> Tensor:
        if self._has_all == self._wants_all:
            return rows
        if self._has_all:
            return rows[self._own(counts)]
        import torch

        # The base communicator gathers only equal sizes.
        longest = max(counts)
        padded = torch.nn.functional.pad(rows, (0, 0, 0, longest - len(rows)))
        parts = self._group.all_gather(padded.contiguous(), dim=0).split(longest)
        return torch.cat([part[:count] for part, count in zip(parts, counts, strict=True)])

    def outward(self, output: Tensor, counts: list[int], *, is_reduced: bool) -> Tensor:
        if self._wants_all and is_reduced and not self._has_seen_sum:
            self._check_sum(output)
        if not self._has_all:
            if not is_reduced:
                output = self._group.all_reduce(output.contiguous())
            return output[self._own(counts)]
        if self._wants_all:
            if not is_reduced:
                return output
            output = output[self._own(counts)]
        # vLLM is about to add up the ranks, so each gives only its own tokens.
        term = output.new_zeros((sum(counts), output.shape[1]))
        term[self._own(counts)] = output
        return term

    def _own(self, counts: list[int]) -> slice:
        start = sum(counts[: self._rank])
        return slice(start, start + counts[self._rank])

    def _check_sum(self, output: Tensor) -> None:
        """Once: a sum over just the tensor-parallel group would lose the other ranks' experts."""
        import torch

        if torch.compiler.is_compiling():
            return
        self._has_seen_sum = True
        sizes = self._group.all_gather(output.float().abs().sum(dim=0)[None], dim=0)
        if not torch.allclose(sizes, sizes[:1], rtol=0.05, equal_nan=True):
            raise UsageError(
                f"A reduced MoEOutput differs between the ranks of {self._feature}. "
                "Sum it over get_ep_group(), which holds all of settings.num_ranks."
            )


def plan_exchange(
    config: Any, runner: Any, *, is_sequence_parallel: bool, wants_all: bool
) -> Exchange | None:
    """None if the backend can take the tokens as they come. `config` is a `FusedMoEConfig`."""
    parallel = config.moe_parallel_config
    is_data_parallel = parallel.dp_size > 1
    if getattr(parallel, "pcp_size", 1) > 1:
        feature, group = _CONTEXT_PARALLEL, _distributed.get_pcp_group()
        if is_data_parallel or is_sequence_parallel:
            raise UnsupportedError(
                f"MoEMethod can't run prefill {feature} together with "
                "data parallelism or sequence parallelism."
            )
        has_all = not parallel.use_all2all_kernels  # from 0.26, true with expert parallelism
    elif is_data_parallel:
        feature, group = "data parallelism", _distributed.get_dp_group()
        if is_sequence_parallel:
            feature, group = "sequence parallelism", _distributed.get_ep_group()
        _refuse_gpu_all2all(runner, feature)
        has_all = _runner_dispatches(runner, wants_all=wants_all) and _communicator_combines()
    elif is_sequence_parallel:  # vLLM's models never ask for this
        raise UnsupportedError("MoEMethod can't run sequence parallelism without data parallelism.")
    else:
        return None
    if not has_all and not wants_all:
        return None
    return Exchange(group, feature, has_all=has_all, wants_all=wants_all)


def _runner_dispatches(runner: Any, *, wants_all: bool) -> bool:
    if hasattr(runner, "do_naive_dispatch_combine"):
        return bool(runner.do_naive_dispatch_combine)
    if MOE.found() == "runner":
        raise no_known_shape("the MoE runner's choice to gather the ranks' tokens")
    # Before 0.19 the runner keeps the answer in a local variable.
    return wants_all or not _HEEDS_OWN_KERNEL


def _communicator_combines() -> bool:
    communicator = _distributed.get_ep_group().device_communicator
    return communicator is not None and type(communicator).combine is not _Communicator.combine


def _refuse_gpu_all2all(runner: Any, feature: str) -> None:
    """Before 0.20, the mere name of some GPU libraries makes the layer skip steps."""
    skips_steps = getattr(runner, "use_dp_chunking", False)
    if hasattr(runner, "must_reduce_shared_expert_outputs"):  # 0.11.0 goes by the name here too
        skips_steps = skips_steps or runner.must_reduce_shared_expert_outputs()
    if skips_steps:
        raise UnsupportedError(
            f"MoEMethod can't run {feature} with this all2all backend, which vLLM expects "
            "its GPU kernels to serve. Choose allgather_reducescatter."
        )
