"""The methods of vLLM's that the backend overrides or patches, without calling them."""

from collections.abc import Iterator

from ...index.model.symbols import Symbol
from ...index.query.reader import remembered
from ..model.uses import ScannedModule
from ..types.values import Ref
from .inherited import calls_its_base
from .overrides import overridden, overrides_in
from .project import Project, gathered


@remembered(in_a_cycle=None)
def replaced_methods(project: Project) -> set[Symbol]:
    replacing = _replacing(project).items()
    found = (overridden(project, cls, name) for cls, names in replacing for name in names)
    return set(filter(None, found))


def is_patched_over(project: Project, method: Symbol) -> bool:
    """A patch that has read the original first is likely to call it."""
    for store in project.backend.stores(method.last_name):
        owner = None if store.is_update else project.types.value(store.owner)
        if isinstance(owner, Ref) and project.types.member_of(owner, store.name) == method:
            return True
    return False


@gathered
def _replacing(project: Project, module: ScannedModule) -> Iterator[tuple[Symbol, str]]:
    """Each class, with each of its overrides that doesn't call its base."""
    for each in overrides_in(project, module):
        if not calls_its_base(project, each.method):
            yield each.cls, each.method.last_name
