"""The class that reads Pebble's `config.json`."""

from typing import Any

from transformers import PretrainedConfig


class PebbleConfig(PretrainedConfig):
    """The usual sizes, such as `hidden_size`, become attributes without being named here."""

    model_type = "pebble"

    def __init__(
        self, rope_base: float = 10000.0, residual_scale: float = 1.0, **settings: Any
    ) -> None:
        self.rope_base = rope_base
        self.residual_scale = residual_scale
        super().__init__(**settings)
