"""The value that releases act on before a field arrives, model-labelled from vLLM's source.

A declared default is no such value: it may have changed behaviour, or vLLM may compute the field.
So tests/vllm/test_defaults.py holds each row against what a real older release does.
It also lists the fields that were reviewed and have no row.
"""

from dataclasses import dataclass

from vllm_compat._tools.index.derive.drift.subjects import Subject


@dataclass(frozen=True)
class Default:
    release: str
    """The one in which the field arrives."""
    of: tuple[str, ...]
    """Patterns for the names of the classes. A subclass that redefines the field must match too."""
    name: str
    value: str
    """A Python literal, or with `is_attribute` the name of the attribute that held the value."""
    is_attribute: bool = False


_ATTENTION_SPECS = ("AttentionSpec", "FullAttentionSpec", "MLAAttentionSpec", "SlidingWindowSpec")
_CACHE_SPECS = ("KVCacheSpec", "SlidingWindowMLASpec", "UniformTypeKVCacheSpecs")

DEFAULTS = (
    Default("0.12.0", ("ParallelConfig",), "prefill_context_parallel_size", "1"),
    Default("0.14.0", ("ObservabilityConfig",), "enable_logging_iteration_details", "False"),
    # Only the model's manager: the worker's has a method of this name.
    Default("0.14.0", ("LoRAModelManager",), "supports_tower_connector_lora", "False"),
    # Until then, no attention layer's page is padded.
    Default(
        "0.14.0", _ATTENTION_SPECS, "real_page_size_bytes", "page_size_bytes", is_attribute=True
    ),
    Default("0.19.0", ("LoRAConfig",), "target_modules", "None"),
    # The user's choice, which is `prefix_match_unit` from 0.26.
    Default("0.20.0", ("CacheConfig",), "hash_block_size", "None"),
    # It is False only for the caches of models that earlier releases lack.
    Default("0.29.0", _CACHE_SPECS, "prefix_cacheable", "True"),
)
NAMES = frozenset(each.name for each in DEFAULTS)


def default_of(subject: Subject, release: str, name: str) -> Default | None:
    """For a class, or for its constructor."""
    for each in DEFAULTS:
        patterns = each.of if subject.is_class else [f"{cls}.__init__" for cls in each.of]
        if (each.release, each.name) == (release, name) and subject.is_named(patterns):
            return each
    return None
