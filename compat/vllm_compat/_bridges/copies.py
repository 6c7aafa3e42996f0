"""Let a backend's copy of a module give way to vLLM's own, on a release that has that."""

import importlib
import importlib.abc
import importlib.machinery
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from .._core.errors import UsageError
from .._core.probes import has_attribute, module_exists


def prefer_vllm(package: str, *addresses: str) -> None:
    """Below `package`, importing the copy of one of these modules gives the original if it can.

    The copy of `vllm.a.b` is `package.a.b`. For `vllm.a.b:name`, the original must have the name.
    `vllm-compat vendor` writes this call into the package's `__init__.py`.
    """
    wanted: dict[str, list[str]] = {}
    for address in addresses:
        if not address.startswith("vllm."):
            raise UsageError(f"{address!r} is not in vLLM.")
        wanted.setdefault(address.partition(":")[0].removeprefix("vllm"), []).append(address)
    others = [each for each in sys.meta_path if getattr(each, "copies_in", None) != package]
    sys.meta_path[:] = [_Finder(package, wanted), *others]


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self, package: str, wanted: dict[str, list[str]]) -> None:
        self.copies_in, self._wanted = package, wanted

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package = sys.modules.get(self.copies_in)
        if package is None or not name.startswith(f"{self.copies_in}."):
            return None
        below = name.removeprefix(self.copies_in)
        if below in self._wanted and all(map(_is_in_vllm, self._wanted[below])):
            return importlib.machinery.ModuleSpec(name, _Original(f"vllm{below}"))
        # Its package may have given way, and then `path` is that of vLLM's.
        folders = [os.path.join(root, *below.split(".")[1:-1]) for root in package.__path__]
        return importlib.machinery.PathFinder.find_spec(name, folders)


class _Original(importlib.abc.Loader):
    def __init__(self, module: str) -> None:
        self._module = module

    def exec_module(self, placeholder: ModuleType) -> None:
        """An import gives whatever is in `sys.modules` afterwards."""
        sys.modules[placeholder.__name__] = importlib.import_module(self._module)


def _is_in_vllm(address: str) -> bool:
    return has_attribute(address) if ":" in address else module_exists(address)
