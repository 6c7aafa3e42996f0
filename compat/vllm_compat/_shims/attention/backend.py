"""A base for out-of-tree attention backends."""

from typing import Any

from ..._bridges.overrides import adapt_drifted_overrides
from ...moves import AttentionBackend
from .specs import ATTENTION_BACKEND

ATTENTION_BACKEND.found()


class CustomAttentionBackend(AttentionBackend):
    """An attention backend whose implementation always writes into the `output` it is given.

    Derive from it in place of vLLM's `AttentionBackend`. Before 0.20 an implementation gets that
    buffer only if its backend asks for it, and this class does.

        class MyBackend(CustomAttentionBackend):
            @staticmethod
            def get_impl_cls():
                return MyAttentionImpl
    """

    accept_output_buffer = True

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        adapt_drifted_overrides(cls)

    @staticmethod
    def get_name() -> str:
        """vLLM looks the name up in its enum of backends, where only this one is for plugins."""
        return "CUSTOM"
