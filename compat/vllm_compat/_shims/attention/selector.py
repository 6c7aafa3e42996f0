"""One signature for `Platform.get_attn_backend_cls`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..._core.probes import import_first
from ..._core.signatures import Parameters
from ..common.declaration import no_known_shape
from .specs import ATTENTION_SELECTOR


@dataclass(frozen=True, kw_only=True)
class AttentionRequest:
    """What a layer needs of an attention backend. Fields that a release doesn't give are None."""

    selected_backend: Any
    head_size: int
    dtype: Any
    kv_cache_dtype: str | None
    block_size: int | None
    num_heads: int | None
    attn_type: str | None
    features: frozenset[str]
    """The flags that are on, by vLLM's names: `use_mla`, `has_sink`, `use_sparse` and others."""


@functools.cache
def positional_names() -> tuple[str, ...]:
    platform = import_first("vllm.platforms.interface:Platform")
    ATTENTION_SELECTOR.found()
    return Parameters.of(platform.get_attn_backend_cls).positional


def _refuse_unknown_arguments(values: dict[str, Any]) -> None:
    """A flag reaches the platform as a feature. Any other value has no place in the request."""
    for name, value in values.items():
        if name not in AttentionRequest.__annotations__ and not isinstance(value, bool | None):
            raise no_known_shape(f"Platform.get_attn_backend_cls, which is given {name},")


def attention_selector(select: Callable[[Any, AttentionRequest], str]) -> Callable[..., str]:
    """Let `get_attn_backend_cls(cls, request)` serve every release. Goes below `@classmethod`."""

    @functools.wraps(select)
    def get_attn_backend_cls(cls: Any, /, *args: Any, **kwargs: Any) -> str:
        if len(args) == 1 and isinstance(args[0], AttentionRequest):  # a subclass's super() call
            return select(cls, args[0])
        values = {**dict(zip(positional_names(), args, strict=False)), **kwargs}
        config = values.pop("attn_selector_config", None)
        _refuse_unknown_arguments(values)
        if config is not None:
            ATTENTION_SELECTOR.check(config)
            values.update(config._asdict())
        values.pop("use_v1", None)  # always on in the releases that pass it
        request = AttentionRequest(
            selected_backend=values["selected_backend"],
            head_size=values["head_size"],
            dtype=values["dtype"],
            kv_cache_dtype=values["kv_cache_dtype"],
            block_size=values.get("block_size"),
            num_heads=values.get("num_heads"),
            attn_type=values.get("attn_type"),
            features=frozenset(name for name, value in values.items() if value is True),
        )
        return select(cls, request)

    return get_attn_backend_cls
