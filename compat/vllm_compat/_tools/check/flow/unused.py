"""Whether a public function, class or method that the backend names nowhere may still run.

A library's users may call anything. A platform's package has no users but vLLM.
"""

from collections.abc import Iterator

from ...index.model.entries import FunctionEntry
from ...index.model.signatures import signature
from ...index.model.symbols import Symbol
from ..model.knowledge.python import FOREIGN_MEMBERS
from ..model.knowledge.vllm import PLUG_IN_BASES
from ..model.memo import once
from ..model.uses import ScannedModule
from ..types.backend import Backend
from ..types.hierarchy import Hierarchy
from ..types.types import Types
from .leftovers import Leftovers

_NAMED_BY_USERS = {"Platform", *PLUG_IN_BASES}


class Unused:
    def __init__(
        self, backend: Backend, types: Types, hierarchy: Hierarchy, leftovers: Leftovers
    ) -> None:
        self._backend, self._api = backend, types.api
        self._hierarchy, self._leftovers = hierarchy, leftovers
        self._injectors = backend.tables.gathered("injectors", _injections_in)

    @once
    def includes(self, unit: Symbol) -> bool:
        owner, _, name = unit.name.rpartition(".")
        if "." not in unit.module or not self._leftovers.is_beside_a_platform(unit.module):
            return False
        if name.startswith(("__", "test", "Test")) or self._backend.is_mentioned(name):
            return False
        if self._api.reader.where(lambda: self._api.usage.is_used(name)):
            return False
        if owner:
            return self._has_no_other_callers(Symbol(unit.module, owner), name)
        if any(each in self._injectors() for each in self._backend.mentioning(unit.module)):
            return False  # vLLM may get the whole module in place of one of its own
        entry = self._backend.modules[unit.module].table.get(unit.name)
        if isinstance(entry, FunctionEntry):
            return bool(signature(entry.params or ()).required)  # so it is no entry point
        return _NAMED_BY_USERS.isdisjoint(self._vllm_bases(unit)) and self._has_no_other_callers(
            unit, "__init_subclass__"
        )

    def _vllm_bases(self, cls: Symbol) -> set[str]:
        return {base.name for base in self._hierarchy.possible_vllm_bases(cls)}

    def _has_no_other_callers(self, cls: Symbol, name: str) -> bool:
        """A base may call the method, and users call a worker's by `collective_rpc`."""
        if "WorkerBase" in self._vllm_bases(cls):
            return False
        return not self._api.reader.where(lambda: self._a_base_may_have(cls, name))

    def _a_base_may_have(self, cls: Symbol, name: str) -> bool:
        facts = self._api.facts
        for base in self._api.names.mro(cls)[1:]:
            if facts.covers(base.module):
                may_have = facts.has(base.child(name))
            else:
                may_have = name in FOREIGN_MEMBERS.get(base.last_name, (name,))
            if may_have:
                return True
        return False


def _injections_in(module: ScannedModule) -> Iterator[tuple[str, str]]:
    yield from ((module.name, each) for each in sorted(module.injected))
