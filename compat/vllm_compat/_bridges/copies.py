"""Let a backend's copy of a module give way to vLLM's own, on a release that has that."""

import importlib
import importlib.abc
import importlib.machinery
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from .._core.errors import UsageError
from .._core.probes import has_attribute, module_exists
from .stamps import STAMP, as_checked_in, is_as_written

_EDITS_MAY_GIVE_WAY = "# vllm-compat: edited only for releases that lack the original"


def prefer_vllm(package: str, *addresses: str) -> None:
    """Below `package`, importing the copy of one of these modules gives the original if it can.

    Use it where you keep copies of modules that vLLM has deleted, so that a release which still has
    them runs its own. `vllm-compat vendor` writes this call into the package's `__init__.py`. A
    copy of its making that has been edited since gives way with a `RuntimeWarning`.

    The copy of `vllm.a.b` is `package.a.b`. For `vllm.a.b:name`, the original must have the name.

        # In my_backend/_vllm/__init__.py, whose folder holds v1/sample/metadata.py.
        prefer_vllm(__name__, "vllm.v1.sample.metadata")
    """
    wanted: dict[str, list[str]] = {}
    for address in addresses:
        if not address.startswith("vllm."):
            raise UsageError(f"{address!r} is not in vLLM.")
        wanted.setdefault(address.partition(":")[0].removeprefix("vllm"), []).append(address)
    others = [each for each in sys.meta_path if getattr(each, "copies_in", None) != package]
    sys.meta_path[:] = [_Finder(package, wanted), *others]


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """It knows a module by the part of its name below the package, such as `.a.b`."""

    def __init__(self, package: str, wanted: dict[str, list[str]]) -> None:
        self.copies_in, self._wanted = package, wanted
        self._looked_at: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if self.copies_in not in sys.modules or not name.startswith(f"{self.copies_in}."):
            return None
        below = name.removeprefix(self.copies_in)
        if self._gives_way(below):
            return importlib.machinery.ModuleSpec(name, self)
        return self._copy(below)

    def exec_module(self, placeholder: ModuleType) -> None:
        """An import gives whatever is in `sys.modules` afterwards."""
        below = placeholder.__name__.removeprefix(self.copies_in)
        sys.modules[placeholder.__name__] = importlib.import_module(f"vllm{below}")
        # The original imports vLLM's other modules, so their copies are passed over as well.
        for each in self._wanted:
            if each not in self._looked_at and self._is_told_without_an_import(each):
                self._warn_of_edits(each)

    def _gives_way(self, below: str) -> bool:
        return below in self._wanted and all(map(_is_in_vllm, self._wanted[below]))

    def _is_told_without_an_import(self, below: str) -> bool:
        return f"vllm{below}" in sys.modules or not any(":" in e for e in self._wanted[below])

    def _copy(self, below: str) -> importlib.machinery.ModuleSpec | None:
        # Its package may have given way, and then the import's own path is that of vLLM's.
        roots = sys.modules[self.copies_in].__path__
        folders = [os.path.join(root, *below.split(".")[1:-1]) for root in roots]
        return importlib.machinery.PathFinder.find_spec(self.copies_in + below, folders)

    def _warn_of_edits(self, below: str) -> None:
        self._looked_at.add(below)
        copy = self._copy(below)
        source = _source(copy)
        if copy is None or is_as_written(source) or _EDITS_MAY_GIVE_WAY.encode() in source:
            return
        listing = _source(sys.modules[self.copies_in].__spec__)
        is_vendored = STAMP.search(source) or STAMP.search(listing)
        if source and is_vendored and self._gives_way(below):
            warnings.warn(
                f"{copy.origin} has been edited, but the edits don't run: this vLLM has "
                f"vllm{below}, and that is imported instead. To run the copy on every release, "
                f"take the module out of prefer_vllm(...) in {self.copies_in}. If vLLM's own will "
                f"do, add this line to the copy: {_EDITS_MAY_GIVE_WAY}",
                RuntimeWarning,
                stacklevel=1,
            )


def _source(spec: importlib.machinery.ModuleSpec | None) -> bytes:
    """Empty for a module that was installed without its source."""
    if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
        return b""
    return as_checked_in(Path(spec.loader.path).read_bytes())


def _is_in_vllm(address: str) -> bool:
    return has_attribute(address) if ":" in address else module_exists(address)
