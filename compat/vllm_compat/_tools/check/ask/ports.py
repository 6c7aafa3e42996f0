"""Whether code that tries an old name also tries the new one."""

from collections.abc import Iterator

from ...index.model.symbols import Symbol
from ..model.terms import Term
from ..model.uses import Place, ScannedModule, Site
from .attempts import imports_of_vllm, probes_in
from .new_places import NewPlace
from .project import Project


def tries_the_new_place(
    project: Project, module: ScannedModule, place: Place, new: NewPlace, owner: Term | None = None
) -> bool:
    """`owner` is the object on which it tries the old name."""
    is_renamed = new.name != new.old.last_name
    if is_renamed and project.backend.definers(new.name):
        return True
    sites = [*_imports(project, module, new), *_other_reads(project, module, new.name, owner)]
    if is_renamed:
        sites += _namings(project, module, new.name)
    if sites and not new.is_the_same:
        return True  # a successor needs other code, which may stand anywhere
    return any(_goes_with(project, place.site.unit, each, new) for each in sites)


def _goes_with(project: Project, trying: Symbol, site: Site, new: NewPlace) -> bool:
    """Otherwise the code at the site was ported, and the code that tries was overlooked."""
    backend = project.backend
    if site.unit == trying:
        return True
    if site.unit.name and any(e.unit == trying for e in backend.mentions(site.unit.last_name)):
        return True
    if new.having.is_within(project.reach.of(site).possible):
        return False
    # It is kept from some old release, perhaps by a flag or a result of the code that tries.
    module = backend.modules[trying.module]
    if not trying.name or trying.name in module.classes or trying.last_name == "__init__":
        return True
    return trying.name in module.results and backend.is_mentioned(trying.last_name)


def _imports(project: Project, module: ScannedModule, new: NewPlace) -> Iterator[Site]:
    for address, place in imports_of_vllm(project, module):
        found = project.api.names.find(address)
        if found and not found.name and found != new.definition:
            found = project.api.names.find(found.child(new.name))
        if found and (found == new.definition or found.last_name == new.name):
            yield place.site


def _other_reads(
    project: Project, module: ScannedModule, name: str, owner: Term | None
) -> Iterator[Site]:
    for attribute, places in project.backend.attributes_in(module.name, name):
        if attribute.owner is not owner:
            yield from (each.site for each in places)
    for probe in probes_in(project, module):
        if probe.name == name and probe.owner is not owner:
            yield probe.place.site


def _namings(project: Project, module: ScannedModule, name: str) -> Iterator[Site]:
    yield from project.backend.mentions(name)
    yield from (each.place.site for each in project.backend.stores(name))
    for _, calls in module.calls:
        yield from (each.place.site for each in calls if name in each.keywords)
