"""Handlers, defaults and tests that take the other way because a name has moved or changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    LIBRARY,
    WARNING,
    Advice,
    Attempt,
    Changes,
    Code,
    Known,
    Owner,
    Place,
    Problem,
    Project,
    Question,
    Releases,
    Remedy,
    Rule,
    ScannedModule,
    Severity,
    Symbol,
    Term,
    dotted,
    label,
    reads_in,
)
from ..ask.attempts import attempt_swallowing, imports_of_vllm, probes_in
from ..ask.new_places import NewPlace, new_place_of, new_place_on
from ..ask.occasion import Occasion
from ..ask.ports import tries_the_new_place
from ..fix.imports import mend_import
from ..model.terms import Works
from ..model.uses import ImportUse, Site

SILENT_FALLBACK = Code(
    "silent-fallback",
    meaning="A handler, a `getattr` default or a `hasattr` test takes the other way, because a "
    "name has moved or has a successor that your code doesn't try",
    remedy="Try the new name too.",
)

_HANDLER = "the handler always runs"
_OUTCOMES = {
    Known.HASATTR: "hasattr() is always false",
    Known.GETATTR: "getattr() always gives the default",
}


@dataclass(frozen=True, kw_only=True)
class SilentFallback(Problem):
    """It has no `symbol`, since a shim's edits are for a plain use."""

    code = SILENT_FALLBACK
    severity: Severity = WARNING
    new: NewPlace
    outcome: str

    def message(self) -> str:
        module, name = old = self.new.old
        owner = name.rpartition(".")[0] or module
        lack = f"{owner} has no {old.last_name}" if name else f"The module {module} doesn't exist"
        if not self.new.is_the_same:
            return f"{lack}, so {self.outcome}, though vLLM has {self.new.name} in its place."
        change = "moved" if not name or self.new.name == self.name else f"become {self.new.name}"
        return f"{lack}, so {self.outcome}, though it has only {change}."

    def advice(self, changes: Changes, releases: Releases) -> Advice:
        old, text = self.new.old, self.code.remedy
        if shim := changes.shim_for(old, releases.last):
            text = shim.remedy
        elif self.new.is_the_same and self.new.name != self.name and "." in old.name:
            names = f'"{self.new.name}", "{self.name}"'
            text = f"Try both names, as {LIBRARY}.getattr_first(..., {names}) does."
        return Advice(changes.absence(old, releases.last), Remedy(text))


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for owner, name, place, known in probes_in(project, module):
        if _may_have_had(project, owner, name):
            ask = partial(_read, project, module, place, owner, name, _OUTCOMES[known])
            yield Question([place], ask)
    if not module.attempts:
        return
    for read in reads_in(project, module.name):
        for place in read.places:
            attempt = attempt_swallowing(module, place, ["AttributeError"])
            if _gives_up(attempt) and _may_have_had(project, read.owner, read.name):
                ask = partial(_read, project, module, place, read.owner, read.name, _HANDLER)
                yield Question([place], ask)
    yield from _tried_imports(project, module)


def _gives_up(attempt: Attempt | None) -> bool:
    return attempt is not None and not attempt.has_another_way


def _may_have_had(project: Project, term: Term, name: str) -> bool:
    owners = (each.symbol for each in project.types.possible(term) if isinstance(each, Owner))
    return any(not each.name or name in project.hierarchy.inheritable(each) for each in owners)


def _read(
    project: Project, module: ScannedModule, place: Place, owner: Term, name: str, outcome: str
) -> Iterator[Problem]:
    new = new_place_on(project, owner, name)
    if new and not tries_the_new_place(project, module, place, new, owner):
        yield SilentFallback(name=name, new=new, outcome=outcome)


def _tried_imports(project: Project, module: ScannedModule) -> Iterator[Question]:
    by_attempt: dict[Attempt, list[ImportUse]] = {}
    for use in imports_of_vllm(project, module):
        attempt = attempt_swallowing(module, use.place, ["ImportError", "ModuleNotFoundError"])
        if attempt and _gives_up(attempt):
            by_attempt.setdefault(attempt, []).append(use)
    for uses in by_attempt.values():
        tried = [each.address for each in uses]
        for address, place in uses:
            ask = partial(_imported, project, module, place, address, tried)
            yield Question([_as_if_mended(place, tried)], ask, mend=_mend)


def _as_if_mended(place: Place, tried: list[Symbol]) -> Place:
    """A name isn't reached once its module or an earlier import fails, but it needs mending too."""
    working = {Works(each) for address in tried for each in (address, Symbol(address.module))}
    guard = tuple(each for each in place.site.guard if each not in working)
    return place._replace(site=Site(place.site.unit, guard, place.site.catches))


def _imported(
    project: Project, module: ScannedModule, place: Place, address: Symbol, tried: list[Symbol]
) -> Iterator[Problem]:
    failing = [each for each in tried if project.api.names.find(each) is None]
    if address not in failing or project.backend.injections(dotted(address), module.name):
        return
    if any(project.backend.stores_for(address.name, module.name)):
        return  # the backend may put it back
    lacks_only_the_name = address.name and project.api.names.module(address.module)
    if lacks_only_the_name and attempt_swallowing(module, place, ["ImportError"]) is None:
        return  # it raises past a handler of ModuleNotFoundError
    places = {each: new_place_of(project, each) for each in failing}
    new = places[address]
    # With one that has really gone, the handler is right to run.
    if new and all(places.values()) and not tries_the_new_place(project, module, place, new):
        yield SilentFallback(name=label(address), new=new, outcome=_HANDLER)


def _mend(occasion: Occasion) -> Remedy | None:
    remedy = mend_import(occasion)
    caution = "Code that the handler has passed over will run on more releases."
    return remedy and remedy._replace(caution=f"{caution} {remedy.caution}".strip())


RULE = Rule([SILENT_FALLBACK], questions)
