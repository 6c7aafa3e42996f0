"""What a `try` has around a use, and what a module tries."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...index.model.symbols import Symbol, is_vllm
from ..model.knowledge.calls import Known
from ..model.knowledge.python import CATCH_ALL
from ..model.terms import Term, last_name_of, text_of
from ..model.uses import Attempt, Handler, ImportUse, Place, ScannedModule
from .project import Project


class Probe(NamedTuple):
    """A `hasattr`, or a `getattr` with a default."""

    owner: Term
    name: str
    place: Place
    known: Known


def attempts_around(module: ScannedModule, place: Place) -> list[Attempt]:
    """The innermost first."""
    around = (each for each in module.attempts if each.holds(place))
    return sorted(around, key=lambda each: each.first_line, reverse=True)


def attempt_swallowing(
    module: ScannedModule, place: Place, exceptions: Collection[str]
) -> Attempt | None:
    """The one that goes on when the code at the place raises one of these."""
    wanted = {*exceptions, *CATCH_ALL}
    if not place.site.catches.isdisjoint(wanted):
        for attempt in attempts_around(module, place):
            if any(not wanted.isdisjoint(names_caught(each)) for each in attempt.handlers):
                return attempt
    return None


def names_caught(handler: Handler) -> set[str]:
    return set(map(last_name_of, handler.exceptions)) or set(CATCH_ALL)


def imports_of_vllm(project: Project, module: ScannedModule) -> list[ImportUse]:
    """With those by `import_module`. For `from a import b`, it has `a:b` and not `a`."""
    named = {each.place.statement_line for each in module.imports if each.address.name}
    found = [e for e in module.imports if e.address.name or e.place.statement_line not in named]
    for call in project.calls_of(module, Known.IMPORT_MODULE):
        if call.positional and (text := text_of(call.positional[0].value)):
            found.append(ImportUse(Symbol(text), call.place))
    return [each for each in found if is_vllm(each.address.module)]


def probes_in(project: Project, module: ScannedModule) -> Iterator[Probe]:
    for known, num_arguments in ((Known.HASATTR, 2), (Known.GETATTR, 3)):
        for call in project.calls_of(module, known):
            given = call.positional
            if len(given) == num_arguments and (name := text_of(given[1].value)):
                yield Probe(given[0].value, name, call.place, known)
