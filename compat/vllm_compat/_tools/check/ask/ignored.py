"""The parameters that make no difference to one of vLLM's functions."""

from ...index.model.symbols import Symbol
from .project import Project


def ignored_by(project: Project, function: Symbol) -> set[str] | None:
    """On the release being asked about. None if the index doesn't know its body.

    Where a method only holds a place, those of vLLM's that fill it decide.
    """
    unread = project.api.conduct.ignored_params(function)
    if unread is None:
        return None
    return ignored_by_all(project, function) if _is_a_placeholder(project, function) else {*unread}


def ignored_by_all(project: Project, function: Symbol) -> set[str]:
    """By it and by each of vLLM's overrides of it, any of which a call may reach."""
    conduct = project.api.conduct
    bodies = [function, *_overrides_of(project, function)]
    real = [each for each in bodies if not _is_a_placeholder(project, each)]
    ignored = [set(conduct.ignored_params(each) or ()) for each in real]
    return set.intersection(*ignored) if ignored else set()


def _is_a_placeholder(project: Project, method: Symbol) -> bool:
    """It is abstract, or uses neither a parameter nor anything else."""
    api = project.api
    if api.facts.is_stub(method) or "abstractmethod" in api.facts.decorators(method):
        return True
    taken = project.callees.signature_of(method, is_bound="." in method.name)
    reads_none = taken is None or {*taken.names} <= {*(api.conduct.ignored_params(method) or ())}
    return reads_none and not api.bodies.mentions(method)


def _overrides_of(project: Project, method: Symbol) -> list[Symbol]:
    """Those in vLLM's own classes."""
    if "." not in method.name or method.last_name == "__init__":
        return []
    heirs, pending = set[Symbol](), [method.name.split(".")[-2]]
    while pending:
        found = set(project.api.usage.heirs(pending.pop())) - heirs
        heirs |= found
        pending += [each.last_name for each in found]
    members = (each.child(method.last_name) for each in sorted(heirs))
    return list(filter(project.api.facts.has, members))
