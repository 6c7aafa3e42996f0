"""vLLM names that have moved, at one address. Each is vLLM's own object, imported on first use."""

from typing import TYPE_CHECKING

from ._core.probes import import_first

__all__ = ["AttentionBackend", "AttentionImpl"]

if TYPE_CHECKING:
    from vllm.v1.attention.backend import AttentionBackend, AttentionImpl
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_first(
            f"vllm.v1.attention.backend:{name}", f"vllm.attention.backends.abstract:{name}"
        )
