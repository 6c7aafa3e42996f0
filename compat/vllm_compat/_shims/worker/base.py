"""A worker base class that answers each release's calls."""

from typing import TYPE_CHECKING, Any

from ..._bridges.overrides import adapt_drifted_overrides
from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..kv_cache.description import describe_kv_cache
from ..kv_cache.own_layouts import default_kv_cache_layouts, has_attention_backend
from ..kv_cache.specs import KV_CACHE_DESCRIPTION
from ..kv_cache.window_blocks import with_whole_window_blocks
from .block_counts import supply_block_counts
from .encoder_instance import samples_no_tokens
from .layer_configs import with_specs
from .one_call import Step, split_steps
from .specs import WORKER

if TYPE_CHECKING:
    from vllm.v1.worker.worker_base import WorkerBase as _Upstream
else:
    _Upstream = resolve("vllm.v1.worker.worker_base:WorkerBase")

_SAMPLES_SEPARATELY = WORKER.found() != "one_call"


class WorkerBase(_Upstream):
    """vLLM's `WorkerBase`, with the methods that only some releases call filled in.

    Derive from it in place of vLLM's class, for a worker with a runner of its own. Write each
    method once, and it is called on every release. The engine fetches a step's tokens with
    `sample_tokens` from 0.11.1, stops calling `initialize_cache` in 0.18, and asks for
    `get_kv_cache_layer_configs` in place of `get_kv_cache_spec` from 0.35.

    Either sample in `execute_model` and return through `finish_step`, or return None there for a
    step that has requests and override `sample_tokens`. Structured output needs the second.

        class MyWorker(WorkerBase):
            def execute_model(self, scheduler_output):
                req_ids, tokens = self.runner.run(scheduler_output)
                output = model_runner_output(req_ids=req_ids, sampled_token_ids=tokens)
                return self.finish_step(output=output)
    """

    _held_output: Any = None
    _compat_step: Step | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        adapt_drifted_overrides(cls)

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # Here, since a subclass may never call our __init__.
        worker = super().__new__(cls)
        if WORKER.found() == "one_call":
            split_steps(worker)
        elif WORKER.found() == "no_counts":
            supply_block_counts(worker)
        return worker

    def get_kv_cache_spec(self) -> dict[str, Any]:
        """Describes the cache of vLLM's layers. An override is honoured from 0.35 too."""
        described = describe_kv_cache(vllm_config=self.vllm_config)
        if self._describes_by_spec():
            return {name: layer_config.spec for name, layer_config in described.items()}
        return with_whole_window_blocks(described, self.vllm_config.cache_config.block_size)

    def get_kv_cache_layer_configs(self) -> dict[str, Any]:
        """What 0.35 calls in place of `get_kv_cache_spec`."""
        if self._describes_by_spec():
            return with_specs(self.get_kv_cache_spec(), self.vllm_config)
        return describe_kv_cache(vllm_config=self.vllm_config)

    def get_supported_kv_cache_layouts(self) -> list[str]:
        """From 0.29 vLLM asks an attention backend, which a model of one's own may not have."""
        if has_attention_backend(self.vllm_config):
            return list(super().get_supported_kv_cache_layouts())
        return default_kv_cache_layouts()

    def _describes_by_spec(self) -> bool:
        """Whether the subclass overrides only the method that this release never calls."""
        return (
            KV_CACHE_DESCRIPTION.found() == "config"
            and self._overrides("get_kv_cache_spec")
            and not self._overrides("get_kv_cache_layer_configs")
        )

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(WorkerBase, method)

    def initialize_cache(self, num_gpu_blocks: int, num_cpu_blocks: int) -> None:
        """Called after the warm-up: by vLLM until 0.18, and by this class since."""
        self.cache_config.num_gpu_blocks = num_gpu_blocks
        self.cache_config.num_cpu_blocks = num_cpu_blocks

    def finish_step(self, *, output: Any) -> Any:
        """What `execute_model` returns, once it has sampled the step's tokens into `output`.

        From 0.11.1 the engine fetches the tokens of a non-empty step with a second call.
        """
        if output is None:  # a pipeline stage that doesn't sample
            return None
        if not _SAMPLES_SEPARATELY:
            if self._compat_step is not None and self._compat_step.has_unread_grammar():
                raise self._sampled_too_early()
            return output
        if not output.req_ids or not self._is_asked_for_tokens():
            return output
        self._held_output = output
        return None

    def _is_asked_for_tokens(self) -> bool:
        config = self.vllm_config
        return config.model_config.runner_type != "pooling" and not samples_no_tokens(config)

    def sample_tokens(self, grammar_output: Any) -> Any:
        """Gives the output that `finish_step` holds. An override is called on 0.11.0 too."""
        output, self._held_output = self._held_output, None
        if grammar_output is not None and output is not None:
            raise self._sampled_too_early()
        return output

    def _sampled_too_early(self) -> UnsupportedError:
        return UnsupportedError(
            f"{type(self).__qualname__} sampled before the grammar was known. For structured "
            "output, return None from execute_model, and sample in an override of sample_tokens."
        )
