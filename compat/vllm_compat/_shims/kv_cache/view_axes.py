"""Which axis of a layer's KV tensor is which."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class KVCacheAxes:
    """Which axis of a layer's KV tensor is which.

    Declare it as `kv_cache_axes` in an attention backend of your own, so that `view_kv_cache` can
    show connectors its keys and values. `KVCacheView.axes` gives one for any backend that it knows.

        class MyBackend(CustomAttentionBackend):  # [2, blocks, tokens, heads, head size]
            kv_cache_axes = KVCacheAxes(kv=0, blocks=1, tokens=2, heads=3, head_size=4)
    """

    blocks: int
    """The axis of the kernel's blocks."""
    tokens: int
    """The axis of a block's tokens."""
    heads: int | None
    """None if the tensor has no such axis, as for MLA before 0.29."""
    head_size: int
    """The axis of a head's elements."""
    kv: int | None
    """It equals `head_size` if the value follows the key on that axis. It is None for MLA."""
