"""Carry an op's override over to vLLM's subclasses of that op, and to its hardware-agnostic twin.

vLLM looks an override up by the exact class name. The choice here is made as a layer is built, so
it covers classes that are imported later, and leaves the registries to explicit registrations.
"""

import functools
import logging
from dataclasses import dataclass
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.journal import on_undo
from ..._core.probes import import_first
from ..._core.signatures import Parameters
from ..common.lookups import find
from .op_lora import is_wrapped_by_lora
from .op_obstacles import obstacle
from .op_registries import Registry, in_tree_address, is_agnostic, is_vllms, registries

_LOGGER = logging.getLogger("vllm.compat")  # below vLLM's, to share its handlers


@dataclass(frozen=True)
class _Registration:
    op: type
    override: type


_registrations: list[_Registration] = []


def carry_over(op: type, override: type) -> None:
    if not _registrations:
        for registry in registries():
            for root in registry.roots:
                _intercept(root, registry)
    _registrations.append(_Registration(op, override))
    on_undo(_registrations.pop)


def _intercept(root: Any, registry: Registry) -> None:
    original = root.__new__

    @functools.wraps(original)
    def new(cls: type, /, *args: Any, **kwargs: Any) -> Any:
        if is_vllms(cls) and cls.__name__ not in registry.overrides:
            carrier = _carrier(cls, registry)
            if carrier is not None:
                return object.__new__(carrier)
        return original(cls, *args, **kwargs)

    on_undo(functools.partial(setattr, root, "__new__", vars(root)["__new__"]))
    root.__new__ = staticmethod(new)


def _carrier(cls: type, registry: Registry) -> type | None:
    """The class to build for vLLM's `cls`, from the override of its nearest base that has one."""
    for op in filter(is_vllms, cls.__mro__):
        explicit = registry.overrides.get(op.__name__)
        for each in _registrations:
            is_in_force = explicit is each.override or (explicit is None and each.op is not op)
            if is_in_force and in_tree_address(each.op) == in_tree_address(op):
                reason = _lora_obstacle(cls) or _obstacle(cls, op, each)
                if reason is None:
                    return _combined(cls, op, each.override)
                _report(cls, each, reason)
                return None
        if explicit is not None:
            return None  # another plugin's
    return None


def _lora_obstacle(cls: type) -> str | None:
    if not is_wrapped_by_lora(cls):
        return None
    getter = find("vllm.config.vllm:get_current_vllm_config_or_none")
    config = (getter or resolve("vllm.config:get_current_vllm_config"))()
    if config is None or config.lora_config is None:
        return None
    return "LoRA finds such layers by their exact class"


@functools.cache
def _obstacle(cls: type, op: type, registration: _Registration) -> str | None:
    if op is registration.op:
        return obstacle(op, cls, registration.override)
    if not is_agnostic(op):
        return "the override derives from the hardware-agnostic op"
    if _positional_parameters(op) != _positional_parameters(registration.op):
        return "the hardware-agnostic op has another constructor"
    return obstacle(op, cls, _twin(op, registration.override))


def _positional_parameters(op: type) -> list[tuple[str, Any]]:
    """The keyword-only ones only choose how vLLM dispatches."""
    parameters = Parameters.of(op)
    return [(name, parameters.defaults.get(name, ...)) for name in parameters.positional]


@functools.cache
def _report(cls: type, registration: _Registration, reason: str) -> None:
    _LOGGER.warning(
        "%s, the override of %s, is not used for %s.%s: %s. vLLM's own code runs there. "
        "To choose, register a subclass of it as %r.",
        registration.override.__qualname__,
        registration.op.__name__,
        cls.__module__,
        cls.__qualname__,
        reason,
        cls.__name__,
    )


@functools.cache
def _twin(agnostic: Any, override: type) -> type:
    """An in-tree op's override that counts as a hardware-agnostic op, but runs none of its code."""
    module = import_first("torch.nn:Module")
    members = {"__module__": override.__module__}
    inert = type(f"Inert{agnostic.__name__}", (agnostic,), {**members, "__init__": module.__init__})
    return type(override.__name__, (override, inert), members)


@functools.cache
def _combined(cls: type, op: type, override: Any) -> type:
    def reduce(layer: Any, protocol: int) -> tuple[Any, ...]:
        # No module holds the class, so pickle has to make it again.
        return (_blank_layer, (cls, op, override), *object.__reduce_ex__(layer, 2)[2:])

    below = override if issubclass(override, op) else _twin(op, override)
    bases = (below,) if cls is op else (cls, below)
    # It keeps vLLM's name, by which vLLM recognises some layers.
    return type(cls.__name__, bases, {"__module__": override.__module__, "__reduce_ex__": reduce})


def _blank_layer(cls: type, op: type, override: type) -> Any:
    return object.__new__(_combined(cls, op, override))
