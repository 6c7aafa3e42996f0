"""One signature for `Platform.get_attn_backend_cls`."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.signatures import Parameters
from ..common.declaration import no_known_shape
from .specs import ATTENTION_SELECTOR


@dataclass(frozen=True, kw_only=True)
class AttentionRequest:
    """What a layer needs of an attention backend. Fields that a release doesn't give are None.

    A method under `attention_selector` gets one. Use its `features` to refuse all that you don't
    know, so that a newer vLLM's flag isn't silently ignored.

        def check_attention(request):
            if unknown := request.features - {"use_mla", "use_kv_connector"}:
                raise ValueError(f"my_backend has no attention with {', '.join(sorted(unknown))}.")
    """

    selected_backend: Any
    """The backend that the user asked for, as a member of vLLM's enum, or None."""
    head_size: int
    """The elements of one head."""
    dtype: Any
    """The `torch.dtype` that the layer computes in."""
    kv_cache_dtype: str | None
    """The cache's type, by vLLM's name, such as "auto" or "fp8"."""
    block_size: int | None
    """The tokens in a block of the cache, if vLLM gives it."""
    num_heads: int | None
    """The layer's query heads. From 0.17."""
    attn_type: str | None
    """Such as "decoder" or "encoder_only"."""
    features: frozenset[str]
    """The flags that are on, by vLLM's names: `use_mla`, `has_sink`, `use_sparse` and others."""


@functools.cache
def positional_names() -> tuple[str, ...]:
    platform = resolve("vllm.platforms.interface:Platform")
    ATTENTION_SELECTOR.found()
    return Parameters.of(platform.get_attn_backend_cls).positional


def _refuse_unknown_arguments(values: dict[str, Any]) -> None:
    """A flag reaches the platform as a feature. Any other value has no place in the request."""
    for name, value in values.items():
        if name not in AttentionRequest.__annotations__ and not isinstance(value, bool | None):
            raise no_known_shape(f"Platform.get_attn_backend_cls, which is given {name},")


def attention_selector(select: Callable[[Any, AttentionRequest], str]) -> Callable[..., str]:
    """Let `get_attn_backend_cls(cls, request)` serve every release. Goes below `@classmethod`.

    Use it in your platform, in place of vLLM's signature of that method. Its loose arguments became
    `attn_selector_config` in 0.13, and `num_heads` joined that in 0.17. Your method gets one
    `AttentionRequest`.

        from vllm.platforms.interface import Platform

        class MyPlatform(Platform):
            @classmethod
            @attention_selector
            def get_attn_backend_cls(cls, request):
                if "use_mla" in request.features:
                    return "my_backend.attention.MyMLABackend"
                return "my_backend.attention.MyBackend"
    """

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
