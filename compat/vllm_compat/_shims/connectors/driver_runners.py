"""vLLM's own code for a runner's calls to the connector, in each of its two forms."""

import contextlib
from collections.abc import Iterator
from typing import Any, Protocol

from ..._bridges.resolving import resolve
from ..._core.probes import has_parameter
from .specs import KV_CONNECTOR_DRIVER, MIXIN, STEPPER, UPSTREAM


class Outcome:
    output: Any = None


class Calls(Protocol):
    def tell_of_preemptions(self, scheduler_output: Any) -> None:
        """It comes first in a step, before the runner can clear or copy a block."""

    def around_model(self, scheduler_output: Any) -> contextlib.AbstractContextManager[Outcome]:
        """Entering starts the loads. Leaving waits for the saves, and fills in the outcome."""

    def after_model(self) -> None: ...

    def without_model(self, scheduler_output: Any) -> Any:
        """A whole step that has no tokens. It gives the `KVConnectorOutput`, or None."""


def register(connector: Any, vllm_config: Any, kv_caches: dict[str, Any]) -> Calls:
    if KV_CONNECTOR_DRIVER.found() == "stepper":
        return _StepperCalls(connector, vllm_config, kv_caches)
    return _MixinCalls(connector, vllm_config, kv_caches)


class _AlreadyTold:
    """The connector as vLLM's stepper gets it, which would tell it of preemptions again."""

    def __init__(self, connector: Any) -> None:
        self._connector = connector

    def __getattr__(self, name: str) -> Any:
        return getattr(self._connector, name)

    def handle_preemptions(self, kv_connector_metadata: Any) -> None:
        pass


class _StepperCalls:
    def __init__(self, connector: Any, vllm_config: Any, kv_caches: dict[str, Any]) -> None:
        self._connector = connector
        self._stepper = resolve(STEPPER)(vllm_config, kv_caches)
        self._stepper.kv_connector = _AlreadyTold(self._stepper.kv_connector)

    def tell_of_preemptions(self, scheduler_output: Any) -> None:
        self._connector.handle_preemptions(scheduler_output.kv_connector_metadata)

    @contextlib.contextmanager
    def around_model(self, scheduler_output: Any) -> Iterator[Outcome]:
        outcome = Outcome()
        self._stepper.pre_forward(scheduler_output)
        yield outcome
        outcome.output = self._stepper.post_forward(scheduler_output.finished_req_ids)

    def after_model(self) -> None:
        self._stepper.finish_forward()

    def without_model(self, scheduler_output: Any) -> Any:
        return self._stepper.no_forward(scheduler_output).kv_connector_output


class _MixinCalls:
    def __init__(self, connector: Any, vllm_config: Any, kv_caches: dict[str, Any]) -> None:
        self._connector, self._vllm_config = connector, vllm_config
        self._mixin = resolve(f"{MIXIN}:KVConnectorModelRunnerMixin")
        upstream = resolve(UPSTREAM)
        hook = getattr(upstream, "handle_preemptions", None)
        self._passes_ids = hook is not None and has_parameter(hook, "preempted_req_ids")
        self._passes_metadata = hasattr(upstream, "handle_preemptions") and not self._passes_ids
        self._ends_forward = hasattr(upstream, "finish_forward")

        connector.register_kv_caches(kv_caches)
        # On 0.11.0, NIXL's connector rejects this call unless it stages blocks on the host.
        if (
            KV_CONNECTOR_DRIVER.found() != "no_config"
            or vllm_config.kv_transfer_config.kv_buffer_device == "cpu"
        ):
            copy = resolve("vllm.distributed.kv_transfer.kv_connector.utils:copy_kv_blocks")
            connector.set_host_xfer_buffer_ops(copy)

    def tell_of_preemptions(self, scheduler_output: Any) -> None:
        if self._passes_metadata:
            self._connector.handle_preemptions(scheduler_output.kv_connector_metadata)
        elif self._passes_ids and scheduler_output.preempted_req_ids:
            self._connector.handle_preemptions(scheduler_output.preempted_req_ids)

    @contextlib.contextmanager
    def around_model(self, scheduler_output: Any) -> Iterator[Outcome]:
        outcome = Outcome()
        with self._mixin.maybe_get_kv_connector_output(scheduler_output) as outcome.output:
            yield outcome

    def after_model(self) -> None:
        if self._ends_forward:
            self._connector.finish_forward()

    def without_model(self, scheduler_output: Any) -> Any:
        output = self._mixin.kv_connector_no_forward(scheduler_output, self._vllm_config)
        return output.kv_connector_output
