"""One step of a runner, as the connector sees it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class KVConnectorStep:
    output: Any = None
    """Once the step is over: the `kv_connector_output` of the runner's output. It may be None."""
    mrope_position_deltas: dict[str, int] = field(default_factory=dict)
    """For the runner to fill in: how far M-RoPE shifts the positions after each new prompt."""
