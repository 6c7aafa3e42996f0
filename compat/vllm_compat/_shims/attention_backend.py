"""A base for out-of-tree attention backends."""

from ..moves import AttentionBackend
from .catalogue import decide

decide(
    "attention_backend", "opt_in" if hasattr(AttentionBackend, "accept_output_buffer") else "always"
)


class CustomAttentionBackend(AttentionBackend):
    """An attention backend whose implementation always writes into the `output` it is given."""

    accept_output_buffer = True

    @staticmethod
    def get_name() -> str:
        """vLLM looks the name up in its enum of backends, where only this one is for plugins."""
        return "CUSTOM"
