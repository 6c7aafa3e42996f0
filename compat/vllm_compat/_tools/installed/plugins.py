"""The entry points that vLLM would load, and where their code is."""

import importlib.util
import os
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

PLATFORMS, GENERAL = "vllm.platform_plugins", "vllm.general_plugins"


@dataclass(frozen=True, order=True)
class Plugin:
    group: str
    name: str
    target: str

    @property
    def package(self) -> str:
        return self.target.partition(":")[0].partition(".")[0].strip()

    @property
    def is_filtered_out(self) -> bool:
        setting = os.environ.get("VLLM_PLUGINS")
        if setting is None or not self.group.endswith("_plugins"):
            return False
        return self.name not in setting.split(",")

    def location(self) -> Path | None:
        """The folder or the file of its package. None for vLLM's own, and for a missing one."""
        if self.package == "vllm" or not self.package.isidentifier():
            return None
        spec = importlib.util.find_spec(self.package)
        if spec is None:
            return None
        place = next(iter(spec.submodule_search_locations or ()), spec.origin)
        return Path(place) if place else None


def installed_plugins() -> list[Plugin]:
    return sorted(
        {
            Plugin(point.group, point.name, point.value)
            for distribution in metadata.distributions()
            for point in distribution.entry_points
            if point.group.startswith("vllm.")
        }
    )


def python_path() -> str:
    """With this as PYTHONPATH, a child finds the packages that this process does."""
    return os.pathsep.join(map(os.path.abspath, sys.path))
