"""Base classes for a backend's MoE, which answer every release's way of calling one."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._bridges.overrides import adapt_drifted_overrides
from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._patches.patch_set import PatchSet
from ...moves import FusedMoEMethodBase, UnquantizedFusedMoEMethod, get_current_vllm_config
from ..common.lookups import find
from .moe_balancing import to_physical
from .moe_exchange import Exchange, plan_exchange
from .moe_settings import MoESettings, read_settings
from .specs import MOE

if TYPE_CHECKING:
    from torch import Tensor

_RUNNER = "vllm.model_executor.layers.fused_moe.runner.moe_runner:MoERunner"
_REDUCED_FLAG = "_fused_output_is_reduced"
_Runner = find(_RUNNER)
_CAN_SKIP_COLLECTIVE = MOE.found() == "runner"
_REPLACEABLE = ("expert_map", "_expert_map", "e_score_correction_bias")
_MOVED = object()
_tensor_parallel_rank = resolve("vllm.distributed:get_tensor_model_parallel_rank")


class MoEOutput(NamedTuple):
    """The routed experts' output, and whether it is already summed over the ranks.

    Return it from `run_experts`. Use `is_reduced` in place of overriding vLLM's all-reduce, which
    models call in different places. It may differ from step to step, but must be the same on all
    ranks.

        from vllm.distributed import get_ep_group

        def combine(share, settings):  # the end of run_experts
            if settings.num_ranks > 1:
                share = get_ep_group().all_reduce(share)
            return MoEOutput(share, is_reduced=True)
    """

    hidden_states: Tensor
    """The weighted sum of each token's experts, or this rank's share of it."""
    is_reduced: bool
    """Whether it is summed over all `MoESettings.num_ranks` ranks, as after all-to-all."""


@dataclass(frozen=True, slots=True)
class _Plan:
    """All that a call needs to know about one layer."""

    settings: MoESettings
    balancer: Any
    """What the load balancer writes its maps to, or None."""
    exchange: Exchange | None
    drops_reduced: bool
    """Whether another rank of this tensor-parallel group gives the all-reduce a reduced output."""
    replaceable: tuple[tuple[dict[str, Any], str, Any], ...]
    """Where the layer keeps each tensor that vLLM may replace, and what was there."""


class _Bridge:
    always_reduced: bool = False
    """Promise that every output is reduced, so that vLLM's all-reduce can be skipped."""
    dispatches_tokens: bool = False
    """Take only this rank's tokens, and send them to the other ranks' experts in `run_experts`."""
    handled_options: Collection[str] = ()
    """The names in `MoESettings.options` that the backend honours. Any other raises."""

    is_monolithic = True  # or vLLM routes first, with a CUDA kernel
    supports_eplb = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        adapt_drifted_overrides(cls)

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
        config = get_current_vllm_config()
        if getattr(config.parallel_config, "enable_elastic_ep", False):
            raise UnsupportedError(
                f"{type(self).__qualname__} can't run elastic expert parallelism."
            )
        MOE.check_switches()
        super().__init__(moe)  # type: ignore[call-arg]
        self._vllm_config = config
        self._layers = config.compilation_config.static_forward_context
        self._plans: dict[int, _Plan] = {}
        if _CAN_SKIP_COLLECTIVE:
            _patches.apply()
        if getattr(moe, "is_lora_enabled", False):
            _lora_patches.apply()

    @property
    def supports_internal_mk(self) -> bool:
        """For vLLM. From 0.16, this stops it from gathering the data-parallel ranks' tokens."""
        return self.dispatches_tokens

    def process_weights_after_loading(self, layer: Any) -> None:
        """Does nothing, where vLLM's would lay the weights out for its own kernels."""

    def maybe_make_prepare_finalize(self, *args: Any, **kwargs: Any) -> None:
        """For vLLM. It makes nothing, since the backend does its own communication."""

    def _select_monolithic(self) -> Callable[..., Tensor]:
        return self.apply_monolithic  # 0.19's constructor rebinds it to what this gives

    def apply(self, layer: Any, x: Tensor, router_logits: Tensor, **from_the_layer: Any) -> Tensor:
        """vLLM calls it until 0.15, with arguments that only repeat the layer's attributes."""
        return self.apply_monolithic(layer, x, router_logits)

    def apply_monolithic(
        self, layer: Any, x: Tensor, router_logits: Tensor, input_ids: Any = None, **more: Any
    ) -> Tensor:
        """vLLM calls it from 0.15. `input_ids` serves only hash routing, which is refused."""
        if more and (unknown := [name for name, value in more.items() if value is not None]):
            raise UnsupportedError(f"{type(self).__qualname__} can't take {', '.join(unknown)}.")
        plan = self._plans.get(id(layer)) or self._make_plan(layer, router_logits)
        for store, name, tensor in plan.replaceable:
            if store.get(name, _MOVED) is not tensor:
                plan = self._make_plan(layer, router_logits)
                break
        settings, balancer, exchange = plan.settings, plan.balancer, plan.exchange
        if exchange is not None:
            counts = exchange.count_tokens(x.shape[0])
            x, router_logits = exchange.inward(x, counts), exchange.inward(router_logits, counts)

        weights, ids = self.route(hidden_states=x, router_logits=router_logits, settings=settings)
        # Until the load balancer has spoken, each logical expert is the physical one of its id.
        if balancer is not None and balancer.logical_to_physical_map is not None:
            MOE.check(balancer)
            ids = to_physical(ids, balancer)
        result = self.run_experts(
            layer=layer, hidden_states=x, topk_weights=weights, topk_ids=ids, settings=settings
        )
        if not isinstance(result, MoEOutput):
            raise UsageError(f"{type(self).__qualname__}.run_experts must return a MoEOutput.")
        output, is_reduced = result
        if settings.num_ranks == 1:
            return output

        if not is_reduced:
            self._check_unreduced(settings)
        if exchange is not None:
            output = exchange.outward(output, counts, is_reduced=is_reduced)
        if is_reduced and plan.drops_reduced:
            # Models add up the ranks wherever they like, so hand them terms whose sum is right.
            return output.new_zeros(output.shape)
        return output

    def _check_unreduced(self, settings: MoESettings) -> None:
        if self.always_reduced:
            raise UsageError(f"{type(self).__qualname__} broke its promise of always_reduced.")
        if self.dispatches_tokens and settings.is_sequence_parallel:
            raise UsageError(
                f"{type(self).__qualname__} dispatches tokens, so its output must be reduced "
                "under sequence parallelism: no other rank has these tokens."
            )

    def _make_plan(self, layer: Any, router_logits: Tensor) -> _Plan:
        # From 0.24 the runner is the registered layer, and `layer` only holds the weights.
        host = self._layers[layer.layer_name]
        runner = getattr(host, "runner", host)
        settings = read_settings(layer, host, self._vllm_config, router_logits.shape[-1])
        MOE.check(layer.moe_config)
        MOE.check(layer.moe_config.moe_parallel_config)
        if unhandled := [name for name in settings.options if name not in self.handled_options]:
            raise UnsupportedError(
                f"{layer.layer_name} sets {', '.join(unhandled)}, which is not among "
                f"{type(self).__qualname__}.handled_options."
            )
        exchange = plan_exchange(
            layer.moe_config,
            runner,
            is_sequence_parallel=settings.is_sequence_parallel,
            wants_all=not self.dispatches_tokens,
        )
        is_all_reduced = not settings.is_sequence_parallel and not self._skips_collective(runner)
        plan = self._plans[id(layer)] = _Plan(
            settings=settings,
            balancer=getattr(getattr(host, "router", None), "eplb_state", layer),
            exchange=exchange,
            drops_reduced=is_all_reduced and _tensor_parallel_rank() != 0,
            replaceable=tuple(
                (store, name, store[name])
                # Asking a module for a parameter or a buffer takes most of a microsecond.
                for store in (vars(layer), layer._parameters, layer._buffers)
                for name in _REPLACEABLE
                if name in store
            ),
        )
        return plan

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


_patches = PatchSet("vllm_compat")


@_patches.wrap(f"{_RUNNER}.{_REDUCED_FLAG}", reason="a backend's MoE may reduce its own output")
def _is_reduced(original: Callable[[Any], bool], runner: Any) -> bool:
    method = getattr(runner, "_quant_method", None) or runner.quant_method
    return method._skips_collective(runner) if isinstance(method, _Bridge) else original(runner)


_lora_patches = PatchSet("vllm_compat")


@_lora_patches.wrap(
    "vllm.lora.layers.fused_moe:FusedMoEWithLoRA.__init__",
    reason="it would put vLLM's Triton kernels in place of a backend's MoE",
)
def _refuse_lora(original: Callable[..., None], wrapper: Any, base_layer: Any) -> None:
    method = getattr(base_layer, "routed_experts", base_layer).quant_method
    # A backend's own subclass may know better.
    if isinstance(method, _Bridge) and type(wrapper).__module__.startswith("vllm."):
        raise UnsupportedError(f"{type(method).__qualname__} can't run LoRA on experts.")
    original(wrapper, base_layer)


class MoEMethod(_Bridge, UnquantizedFusedMoEMethod):
    """A backend's mixture of experts, for unquantised weights. Define `route` and `run_experts`.

    Derive from it in place of `UnquantizedFusedMoEMethod`, and register it under that name. vLLM
    calls `apply` with the router's logits before 0.15 and `apply_monolithic` since, and from 0.20
    its `MoERunner` does the all-reduce. This class answers each of those, so vLLM's compiled router
    is never reached. Shared experts stay with vLLM.

        class MyMoE(MoEMethod):
            def route(self, *, hidden_states, router_logits, settings):
                return my_router(hidden_states, router_logits, settings)

            def run_experts(self, *, layer, hidden_states, topk_weights, topk_ids, settings):
                ids = topk_ids if settings.expert_map is None else settings.expert_map[topk_ids]
                weights = layer.w13_weight, layer.w2_weight
                share = my_experts(hidden_states, *weights, topk_weights, ids)
                return MoEOutput(share, is_reduced=False)

        register_ops({"UnquantizedFusedMoEMethod": MyMoE})
    """


if TYPE_CHECKING or hasattr(FusedMoEMethodBase, "supports_eplb"):
    _QuantizedBase = FusedMoEMethodBase
else:
    _QuantizedBase = UnquantizedFusedMoEMethod  # 0.11.0 allows redundant experts only with this


class QuantizedMoEMethod(_Bridge, _QuantizedBase):  # type: ignore[valid-type, misc]
    """A `MoEMethod` with weights of the backend's own: also define vLLM's `create_weights`.

    Derive from it in place of `FusedMoEMethodBase`, and return `MyInt8MoE(layer.moe_config)` from
    your quantisation config's `get_quant_method`.

        class MyInt8MoE(QuantizedMoEMethod):
            def create_weights(
                self, layer, num_experts, hidden_size, intermediate_size_per_partition, **options
            ):
                inner = intermediate_size_per_partition
                shapes = {"w13": (2 * inner, hidden_size), "w2": (hidden_size, inner)}
                for name, shape in shapes.items():
                    layer.register_buffer(name, torch.zeros(num_experts, *shape, dtype=torch.int8))

            def route(self, *, hidden_states, router_logits, settings):
                return my_router(hidden_states, router_logits, settings)

            def run_experts(self, *, layer, hidden_states, topk_weights, topk_ids, settings):
                ids = topk_ids if settings.expert_map is None else settings.expert_map[topk_ids]
                share = my_int8_experts(hidden_states, layer.w13, layer.w2, topk_weights, ids)
                return MoEOutput(share, is_reduced=False)
    """

    def get_fused_moe_quant_config(self, layer: Any) -> None:
        """For vLLM. It would describe the weights to vLLM's kernels, which never run."""
