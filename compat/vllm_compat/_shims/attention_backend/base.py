"""A base for out-of-tree attention backends."""

from ...moves import AttentionBackend
from .spec import SHIM

SHIM.found()


class CustomAttentionBackend(AttentionBackend):
    """An attention backend whose implementation always writes into the `output` it is given."""

    accept_output_buffer = True

    @staticmethod
    def get_name() -> str:
        """vLLM looks the name up in its enum of backends, where only this one is for plugins."""
        return "CUSTOM"
