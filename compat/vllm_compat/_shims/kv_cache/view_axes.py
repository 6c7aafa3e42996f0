"""Which axis of a layer's KV tensor is which."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class KVCacheAxes:
    blocks: int
    tokens: int
    heads: int | None
    """None if the tensor has no such axis, as for MLA before 0.29."""
    head_size: int
    kv: int | None
    """It equals `head_size` if the value follows the key on that axis. It is None for MLA."""
