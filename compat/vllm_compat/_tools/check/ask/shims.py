"""What this library's shims take, and where they work."""

import functools
import importlib

from ...._core.signatures import Parameters
from ...._shims.common.declaration import Shape, Shim
from ...._shims.registry import SHIMS
from ..model.knowledge.calls import LIBRARY
from ..model.knowledge.vllm import ONLY_V1
from .project import Project

SHIM_BY_EXPORT = {name: shim for shim in SHIMS.values() for name in shim.exports}


def unavailable_shape(project: Project, shim: Shim) -> Shape | None:
    """On the release being asked about."""
    for shape in shim.shapes:
        if shape.state == "unavailable" and project.versions.matches(shape.releases):
            return shape
    return None


def is_usable(project: Project, shim: Shim) -> bool:
    """No shim is tested on a release that still has the V0 engine."""
    return project.versions.matches(ONLY_V1) and unavailable_shape(project, shim) is None


@functools.cache
def own_parameters(function: str) -> frozenset[str]:
    return Parameters.of(getattr(importlib.import_module(LIBRARY), function)).names
