"""The way to whatever downloads, which a plain install can't import."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...._core.errors import UsageError
from ...base.origin import install_command

if TYPE_CHECKING:
    from .download.wheels import PackageIndex


def open_package_index(url: str | None = None) -> PackageIndex:
    try:
        from .download.wheels import PackageIndex
    except ModuleNotFoundError:
        command = install_command(extra="download")
        raise UsageError(
            f"Downloading vLLM needs vllm-compat[download]. Install it with: {command}"
        ) from None
    return PackageIndex(url)
