"""Problems that raise nothing, and what keeps one of them from surely changing a result."""

from ...index.derive.successors import Successor
from ...index.model.releases import Releases
from ...index.model.symbols import Symbol, is_vllm
from ..model.doubts import Doubt
from ..model.knowledge.vllm import ONLY_V1
from ..model.memo import once
from ..model.terms import probes_for
from ..model.uses import Store
from ..types.values import Instance, Owner
from .changes import Changes
from .problems import Problem
from .project import Project
from .reads import reads_of


class SilentProblem(Problem):
    """It changes a result and raises nothing, so no handler is a fallback for it."""

    def unless(self, doubt: Doubt | None) -> Problem:
        return self.doubted(doubt) if doubt else self


def went_with_v0(project: Project, having: Releases) -> bool:
    """Whether no release since then has it, so that all of those act alike."""
    return not having & project.reader.where(lambda: project.versions.matches(ONLY_V1))


def successor_of(project: Project, old: Symbol) -> Successor | None:
    return _changes(project).successor(old, project.reader.position())


def new_names(project: Project, old: Symbol) -> set[str]:
    """The other names under which this release is known to have a definition, or its like."""
    names = set()
    if successor := successor_of(project, old):
        names.add(Symbol.parse(successor.address).last_name)
    if owner := old.name.rpartition(".")[0]:
        classes = project.api.names.mro(Symbol(old.module, owner))
        names.add(project.bridges.live_name(classes, old.last_name))
    return names - {old.last_name}


def doubt_about_a_write(project: Project, store: Store, owner: Owner) -> Doubt | None:
    """Why an assignment that vLLM takes no notice of may yet do no harm."""
    names = [store.name, *sorted(new_names(project, owner.symbol.child(store.name)))]
    others = (each for name in names for each in project.backend.stores(name))
    if any(_is_live(project, each, store) for each in others):
        return Doubt.PORTED
    if store.is_update or is_read(project, owner, store.name) or _restores(project, store):
        return Doubt.OWN_USE
    return None


def is_a_lost_setting(project: Project, owner: Owner, name: str) -> bool:
    """Whether the backend still sets a field that vLLM has renamed, or that a record has lost.

    Then neither that write nor a read excuses the other, as they do for the backend's own state.
    """
    cls = owner.symbol
    if not isinstance(owner, Instance) or not is_vllm(cls.module):
        return False
    having = project.hierarchy.releases_with(cls, name)
    if not project.has_gone(having):
        return False
    if not project.api.classes.record_kind(cls) and not new_names(project, cls.child(name)):
        return False
    stores = [e for e in project.backend.stores(name) if project.types.value(e.owner) is owner]
    return bool(stores) and not any(_fills_in(project, each, having) for each in stores)


def _fills_in(project: Project, store: Store, having: Releases) -> bool:
    """It is there on purpose, for the releases that lack the field."""
    site = store.place.site
    return probes_for(site.guard, store.name) or not project.reach.of(site).possible & having


@once
def is_read(project: Project, owner: Owner, name: str) -> bool:
    """Whether the backend reads or imports this attribute."""
    if any(owner in each.possible for each in reads_of(project, name)):
        return True
    return project.backend.imports(owner.symbol.child(name))


def _is_live(project: Project, other: Store, dead: Store) -> bool:
    owner = project.types.value(other.owner)
    if not isinstance(owner, Owner) or not is_vllm(owner.symbol.module):
        return False
    # Under the same name, it has to be the same value on another object.
    is_elsewhere = other.value is dead.value and owner != project.types.value(dead.owner)
    if other.name == dead.name and not is_elsewhere:
        return False
    return project.api.names.find(owner.symbol.child(other.name)) is not None


def _restores(project: Project, store: Store) -> bool:
    """It puts vLLM's own object back at its old address, for code that still looks there."""
    value = project.types.value(store.value)
    if not isinstance(value, Owner):
        return False
    return is_vllm(value.symbol.module) and value.symbol.last_name == store.name


@once
def _changes(project: Project) -> Changes:
    return Changes(project.history)
