"""`[tool.vllm-compat]`, with the range of vLLM that the project declares."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._core.errors import UsageError
from .declared import Declared, declared_range, read_toml
from .keys import STRING, STRINGS, TABLE, TABLE_OF_STRINGS, Kind, check_keys

FORMAT = 1
_KINDS = {
    "version": Kind("a number", lambda value: isinstance(value, int)),
    "vllm": STRING,
    "baseline": STRING,
    "exclude": STRINGS,
    "ignore": STRINGS,
    "ranges": TABLE_OF_STRINGS,
    "verify": TABLE,
}


@dataclass(frozen=True)
class Settings:
    root: Path
    vllm: Declared | None = None
    exclude: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    ranges: dict[str, str] = field(default_factory=dict)
    """By a pattern of paths."""
    baseline: Path | None = None
    verify: dict[str, Any] = field(default_factory=dict)
    """As it is written. That command reads it."""


def read_settings(start: Path) -> Settings:
    """From the nearest pyproject.toml at or above a path."""
    start = Path(os.path.abspath(start))
    folders = []
    for folder in (start, *start.parents):
        if os.path.isfile(folder / "pyproject.toml"):
            return _read(folder / "pyproject.toml")
        folders.append(folder)
        if os.path.exists(folder / ".git"):
            break
    for folder in folders:
        if declared := declared_range(folder, start):
            return Settings(folder, declared)
    return Settings(folders[-1])


def _read(path: Path) -> Settings:
    try:
        own = dict(read_toml(path).get("tool", {}).get("vllm-compat", {}))
    except (ValueError, AttributeError, TypeError) as error:
        raise UsageError(f"Can't read {path}: {error}") from None
    _validate(own, f"[tool.vllm-compat] in {path}")
    root = path.parent
    return Settings(
        root,
        Declared((own["vllm"],), path) if "vllm" in own else declared_range(root, root),
        own.get("exclude", []),
        own.get("ignore", []),
        own.get("ranges", {}),
        root / own["baseline"] if "baseline" in own else None,
        own.get("verify", {}),
    )


def _validate(own: dict[str, Any], where: str) -> None:
    if own.get("version", FORMAT) != FORMAT:
        raise UsageError(f"{where} has version {own['version']}. Upgrade vllm-compat.")
    check_keys(own, _KINDS, where)
    for code in own.get("ignore", []):
        from .findings import CODES  # which loads the rules, and other commands read settings too

        if code not in CODES:
            raise UsageError(f"{where} ignores {code!r}, which is none of {', '.join(CODES)}.")
