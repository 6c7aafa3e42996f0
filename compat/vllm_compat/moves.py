"""vLLM names that have moved, at one address. Each is vLLM's own object, imported on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._moved.typed import *  # noqa: F403
else:
    from ._bridges.resolving import resolve_row
    from ._moved.rows import ROWS

    def __getattr__(name: str) -> object:
        if name not in ROWS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return resolve_row(ROWS[name])  # not kept, so that a later patch of vLLM's shows

    def __dir__() -> list[str]:
        return list(ROWS)
