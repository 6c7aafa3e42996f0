"""A worker base class that answers each release's calls."""

from typing import TYPE_CHECKING, Any

from ..._core.errors import UnsupportedError
from ..._core.probes import import_first
from ..kv_cache_description.description import describe_kv_cache
from .spec import SHIM

if TYPE_CHECKING:
    from vllm.v1.worker.worker_base import WorkerBase as _Upstream
else:
    _Upstream = import_first("vllm.v1.worker.worker_base:WorkerBase")

_SAMPLES_SEPARATELY = SHIM.found() == "two_calls"


class WorkerBase(_Upstream):
    """vLLM's `WorkerBase`, with the methods that only some releases call filled in."""

    _held_output: Any = None

    def get_kv_cache_spec(self) -> dict[str, Any]:
        return describe_kv_cache(vllm_config=self.vllm_config)

    def get_kv_cache_layer_configs(self) -> dict[str, Any]:
        """What 0.35 calls in place of `get_kv_cache_spec`."""
        if self._overrides("get_kv_cache_spec") and not self._overrides(
            "get_kv_cache_layer_configs"
        ):
            raise UnsupportedError(
                f"{type(self).__qualname__} overrides get_kv_cache_spec, which vLLM >=0.35 never "
                "calls. Override get_kv_cache_layer_configs as well."
            )
        return describe_kv_cache(vllm_config=self.vllm_config)

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(WorkerBase, method)

    def initialize_cache(self, num_gpu_blocks: int, num_cpu_blocks: int) -> None:
        """Called until 0.18; later releases keep the counts in the config themselves."""
        self.cache_config.num_gpu_blocks = num_gpu_blocks
        self.cache_config.num_cpu_blocks = num_cpu_blocks

    def finish_step(self, *, output: Any) -> Any:
        """What `execute_model` returns, once it has sampled the step's tokens into `output`.

        From 0.11.1 the engine fetches the tokens of a non-empty step with a second call.
        """
        if not _SAMPLES_SEPARATELY or not output.req_ids:
            return output
        self._held_output = output
        return None

    def sample_tokens(self, grammar_output: Any) -> Any:
        if grammar_output is not None:
            raise UnsupportedError(
                f"{type(self).__qualname__} sampled before the grammar was known. "
                "For structured output, sample in an override of sample_tokens."
            )
        output, self._held_output = self._held_output, None
        return output
