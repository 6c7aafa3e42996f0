"""`RMSNormGated` with a working `activation` argument."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..._bridges.overrides import adapt_drifted_overrides
from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.probes import has_parameter, mentions
from ..._core.signatures import Parameters, signature_of
from ..._core.version import installed_label
from ..common.lookups import find
from .specs import RMS_NORM_GATED

_NEUTRAL = ("swish", "silu")


if TYPE_CHECKING:
    import torch
    from vllm.model_executor.layers.layernorm import RMSNormGated as _Upstream
else:
    _CustomOp = resolve("vllm.model_executor.custom_op:CustomOp")
    _Upstream = find("vllm.model_executor.layers.layernorm:RMSNormGated", default=_CustomOp)
    import torch

_EXISTS = RMS_NORM_GATED.found() != "absent"
_TAKES_ACTIVATION = RMS_NORM_GATED.found() in ("ignored", "honoured")
_NATIVE_HONOURS_IT = RMS_NORM_GATED.found() == "honoured"


class RMSNormGated(_Upstream):
    """vLLM's layer, for `activation` "swish", "silu" or "sigmoid" on every release that has it.

    Build it, or derive your override from it, in place of vLLM's class. That takes `activation`
    from 0.17, and its `forward_native` ignores it until 0.20. A subclass's constructor that
    predates the argument keeps working. Under sigmoid, a `forward*` of your own must read
    `self.activation`, or its class's constructor declare it. 0.11.0 lacks the layer: there you can
    import and subclass this, and constructing it raises `UnsupportedError`.

    It keeps vLLM's class name, under which `__new__` looks up a registered override.

        norm = RMSNormGated(hidden_size, activation="sigmoid")
        output = norm(hidden_states, gate)
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "activation" not in _own_parameters(cls):
            cls.__init__ = _taking_activation(cls.__init__)  # type: ignore[method-assign]
        adapt_drifted_overrides(cls)

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if not _EXISTS:
            raise UnsupportedError(
                f"{installed_label()} has no RMSNormGated layer. It exists in vLLM >=0.11.1."
            )
        layer = super().__new__(cls, *args, **kwargs)
        if not isinstance(layer, cls):
            # The registered override derives from vLLM's class, so Python won't initialise it.
            _initialise_foreign(layer, *args, **kwargs)
        return layer

    def __init__(
        self,
        hidden_size: int,
        eps: float = 1e-5,
        group_size: int | None = None,
        norm_before_gate: bool = False,
        device: "torch.device | None" = None,
        dtype: "torch.dtype | None" = None,
        activation: str = "swish",
        **later_arguments: Any,
    ) -> None:
        """vLLM's arguments. `later_arguments` go on to a release that takes more."""
        if not _NATIVE_HONOURS_IT:  # otherwise only vLLM's code runs
            RMS_NORM_GATED.check_switches()
        if _TAKES_ACTIVATION:
            later_arguments["activation"] = activation
        super().__init__(
            hidden_size,
            eps=eps,
            group_size=group_size,
            norm_before_gate=norm_before_gate,
            device=device,
            dtype=dtype,
            **later_arguments,
        )
        _set_activation(self, activation)

    if not _NATIVE_HONOURS_IT:

        def forward_native(
            self, x: "torch.Tensor", z: "torch.Tensor | None" = None
        ) -> "torch.Tensor":
            if z is None or self.activation != "sigmoid":
                return super().forward_native(x, z)
            gate = torch.sigmoid(z.float())
            if self.norm_before_gate:
                return (super().forward_native(x.float()) * gate).to(x.dtype)
            return super().forward_native(x.float() * gate).to(x.dtype)

    if not _TAKES_ACTIVATION:

        def forward_cuda(
            self, x: "torch.Tensor", z: "torch.Tensor | None" = None
        ) -> "torch.Tensor":
            if self.activation == "sigmoid":  # the kernel knows only SiLU
                return self.forward_native(x, z)
            return super().forward_cuda(x, z)


def _own_parameters(cls: Any) -> frozenset[str]:
    init = cls.__init__
    if getattr(init, "__vllm_compat_adapted__", False):
        return frozenset(["activation"])
    return Parameters.of(init, skip_first=True).names


def _taking_activation(init: Callable[..., None]) -> Callable[..., None]:
    """Let a constructor that predates `activation` be called with it."""
    forwards_keywords = Parameters.of(init).takes_kwargs

    @functools.wraps(init)
    def adapted(self: Any, /, *args: Any, **kwargs: Any) -> None:
        activation = (kwargs.get if forwards_keywords else kwargs.pop)("activation", None)
        init(self, *args, **kwargs)
        if activation is not None and not (forwards_keywords and self.activation not in _NEUTRAL):
            _set_activation(self, activation)

    adapted.__vllm_compat_adapted__ = True  # type: ignore[attr-defined]
    return adapted


def _set_activation(layer: Any, activation: str) -> None:
    if activation not in _NEUTRAL:
        if activation != "sigmoid" and not _NATIVE_HONOURS_IT:
            raise UnsupportedError(
                f"RMSNormGated has no activation {activation!r} in {installed_label()}. "
                "It takes 'swish', 'silu' or 'sigmoid'."
            )
        _refuse_unaware_forwards(type(layer), activation)
    layer.activation = activation


def _refuse_unaware_forwards(cls: type, activation: str) -> None:
    """A forward knows the activation if it reads it, or its class's constructor declares it."""
    for name in dir(cls):
        if name != "forward" and not name.startswith("forward_"):
            continue
        owner = next(base for base in cls.__mro__ if name in vars(base))
        if owner is RMSNormGated or owner in _Upstream.__mro__:
            continue
        forward, init = getattr(cls, name), vars(owner).get("__init__")
        if not callable(forward) or mentions(forward, "activation"):
            continue
        if init is None or not has_parameter(init, "activation"):
            raise UnsupportedError(
                f"{owner.__qualname__}.{name} can't know about activation={activation!r}, and "
                f"would compute SiLU on {installed_label()}. Make it read self.activation, or "
                "declare activation in its class's constructor."
            )


def _initialise_foreign(layer: Any, *args: Any, **kwargs: Any) -> None:
    own_signature = signature_of(RMSNormGated.__init__)
    arguments = own_signature.bind(layer, *args, **kwargs).arguments
    del arguments["self"]
    hidden_size = arguments.pop("hidden_size")
    arguments.update(arguments.pop("later_arguments", {}))
    cls = type(layer)
    if arguments.get("activation", "swish") in _NEUTRAL:
        arguments.pop("activation", None)
    elif _NATIVE_HONOURS_IT and has_parameter(cls, "activation"):
        _refuse_unaware_forwards(cls, arguments["activation"])
    else:
        raise UnsupportedError(
            f"The registered override {cls.__qualname__} can't be given "
            f"activation={arguments['activation']!r} on {installed_label()}. "
            "Derive it from vllm_compat.RMSNormGated."
        )
    layer.__init__(hidden_size, **arguments)
