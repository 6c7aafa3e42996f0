"""One step of a runner, as the connector sees it."""

from dataclasses import dataclass
from typing import Any


@dataclass
class KVConnectorStep:
    output: Any = None
    """Once the step is over: the `kv_connector_output` of the runner's output. It may be None."""
