"""A model runner's share of KV transfer."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from .driver_layer_hooks import LayerHooks
from .driver_mrope import report_deltas, reports_deltas
from .driver_runners import Calls, Outcome, register
from .driver_step import KVConnectorStep
from .specs import KV_CONNECTOR_DRIVER, STATE, UPSTREAM


@dataclass
class _Running:
    scheduler_output: Any
    ending: contextlib.ExitStack
    outcome: Outcome | None = None
    context: Any = None


class KVConnectorDriver:
    """Calls the worker's connector as vLLM's own runner does. With no connector it does nothing.

    Use it to let a runner of your own host any KV connector, in place of
    `KVConnectorModelRunnerMixin`, which gave way to `ActiveKVConnector` in 0.34.

        from vllm.forward_context import set_forward_context

        class MyWorker(WorkerBase):
            def initialize_from_config(self, kv_cache_config):
                self.driver = KVConnectorDriver(
                    vllm_config=self.vllm_config, kv_cache_config=kv_cache_config
                )
                with self.driver.allocating():
                    caches = self.runner.allocate(kv_cache_config)
                self.driver.register(kv_caches=caches)

            def get_kv_connector_handshake_metadata(self):
                return self.driver.handshake_metadata()

            def execute_model(self, scheduler_output):
                req_ids, tokens = [], []
                with self.driver.step(scheduler_output=scheduler_output) as step:
                    metadata = self.runner.prepare(scheduler_output)
                    if scheduler_output.total_num_scheduled_tokens:
                        with set_forward_context(metadata, self.vllm_config), self.driver.forward():
                            req_ids, tokens = self.runner.run_prepared()
                output = model_runner_output(
                    req_ids=req_ids, sampled_token_ids=tokens, kv_connector_output=step.output
                )
                return self.finish_step(output=output)

            def shutdown(self):
                KVConnectorDriver.shutdown()
    """

    def __init__(self, *, vllm_config: Any, kv_cache_config: Any) -> None:
        """Creates the connector. Call it in the worker's `initialize_from_config`."""
        self._vllm_config = vllm_config
        self._state = resolve(STATE)
        self._contexts = resolve("vllm.forward_context")
        if KV_CONNECTOR_DRIVER.found() == "no_config":
            self._state.ensure_kv_transfer_initialized(vllm_config)
        else:
            self._state.ensure_kv_transfer_initialized(vllm_config, kv_cache_config)
        self._connector: Any = None
        if vllm_config.kv_transfer_config is not None and self._state.has_kv_transfer_group():
            self._connector = self._state.get_kv_transfer_group()
        self._calls: Calls | None = None
        self._running: _Running | None = None

    def allocating(self) -> contextlib.AbstractContextManager[Any]:
        """Allocate the KV cache inside this, since a connector may have a memory pool for it."""
        get_pool = getattr(self._connector, "get_mem_pool_context", None)
        pool = get_pool() if get_pool else None
        return contextlib.nullcontext() if pool is None else pool

    def register(self, *, kv_caches: Mapping[str, Any]) -> None:
        """Give the connector each layer's tensor, by the layer's name."""
        if self._connector is not None:
            KV_CONNECTOR_DRIVER.check_switches()
            self._reports_deltas = reports_deltas(self._vllm_config)
            self._calls = register(self._connector, self._vllm_config, dict(kv_caches))
            self._layer_hooks = LayerHooks(self._connector, self._vllm_config, dict(kv_caches))

    def handshake_metadata(self) -> Any:
        """The worker's answer to `get_kv_connector_handshake_metadata`."""
        unanswered = getattr(resolve(UPSTREAM), "get_handshake_metadata", None)
        if self._connector is None or unanswered is None:
            return None
        if type(self._connector).get_handshake_metadata is unanswered:
            return None  # and the GPU worker, which is slow to import, isn't needed
        worker = resolve("vllm.v1.worker.gpu_worker:Worker")
        stand_in = SimpleNamespace(vllm_config=self._vllm_config)
        return worker.get_kv_connector_handshake_metadata(stand_in)

    @contextlib.contextmanager
    def step(self, *, scheduler_output: Any) -> Iterator[KVConnectorStep]:
        """Goes around all the work of a step, even of one that has no tokens."""
        step = KVConnectorStep()
        if self._connector is None:
            yield step
            return
        calls = self._registered()
        KV_CONNECTOR_DRIVER.check(scheduler_output)
        calls.tell_of_preemptions(scheduler_output)
        running = self._running = _Running(scheduler_output, contextlib.ExitStack())
        try:
            with contextlib.ExitStack() as outer, running.ending:
                yield step
                # The connector's last hooks may read the context.
                outer.enter_context(self._contexts.override_forward_context(running.context))
        finally:
            self._running = None
        if running.outcome is not None:
            step.output = running.outcome.output
        elif scheduler_output.total_num_scheduled_tokens:
            raise UsageError(
                "This step has tokens, but the model didn't run inside "
                "KVConnectorDriver.forward(), so the connector loaded nothing for it."
            )
        else:
            step.output = calls.without_model(scheduler_output)
        if self._reports_deltas:
            report_deltas(step, scheduler_output)

    @contextlib.contextmanager
    def forward(self) -> Iterator[None]:
        """Goes around the model's call, inside vLLM's `set_forward_context`."""
        running = self._running
        if self._connector is None:
            yield
        elif running is None:
            with self._hidden():
                yield
        else:
            self._start(running)
            yield
            self._layer_hooks.after_model(running.context.attn_metadata)
            self._registered().after_model()

    @staticmethod
    def shutdown() -> None:
        """Call it in the worker's `shutdown`. It needs no driver, as a start may have failed."""
        state = sys.modules.get(STATE)  # nothing can be imported while Python exits
        if state is not None:
            state.ensure_kv_transfer_shutdown()

    def _registered(self) -> Calls:
        if self._calls is None:
            raise UsageError("Call KVConnectorDriver.register(kv_caches=...) before any step.")
        return self._calls

    def _start(self, running: _Running) -> None:
        if running.outcome is not None:
            raise UsageError("Enter KVConnectorDriver.forward() once in a step.")
        try:
            running.context = self._contexts.get_forward_context()
        except AssertionError:
            raise UsageError(
                "Enter KVConnectorDriver.forward() inside vLLM's set_forward_context(), "
                "since a connector reads the attention metadata from it."
            ) from None
        calls = self._registered().around_model(running.scheduler_output)
        running.outcome = running.ending.enter_context(calls)
        self._layer_hooks.before_model()

    @contextlib.contextmanager
    def _hidden(self) -> Iterator[None]:
        """A warm-up is no step, so vLLM's layers mustn't find the connector."""
        self._state._KV_CONNECTOR_AGENT = None
        try:
            yield
        finally:
            self._state._KV_CONNECTOR_AGENT = self._connector
