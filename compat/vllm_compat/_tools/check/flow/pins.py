"""Refusals that pin the whole backend to some releases. An upgrade changes those, so they guard
nothing. One that stands in an optional part, or that asks for a newer release, is a guard."""

from ...index.model.entries import FunctionEntry
from ...index.model.releases import NO_RELEASES, Releases
from ...index.model.signatures import signature
from ...index.model.symbols import Symbol
from ..model.doubts import Reached
from ..model.guards import Required
from ..model.memo import once
from ..model.terms import Choice, Const, Term
from ..model.uses import Site
from ..types.backend import Backend
from ..types.hierarchy import Hierarchy
from .conditions import Conditions
from .naming import is_named_after_a_release, is_private

_LONGEST_CHAIN = 4  # of calls and imports, from where vLLM enters to the refusal
_STARTING = {"register", "plugin", "plugins", "patches", "main", "init", "initialize", "activate"}
_RUN_AT_EVERY_START = {
    "Platform": ("__init__", "pre_register_and_update", "check_and_update_config"),
    "WorkerBase": ("__init__", "init_device"),
}


class Pins:
    def __init__(
        self,
        backend: Backend,
        conditions: Conditions,
        hierarchy: Hierarchy,
        asked: Releases,
        tests: frozenset[str],
    ) -> None:
        """`asked` are the releases that the user or the project has named."""
        self._backend, self._conditions, self._hierarchy = backend, conditions, hierarchy
        self._asked, self._tests = asked, tests

    def under(self, required: Required) -> Reached:
        """The releases on which the code after a refusal runs, or will once it is upgraded."""
        reached = self._conditions.under(required)
        lifted = self._asked.without(reached.certain)
        if reached.certain:
            lifted = lifted.since(reached.certain.last)
        if not lifted or not self._is_on_the_way_in(required.unit, _LONGEST_CHAIN):
            lifted = NO_RELEASES
        return reached.either(Reached(lifted, lifted))

    @once
    def _is_on_the_way_in(self, unit: Symbol, steps: int) -> bool:
        """Whether it runs whenever vLLM starts with the backend."""
        if unit.module in self._tests or is_named_after_a_release(unit.module):
            return False
        if self._starts_a_plug_in(unit):
            return True
        if "." in unit.name:
            return False
        users = self._users(unit)
        if self._may_be_an_entry_point(unit) and not users:
            return True
        return steps > 0 and any(
            _is_unconditional(site) and self._is_on_the_way_in(site.unit, steps - 1)
            for site in users
        )

    def _users(self, unit: Symbol) -> list[Site]:
        """A package's own modules import it too, but only once it has run."""
        return [
            site
            for site in self._backend.mentions(unit.name or unit.module)
            if site.unit != unit and site.unit.module not in self._tests
            if unit.name or not f"{site.unit.module}.".startswith(f"{unit.module}.")
        ]

    def _starts_a_plug_in(self, unit: Symbol) -> bool:
        """A method that vLLM calls at every start, or the module of its class."""
        owner, _, method = unit.name.rpartition(".")
        return any(
            not unit.name or (name == owner and method in _RUN_AT_EVERY_START[base.name])
            for name, cls in self._backend.modules[unit.module].classes.items()
            for base in self._hierarchy.possible_vllm_bases(cls.symbol)
            if base.name in _RUN_AT_EVERY_START
        )

    def _may_be_an_entry_point(self, unit: Symbol) -> bool:
        """vLLM calls one without arguments, and gets back an address or nothing."""
        if not unit.name:
            return "." not in unit.module
        module = self._backend.modules[unit.module]
        entry = module.table.get(unit.name)
        if not isinstance(entry, FunctionEntry) or is_private(unit.name):
            return False
        if _STARTING.isdisjoint(unit.name.split("_")):
            return False  # it may be a library's optional feature
        result = module.results.get(unit.name, Const(None))
        return not signature(entry.params or ()).names and _is_a_literal(result)


def _is_unconditional(site: Site) -> bool:
    return not site.catches and all(isinstance(each, Required) for each in site.guard)


def _is_a_literal(result: Term) -> bool:
    if isinstance(result, Choice):
        return _is_a_literal(result.if_true) and _is_a_literal(result.if_false)
    return isinstance(result, Const)
