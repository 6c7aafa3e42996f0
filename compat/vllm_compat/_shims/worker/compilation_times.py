"""What `compile_or_warm_up_model` returns, and the times that vLLM keeps from it."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._core.probes import import_first
from ..._core.signatures import lacking
from .specs import COMPILATION_RESULT


class _CompilationTimes(NamedTuple):
    language_model: float
    encoder: float


if TYPE_CHECKING:

    class CompilationTimes(_CompilationTimes): ...

else:
    # Named as vLLM's, so that it pickles through this module's __getattr__.
    _CompilationTimes.__name__ = _CompilationTimes.__qualname__ = "CompilationTimes"

    def __getattr__(name: str) -> Any:
        if name == "CompilationTimes":
            return _times_class()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@functools.cache
def _times_class() -> Any:
    if COMPILATION_RESULT.found() == "float":
        return _CompilationTimes
    return import_first("vllm.v1.worker.worker_base:CompilationTimes")


def compilation_result(
    language_model: float, *, encoder: float = 0.0, num_kv_blocks: int | None = None
) -> Any:
    """What a worker's `compile_or_warm_up_model` must return. The times are in seconds."""
    times = _times_class()
    if num_kv_blocks is not None:
        if "num_kv_blocks" not in times._fields:
            raise lacking("CompilationTimes", "num_kv_blocks", ">=0.34")
        return times(language_model, encoder, num_kv_blocks=num_kv_blocks)
    if times is _CompilationTimes:
        return float(language_model + encoder)
    return times(language_model, encoder)


def compilation_times(vllm_config: Any) -> "CompilationTimes":
    """Both times of a `VllmConfig`. Where vLLM keeps only one, the encoder's is 0."""
    config = vllm_config.compilation_config
    encoder = getattr(config, "encoder_compilation_time", 0.0)
    times: CompilationTimes = _times_class()(config.compilation_time, encoder)
    return times
