"""Whether a module that nothing imports has any other way to run.

A library's users may import any of its modules. A platform's package has no such users: vLLM enters
it by entry points and by addresses.
"""

from collections.abc import Iterator

from ...index.model.entries import FunctionEntry
from ...index.model.signatures import signature
from ..model.knowledge.vllm import PLUG_IN_BASES
from ..model.memo import once
from ..model.uses import ScannedModule, Site
from ..types.backend import Backend
from ..types.hierarchy import Hierarchy

_MODULE_FINDERS = ("iter_modules", "walk_packages")
_IMPORTERS = ("import_module", "__import__", "resolve_obj_by_qualname")


class Leftovers:
    def __init__(self, backend: Backend, hierarchy: Hierarchy) -> None:
        self._backend, self._hierarchy = backend, hierarchy
        self._platforms = backend.tables.gathered("platforms", self._platforms_in)

    @once
    def includes(self, name: str) -> bool:
        """Of a module that the backend names nowhere."""
        module = self._backend.modules[name]
        if not self.is_beside_a_platform(name):
            return False
        if any(map(self._backend.is_mentioned, _MODULE_FINDERS)):
            return False
        return not _may_be_an_entry_point(module) and PLUG_IN_BASES.isdisjoint(self._bases(module))

    def is_beside_a_platform(self, name: str) -> bool:
        return _package_of(name) in self._platforms()

    def sites_naming(self, name: str) -> Iterator[Site]:
        """Where the end of a module's name stands, to be joined with a package into an address."""
        backend, parts = self._backend, name.split(".")
        for tail in (".".join(parts[start:]) for start in range(1, len(parts))):
            for user in backend.mentioning(tail):
                if user != name and self._makes_an_address(backend.modules[user], name):
                    yield from backend.modules[user].mentions[tail]

    def _makes_an_address(self, user: ScannedModule, name: str) -> bool:
        """A variable may be named like the module, so it takes one of its classes too."""
        if any(each in user.mentions for each in _IMPORTERS):
            return True
        classes = self._backend.modules[name].classes
        return any(cls in user.mentions and cls not in user.names for cls in classes)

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
