"""Carry an op's override over to the subclasses that vLLM only wraps around that op.

The Transformers modelling backend builds these in place of the op, and vLLM moves more models to it
with each release. Overrides go by exact class name, so they would silently stop running.
"""

import sys

from ..._core.journal import on_undo
from ..._patches.after_import import after_import

_MODULE = "vllm.model_executor.models.transformers.fusers.rms_norm"
_WRAPPERS = {"RMSNorm": "TPAwareRMSNorm", "GemmaRMSNorm": "TPAwareGemmaRMSNorm"}


def is_carried_over(override: type) -> bool:
    return "_compat_carries" in vars(override)


def carry_over(name: str, override: type, registry: dict[str, type]) -> None:
    wrapper_name = _WRAPPERS.get(name)
    if wrapper_name is None:
        return

    def register() -> None:
        wrapper = getattr(sys.modules[_MODULE], wrapper_name, None)
        if wrapper is None or registry.get(name) is not override:
            return
        # Under VLLM_USE_HW_AGNOSTIC it wraps a namesake, which has a registry of its own.
        if issubclass(override, wrapper.__bases__[-1]):
            members = {"__module__": override.__module__, "_compat_carries": override}
            both = type(f"TPAware{override.__name__}", (wrapper, override), members)
            registry.setdefault(wrapper_name, both)

    def unregister() -> None:
        if getattr(registry.get(wrapper_name), "_compat_carries", None) is override:
            del registry[wrapper_name]

    on_undo(unregister)
    after_import(_MODULE, register)  # importing it now would load all of that backend
