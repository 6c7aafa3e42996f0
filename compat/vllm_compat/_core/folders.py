"""Where the library keeps what it has fetched or worked out."""

from pathlib import Path

import platformdirs


def user_cache() -> Path:
    return platformdirs.user_cache_path("vllm-compat")
