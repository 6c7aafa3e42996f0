"""What `record_cached_tokens` bridges."""

from ..._core.probes import has_field, import_first
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record


def detect() -> str:
    output = import_first("vllm.v1.engine:EngineCoreOutput")
    if has_field(output, "prefill_stats"):
        return "stats"
    if not has_field(output, "num_cached_tokens"):
        raise no_known_shape("an output's count of cached tokens")
    return "two_counters" if has_field(output, "num_external_computed_tokens") else "one_counter"


SHIM = Shim(
    name="cached_tokens",
    exports={
        "record_cached_tokens": "counts",
        "cached_tokens": "counts",
        "CachedTokens": "counts",
        "take_cached_token_fields": "counts",
    },
    upstream=(
        "vllm.v1.request:Request.num_cached_tokens",
        "vllm.v1.request:Request.num_external_computed_tokens",
        "vllm.v1.request:Request.prefill_stats",
        "vllm.v1.request:Request.take_prefill_stats",
        "vllm.v1.metrics.stats:PrefillStats",
    ),
    remedy=(
        "Use vllm_compat.record_cached_tokens(), cached_tokens() and take_cached_token_fields()."
    ),
    detect=detect,
    shapes=(
        Shape("one_counter", "<0.16", "bridged", "`num_cached_tokens`"),
        Shape("two_counters", ">=0.16,<0.20", "bridged", "and `num_external_computed_tokens`"),
        Shape("stats", ">=0.20", "bridged", "`PrefillStats`"),
    ),
    compared=(Compared(Feature.DEFAULTS), Compared(Feature.EXTERNAL_HITS)),
    records=(
        Record(
            "vllm.v1.metrics.stats:PrefillStats",
            read=("num_prompt_tokens", "num_cached_tokens", "num_external_cached_tokens"),
            # vLLM's own `set` and `finalize` derive these, and the output carries them.
            passed_on=(
                *("num_local_cached_tokens", "num_computed_tokens"),
                "num_cache_creation_tokens",
            ),
        ),
    ),
)
