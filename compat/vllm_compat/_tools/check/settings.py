"""`[tool.vllm-compat]`, with the range of vLLM that the project declares."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._core.errors import UsageError
from .declared import Declared, declared_range, read_toml

FORMAT = 1
_KINDS = {
    "version": (int, "a number"),
    "vllm": (str, "a string"),
    "baseline": (str, "a string"),
    "exclude": (list, "a list of strings"),
    "ignore": (list, "a list of strings"),
    "ranges": (dict, "a table of strings"),
    "verify": (dict, "a table"),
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
    for key, value in own.items():
        if key not in _KINDS:
            raise UsageError(f"{where} has the key {key!r}, which is none of {', '.join(_KINDS)}.")
        kind, in_words = _KINDS[key]
        items = list(value.values()) if isinstance(value, dict) else value
        is_mixed = isinstance(items, list) and not all(isinstance(each, str) for each in items)
        if not isinstance(value, kind) or (is_mixed and key != "verify"):
            raise UsageError(f"In {where}, {key} must be {in_words}.")
    for code in own.get("ignore", []):
        from .findings import CODES  # which loads the rules, and other commands read settings too

        if code not in CODES:
            raise UsageError(f"{where} ignores {code!r}, which is none of {', '.join(CODES)}.")
