"""Whether a module that nothing imports has any other way to run.

A library's users may import any of its modules. A platform's package has no such users: vLLM enters
it by entry points and by addresses.
"""

from collections.abc import Iterator

from ...index.model.entries import FunctionEntry
from ...index.model.signatures import signature
from ..model.knowledge.vllm import PLUG_IN_BASES
from ..model.memo import once
from ..model.uses import ScannedModule
from ..types.backend import Backend
from ..types.hierarchy import Hierarchy

_MODULE_FINDERS = ("iter_modules", "walk_packages")


class Leftovers:
    def __init__(self, backend: Backend, hierarchy: Hierarchy) -> None:
        self._backend, self._hierarchy = backend, hierarchy
        self._platforms = backend.tables.gathered("platforms", self._platforms_in)

    @once
    def includes(self, name: str) -> bool:
        """Of a module that the backend names nowhere."""
        module = self._backend.modules[name]
        if _package_of(name) not in self._platforms():
            return False
        if any(map(self._backend.is_mentioned, _MODULE_FINDERS)):
            return False
        return not _may_be_an_entry_point(module) and PLUG_IN_BASES.isdisjoint(self._bases(module))

    def _platforms_in(self, module: ScannedModule) -> Iterator[tuple[str, str]]:
        if "Platform" in self._bases(module):
            yield _package_of(module.name), module.name

    def _bases(self, module: ScannedModule) -> set[str]:
        classes = (each.symbol for each in module.classes.values())
        return {base.name for cls in classes for base in self._hierarchy.possible_vllm_bases(cls)}


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _may_be_an_entry_point(module: ScannedModule) -> bool:
    """A script, or a public function that can be called with no arguments."""
    if module.name.endswith(".__main__"):
        return True
    entries = (module.table.get(name) for name in module.functions if not name.startswith("_"))
    return any(
        isinstance(each, FunctionEntry) and not signature(each.params or ()).required
        for each in entries
    )
