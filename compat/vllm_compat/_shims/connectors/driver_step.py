"""One step of a runner, as the connector sees it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class KVConnectorStep:
    """One step of a runner, as `KVConnectorDriver.step` gives it.

    Use it to pass on what the connector reports, such as its finished transfers. Do so in a step
    with no tokens too, or the scheduler never hears of them.

        with self.driver.step(scheduler_output=scheduler_output) as step:
            pass  # this step has no tokens to run
        output = model_runner_output(
            req_ids=[], sampled_token_ids=[], kv_connector_output=step.output
        )
    """

    output: Any = None
    """Once the step is over: the `kv_connector_output` of the runner's output. It may be None."""
    mrope_position_deltas: dict[str, int] = field(default_factory=dict)
    """For the runner to fill in: how far M-RoPE shifts the positions after each new prompt."""
