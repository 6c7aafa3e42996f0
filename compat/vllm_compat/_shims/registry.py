"""Every shim's spec, found by its folder. Like the specs, it imports no vLLM."""

import importlib
from pathlib import Path

from .declaration import BaseClass, Shim


def _discover() -> list[Shim]:
    folders = sorted(spec.parent.name for spec in Path(__file__).parent.glob("*/spec.py"))
    return [importlib.import_module(f"{__package__}.{folder}.spec").SHIM for folder in folders]


SHIMS: dict[str, Shim] = {shim.name: shim for shim in _discover()}
BASE_CLASSES: dict[str, BaseClass] = {
    base.name: base for shim in SHIMS.values() for base in shim.bases
}
