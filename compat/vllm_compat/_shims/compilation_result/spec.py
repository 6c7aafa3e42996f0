"""What `compilation_result` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    times = import_first("vllm.v1.worker.worker_base:CompilationTimes", default=None)
    if times is None:
        warm_up = import_first("vllm.v1.worker.worker_base:WorkerBase.compile_or_warm_up_model")
        if warm_up.__annotations__.get("return", "") in (None, float, "None", "float"):
            return "float"
    elif getattr(times, "_fields", ())[:2] == ("language_model", "encoder"):
        return "times_and_blocks" if has_field(times, "num_kv_blocks") else "times"
    raise no_known_shape("the result of compile_or_warm_up_model")


SHIM = Shim(
    name="compilation_result",
    exports={
        "compilation_result": "times",
        "CompilationTimes": "times",
        "compilation_times": "times",
    },
    upstream=(
        "vllm.v1.worker.worker_base:WorkerBase.compile_or_warm_up_model",
        "vllm.v1.worker.worker_base:CompilationTimes",
        "vllm.config.compilation:CompilationConfig.encoder_compilation_time",
    ),
    remedy="Return vllm_compat.compilation_result(seconds), "
    "and read the times with vllm_compat.compilation_times(vllm_config).",
    detect=detect,
    shapes=(
        Shape("float", "<0.20", "bridged", "one float, which is ignored before 0.17"),
        Shape("times", ">=0.20,<0.34", "bridged", "`CompilationTimes` of two times"),
        Shape("times_and_blocks", ">=0.34", "native", "also `num_kv_blocks`"),
    ),
    plain=(
        PlainSpelling("<0.20", "Return the seconds as a float."),
        PlainSpelling(
            ">=0.20", "Return vllm.v1.worker.worker_base.CompilationTimes(language, encoder)."
        ),
    ),
    compared=(Compared(Feature.DEFAULTS),),
)
