"""vLLM's registries of overrides: the in-tree one and, from 0.28, the hardware-agnostic one."""

from dataclasses import dataclass
from typing import Any

from ..common.lookups import find
from .specs import OPS

_IN_TREE = "vllm.model_executor"
_AGNOSTIC = "vllm.model_executor.hw_agnostic"


@dataclass(frozen=True, eq=False)
class Registry:
    roots: tuple[Any, ...]
    """The bases that look overrides up in it."""
    overrides: dict[str, type]


def registries() -> list[Registry]:
    OPS.found()
    found = []
    for package in (_IN_TREE, _AGNOSTIC):
        module = f"{package}.custom_op"
        if op := find(f"{module}:CustomOp"):
            layer = find(f"{module}:PluggableLayer")
            overrides = find(f"{module}:op_registry_oot")
            if overrides is None:
                overrides = op.op_registry_oot
            found.append(Registry((op, layer) if layer else (op,), overrides))
    return found


def is_vllms(cls: type) -> bool:
    return cls.__module__.startswith("vllm.")


def is_agnostic(op: type) -> bool:
    return op.__module__.startswith(f"{_AGNOSTIC}.")


def in_tree_address(op: type) -> str:
    """The same for a hardware-agnostic op and the in-tree op that vLLM would build without it."""
    return f"{op.__module__.replace(_AGNOSTIC, _IN_TREE)}:{op.__name__}"
