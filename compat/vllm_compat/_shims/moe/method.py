"""Base classes for a backend's MoE, which answer every release's way of calling one."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._core.errors import UnsupportedError, UsageError
from ..._core.probes import import_first
from ..._patches.patch_set import PatchSet
from ...moves import FusedMoEMethodBase, UnquantizedFusedMoEMethod, get_current_vllm_config
from .settings import MoESettings, read_settings
from .spec import SHIM

if TYPE_CHECKING:
    from torch import Tensor

_RUNNER = "vllm.model_executor.layers.fused_moe.runner.moe_runner:MoERunner"
_REDUCED_FLAG = "_fused_output_is_reduced"
_Runner = import_first(_RUNNER, default=None)
_CAN_SKIP_COLLECTIVE = SHIM.found() == "runner"
_tensor_parallel_rank = import_first("vllm.distributed:get_tensor_model_parallel_rank")


class MoEOutput(NamedTuple):
    """The routed experts' output, and whether it is already summed over the ranks."""

    hidden_states: Tensor
    is_reduced: bool


class _Bridge:
    always_reduced: bool = False
    """Promise that every output is reduced, so that vLLM's all-reduce can be skipped."""
    handled_options: Collection[str] = ()
    """The names in `MoESettings.options` that the backend honours. Any other raises."""

    is_monolithic = True  # or vLLM routes first, with a CUDA kernel
    supports_eplb = True

    def route(
        self, *, hidden_states: Tensor, router_logits: Tensor, settings: MoESettings
    ) -> tuple[Tensor, Tensor]:
        """Each token's weights, scaled, and its logical expert ids. Both are [tokens, top_k]."""
        raise NotImplementedError(f"{type(self).__qualname__} must define route().")

    def run_experts(
        self,
        *,
        layer: Any,
        hidden_states: Tensor,
        topk_weights: Tensor,
        topk_ids: Tensor,
        settings: MoESettings,
    ) -> MoEOutput:
        """The weighted sum of the chosen experts. The ids are physical, and global."""
        raise NotImplementedError(f"{type(self).__qualname__} must define run_experts().")

    def __init__(self, moe: Any) -> None:
        parallel = moe.moe_parallel_config
        for name, mode in (("dp", "data"), ("pcp", "prefill context"), ("sp", "sequence")):
            if getattr(parallel, f"{name}_size", 1) > 1:
                raise UnsupportedError(f"{type(self).__qualname__} can't run {mode} parallelism.")
        super().__init__(moe)  # type: ignore[call-arg]
        self._moe_config = moe
        self._layers = get_current_vllm_config().compilation_config.static_forward_context
        self._known: dict[int, tuple[MoESettings, Any, Any]] = {}
        if _CAN_SKIP_COLLECTIVE:
            _patches.apply()

    def process_weights_after_loading(self, layer: Any) -> None:
        """vLLM's would lay the weights out for its own kernels."""

    def maybe_make_prepare_finalize(self, *args: Any, **kwargs: Any) -> None:
        """The backend does its own communication."""

    def _select_monolithic(self) -> Callable[..., Tensor]:
        return self.apply_monolithic  # 0.19's constructor rebinds it to what this gives

    def apply(self, layer: Any, x: Tensor, router_logits: Tensor, **from_the_layer: Any) -> Tensor:
        """Called until 0.15, with arguments that only repeat the layer's attributes."""
        return self.apply_monolithic(layer, x, router_logits)

    def apply_monolithic(
        self, layer: Any, x: Tensor, router_logits: Tensor, input_ids: Any = None, **more: Any
    ) -> Tensor:
        """`input_ids` serves only hash routing, which is refused."""
        if unknown := [name for name, value in more.items() if value is not None]:
            raise UnsupportedError(f"{type(self).__qualname__} can't take {', '.join(unknown)}.")
        settings, runner, router = self._known.get(id(layer)) or self._meet(layer, router_logits)
        weights, ids = self.route(hidden_states=x, router_logits=router_logits, settings=settings)
        ids = _physical(ids, getattr(router, "eplb_state", None) or layer)
        result = self.run_experts(
            layer=layer, hidden_states=x, topk_weights=weights, topk_ids=ids, settings=settings
        )
        if not isinstance(result, MoEOutput):
            raise UsageError(f"{type(self).__qualname__}.run_experts must return a MoEOutput.")
        output, is_reduced = result
        if settings.num_ranks == 1:
            return output
        if self.always_reduced and not is_reduced:
            raise UsageError(f"{type(self).__qualname__} broke its promise of always_reduced.")
        if not is_reduced or self._skips_collective(runner) or _tensor_parallel_rank() == 0:
            return output
        # Models add up the ranks wherever they like, so hand them terms whose sum is right.
        return output.new_zeros(output.shape)

    def _meet(self, layer: Any, router_logits: Tensor) -> tuple[MoESettings, Any, Any]:
        # From 0.24 the runner is the registered layer, and `layer` only holds the weights.
        host = self._layers[layer.layer_name]
        if getattr(host, "is_sequence_parallel", False):
            raise UnsupportedError(f"{type(self).__qualname__} can't run sequence parallelism.")
        router, config = getattr(host, "router", None), self._moe_config
        num_logical = getattr(config, "num_logical_experts", None) or getattr(
            layer, "logical_num_experts", None
        )
        if num_logical is None:  # 0.11.0 doesn't keep it, but only redundant experts lack a logit
            num_logical = router_logits.shape[-1] if layer.enable_eplb else layer.global_num_experts
        settings = read_settings(layer, config, router, num_logical)
        if unhandled := [name for name in settings.options if name not in self.handled_options]:
            raise UnsupportedError(
                f"{layer.layer_name} sets {', '.join(unhandled)}, which is not among "
                f"{type(self).__qualname__}.handled_options."
            )
        known = self._known[id(layer)] = (settings, getattr(host, "runner", host), router)
        return known

    def _skips_collective(self, runner: Any) -> bool:
        """Depends on nothing that changes by step, since compiling freezes it."""
        return (
            self.always_reduced
            and _CAN_SKIP_COLLECTIVE
            and type(runner) is _Runner
            # These need the collective anyway, or leave it to the model.
            and runner._shared_experts is None
            and runner.routed_output_transform is None
            and not getattr(runner.moe_config, "skip_final_all_reduce", False)
        )


def _physical(ids: Tensor, balancer: Any) -> Tensor:
    """Until the load balancer has spoken, each logical expert is the physical one of its id."""
    replicas = getattr(balancer, "logical_to_physical_map", None)
    if replicas is None:
        return ids
    import torch

    logical = ids.long()
    # By position, so that every rank picks the same replica.
    turn = torch.arange(len(ids), device=ids.device)[:, None]
    physical = replicas[logical, turn % balancer.logical_replica_count[logical]].long()
    load = balancer.expert_load_view
    load.scatter_add_(0, physical.flatten(), load.new_ones(physical.numel()))
    return physical.to(ids.dtype)


_patches = PatchSet("vllm_compat")


@_patches.wrap(f"{_RUNNER}.{_REDUCED_FLAG}", reason="a backend's MoE may reduce its own output")
def _is_reduced(original: Callable[[Any], bool], runner: Any) -> bool:
    method = getattr(runner, "_quant_method", None) or runner.quant_method
    return method._skips_collective(runner) if isinstance(method, _Bridge) else original(runner)


class MoEMethod(_Bridge, UnquantizedFusedMoEMethod):
    """Define `route` and `run_experts`, and register it as "UnquantizedFusedMoEMethod"."""


if TYPE_CHECKING or hasattr(FusedMoEMethodBase, "supports_eplb"):
    _QuantizedBase = FusedMoEMethodBase
else:
    _QuantizedBase = UnquantizedFusedMoEMethod  # 0.11.0 allows redundant experts only with this


class QuantizedMoEMethod(_Bridge, _QuantizedBase):  # type: ignore[valid-type, misc]
    """The same with weights of the backend's own: also define vLLM's `create_weights`."""

    def get_fused_moe_quant_config(self, layer: Any) -> None:
        """It describes the weights to vLLM's kernels, which never run."""
