"""Give a sliding window's layer the block size that the engine was configured with."""

import dataclasses
from typing import Any


def with_whole_window_blocks(specs: dict[str, Any], block_size: int) -> dict[str, Any]:
    """From 0.25 to 0.29 such a layer takes its kernel's smallest block: by default, one token.

    Only the hybrid KV cache scales that up again. Without it, or with a window in every layer,
    the engine fails to start, or has other blocks than the config in a worker's process says.
    """
    return {
        name: dataclasses.replace(spec, block_size=block_size) if _is_shrunk(spec) else spec
        for name, spec in specs.items()
    }


def _is_shrunk(spec: Any) -> bool:
    has_window = getattr(spec, "sliding_window", None) is not None
    # A padded page was chosen to fit that one token.
    return has_window and spec.block_size == 1 and getattr(spec, "page_size_padded", None) is None
