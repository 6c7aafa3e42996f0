"""Which of a module's names other modules get from it."""

from ..ask.project import Project
from ..model.uses import ScannedModule
from ..types.values import Ref


def is_exported(project: Project, module: ScannedModule, name: str) -> bool:
    """By an import, a star import, an attribute of the module, or a string."""
    backend = project.backend
    if backend.is_mentioned(f"{module.name}.{name}") or backend.imports_all_of(module.name):
        return True
    for other in (backend.modules[each] for each in backend.mentioning(module.name)):
        if other.name != module.name and name in other.mentions:
            is_its_own = any(each.address.name == name for each in other.imports)
            if not is_its_own or _reads(project, other, module.name, name):
                return True
    return False


def _reads(project: Project, reader: ScannedModule, module: str, name: str) -> bool:
    owners = [each.owner for each, _ in project.backend.attributes_in(reader.name, name)]
    owners += [each.owner for each in reader.stores.get(name, ())]
    owners += [
        argument.value
        for calls in reader.known_calls.values()
        for call in calls
        for argument in call.positional[:1]
    ]
    values = (value for owner in owners for value in project.types.possible(owner))
    return any(isinstance(each, Ref) and each.symbol == (module, "") for each in values)
