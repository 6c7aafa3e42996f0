"""A KV connector in the settings. What it stores must reach no other scenario, and no other run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .settings import VerifySettings

SCRATCH = "{scratch}"
"""In an engine argument, it stands for a new, empty folder."""


def has_connector(settings: VerifySettings) -> bool:
    return bool(settings.engine_args.get("kv_transfer_config"))


def with_scratch(value: Any, folder: Path) -> Any:
    if isinstance(value, Mapping):
        return {key: with_scratch(each, folder) for key, each in value.items()}
    if isinstance(value, list):
        return [with_scratch(each, folder) for each in value]
    if isinstance(value, str) and SCRATCH in value:
        folder.mkdir(parents=True, exist_ok=True)
        return value.replace(SCRATCH, str(folder))
    return value


def needs_fresh_prompts(settings: VerifySettings) -> bool:
    """Whether a connector's store may hold the usual ones already."""
    return has_connector(settings) and SCRATCH not in str(
        settings.engine_args["kv_transfer_config"]
    )
