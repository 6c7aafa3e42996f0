"""Every shim's spec, found in its subject's `specs.py`. Like the specs, it imports no vLLM."""

import importlib
from pathlib import Path

from .common.declaration import BaseClass, Shim


def _shims_of(subject: str) -> list[Shim]:
    specs = importlib.import_module(f"{__package__}.{subject}.specs")
    return [each for each in vars(specs).values() if isinstance(each, Shim)]


SUBJECTS: dict[str, list[Shim]] = {
    specs.parent.name: _shims_of(specs.parent.name)
    for specs in sorted(Path(__file__).parent.glob("*/specs.py"))
}
SHIMS: dict[str, Shim] = dict(
    sorted((shim.name, shim) for shims in SUBJECTS.values() for shim in shims)
)
BASE_CLASSES: dict[str, BaseClass] = {
    base.name: base for shim in SHIMS.values() for base in shim.bases
}
