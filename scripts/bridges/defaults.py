"""The value that releases act on before a field arrives, model-labelled from vLLM's source.

A declared default is no such value: it may have changed behaviour, or vLLM may compute the field.
So tests/vllm/test_defaults.py holds each row against what a real older release does.
"""

from dataclasses import dataclass

from .subjects import Subject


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


DEFAULTS = (
    Default("0.11.1", ("KVConnectorBase_V1",), "_kv_cache_config", "None"),
    Default("0.12.0", ("ParallelConfig",), "prefill_context_parallel_size", "1"),
    Default("0.14.0", ("*Manager",), "supports_tower_connector_lora", "False"),
    Default("0.14.0", ("*Spec",), "real_page_size_bytes", "page_size_bytes", is_attribute=True),
    Default("0.20.0", ("CacheConfig",), "hash_block_size", "None"),
    Default("0.29.0", ("*Spec", "*Specs"), "prefix_cacheable", "True"),
)
NAMES = frozenset(each.name for each in DEFAULTS)


def default_of(subject: Subject, release: str, name: str) -> Default | None:
    """For a class, or for its constructor."""
    for each in DEFAULTS:
        patterns = each.of if subject.is_class else [f"{cls}.__init__" for cls in each.of]
        if (each.release, each.name) == (release, name) and subject.is_named(patterns):
            return each
    return None
