"""Each way in which a module reads an attribute by name."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model.knowledge.calls import Known
from ..model.memo import once
from ..model.terms import Super, Term, probes, text_of
from ..model.uses import AttributeUses, Place, ScannedModule
from ..types.values import Value
from .project import Project


class Read(NamedTuple):
    owner: Term
    possible: tuple[Value | None, ...]
    """What the owner is, on any release."""
    name: str
    places: Sequence[Place]
    fallbacks: tuple[str, ...] = ()
    """The other names given to `getattr_first`. The read fails only if they all do."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.fallbacks)


@once
def reads_in(project: Project, module_name: str) -> list[Read]:
    """Those whose owner is known on some release."""
    module = project.backend.modules[module_name]
    return [*_first_of_several(project, module), *_plain(project, module.attributes)]


@once
def reads_of(project: Project, name: str) -> list[Read]:
    """The same for one name, in the whole backend."""
    backend, found = project.backend, list[Read]()
    for module in sorted(backend.mentioning(name)):
        several = _first_of_several(project, backend.modules[module])
        found += (each for each in several if each.name == name)
        found += _plain(project, backend.attributes_in(module, name))
    return found


def _plain(project: Project, attributes: Sequence[AttributeUses]) -> Iterator[Read]:
    for attribute, places in attributes:
        owner, name = attribute.owner, attribute.name
        possible = project.types.possible(owner)
        if name.startswith("__") or not (any(possible) or project.types.may_be_several(owner)):
            continue
        if isinstance(owner, Super) and name not in project.backend.called:
            # An override that vLLM doesn't call is told as that, and its call to super() with it.
            places = [each for each in places if not each.site.unit.name.endswith(f".{name}")]
        places = [each for each in places if not probes(each.site.guard, owner, name)]
        yield Read(owner, possible, name, places)


def _first_of_several(project: Project, module: ScannedModule) -> Iterator[Read]:
    for call in project.calls_of(module, Known.GETATTR_FIRST):
        names = [text_of(each.value) or "" for each in call.positional[1:]]
        if names and all(names) and not call.keywords and not call.is_partial:
            owner = call.positional[0].value
            possible = project.types.possible(owner)
            yield Read(owner, possible, names[0], [call.place], tuple(names[1:]))
