"""What `compile_or_warm_up_model` returns, and the times that vLLM keeps from it."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

from ..._bridges.resolving import resolve
from ..._core.signatures import lacking
from .specs import COMPILATION_RESULT


class _CompilationTimes(NamedTuple):
    language_model: float
    """The language model's time."""
    encoder: float
    """The multimodal encoder's time."""


if TYPE_CHECKING:

    class CompilationTimes(_CompilationTimes):
        """The seconds that compiling took: vLLM's own class from 0.20, and a stand-in before.

        Use it in place of a version check around the import of vLLM's class, to hold or to annotate
        the two times. Return `compilation_result` from `compile_or_warm_up_model`, and not this,
        since 0.17 to 0.19 want a float there.

            times = CompilationTimes(language_model=12.5, encoder=0.0)
        """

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
    return resolve("vllm.v1.worker.worker_base:CompilationTimes")


def compilation_result(
    language_model: float, *, encoder: float = 0.0, num_kv_blocks: int | None = None
) -> Any:
    """What a worker's `compile_or_warm_up_model` must return. The times are in seconds.

    Use it in place of returning None, a float or a `CompilationTimes`. vLLM ignores the result
    before 0.17, then wants one float, which is the sum of the times, and from 0.20 a
    `CompilationTimes`. Giving `num_kv_blocks` raises `UnsupportedError` before 0.34.

        class MyWorker(WorkerBase):
            def compile_or_warm_up_model(self):
                started = time.perf_counter()
                self.runner.warm_up()
                return compilation_result(time.perf_counter() - started)
    """
    times = _times_class()
    if num_kv_blocks is not None:
        if "num_kv_blocks" not in times._fields:
            raise lacking("CompilationTimes", "num_kv_blocks", ">=0.34")
        return times(language_model, encoder, num_kv_blocks=num_kv_blocks)
    if times is _CompilationTimes:
        return float(language_model + encoder)
    return times(language_model, encoder)


def compilation_times(vllm_config: Any) -> "CompilationTimes":
    """Both times of a `VllmConfig`. Where vLLM keeps only one, the encoder's is 0.

    Use it in place of reading `compilation_time` and `encoder_compilation_time` from the
    compilation config, which has the second only from 0.20.

        times = compilation_times(vllm_config)
        note = f"Compiled in {times.language_model + times.encoder:.1f} s"
    """
    config = vllm_config.compilation_config
    encoder = getattr(config, "encoder_compilation_time", 0.0)
    times: CompilationTimes = _times_class()(config.compilation_time, encoder)
    return times
