"""Patches that hit nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    Attr,
    Code,
    Doubt,
    Import,
    Instance,
    Known,
    PatchProblem,
    Problem,
    Project,
    Question,
    Ref,
    Rule,
    ScannedModule,
    SilentProblem,
    Store,
    Symbol,
    Term,
    declared_patches,
    doubt_about_a_write,
    is_a_lost_setting,
    is_read,
    is_vllm,
    label,
    located,
    probes_for,
    stores_on_vllm,
    text_of,
    went_with_v0,
)
from ..ask.grafts import grafts_in
from ..fix.assignments import mend_assignment
from ..fix.strings import mend_mocked_address

DEAD_PATCH = Code(
    "dead-patch",
    meaning="An assignment, `setattr`, `PatchSet` target or `mock.patch` string hits nothing",
    remedy="Patch where vLLM now looks the name up.",
    raises=("AttributeError", "ImportError"),
)


class MissingTarget(PatchProblem):
    code = DEAD_PATCH

    def message(self) -> str:
        return f"The patch's target {self.symbol} doesn't exist."


@dataclass(frozen=True, kw_only=True)
class _Absent(PatchProblem):
    code = DEAD_PATCH
    owner: Symbol


class IdleAssignment(_Absent, SilentProblem):
    def message(self) -> str:
        lack = f"{label(self.owner)} has no {self.name}"
        return f"{lack}, so setting {self.name} has no effect on vLLM."


class AssignmentToFunction(_Absent, SilentProblem):
    is_listed = True

    def message(self) -> str:
        return f"{label(self.owner)} is a function, so setting {self.names} has no effect on vLLM."


class NothingToMock(_Absent):
    is_listed = True

    def message(self) -> str:
        return f"{label(self.owner)} has no {self.names} to patch."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for store in stores_on_vllm(project, module):
        is_vllms = any(e and is_vllm(e.symbol.module) for e in project.types.possible(store.owner))
        # After a probe for it, it is filled in on purpose.
        if is_vllms and not probes_for(store.place.site.guard, store.name):
            ask = partial(_assigned, project, store)
            yield Question([store.place], ask, mend=partial(mend_assignment, store))
    for graft, store in grafts_in(project, module):
        if not graft.is_optional and not probes_for(store.place.site.guard, store.name):
            yield Question([store.place], partial(_grafted, project, store))
    for patch in declared_patches(project, module):
        yield Question([patch.place], partial(_declared, project, patch.target))
    for call in project.calls_of(module, Known.LOCATE):
        text = text_of(call.positional[0].value) if call.positional else None
        if text and text.startswith(("vllm.", "vllm:")):
            yield Question([call.place], partial(_declared, project, Symbol.parse(text)))
    for known in (Known.MOCK_ADDRESS, Known.MOCK_ATTRIBUTE):
        for call in project.calls_of(module, known):
            if not call.positional or "create" in call.keywords or "raising" in call.keywords:
                continue
            target, *rest = (each.value for each in call.positional)
            if (text := text_of(target)) and text.startswith("vllm."):
                ask = partial(_mocked_address, project, text)
                yield Question([call.place], ask, mend=partial(mend_mocked_address, text))
            elif known is Known.MOCK_ATTRIBUTE and rest and (name := text_of(rest[0])):
                yield Question([call.place], partial(_mocked, project, target, name))


def _declared(project: Project, target: Symbol) -> Iterator[Problem]:
    if located(project, target) is None:
        yield MissingTarget(name="target", symbol=target)


def _lacking_owner(project: Project, term: Term, name: str) -> Ref | Instance | None:
    """What the term stands for, if that is vLLM's and lacks the name."""
    owner = project.types.value(term)
    if not isinstance(owner, Ref | Instance) or not is_vllm(owner.symbol.module):
        return None
    if not owner.symbol.name:
        return None if project.api.names.find(owner.symbol.child(name)) else owner
    if project.api.facts.kind(owner.symbol) == "def" or project.members.lacks(owner, name):
        return owner
    return None


def _assigned(project: Project, store: Store) -> Iterator[Problem]:
    if store.is_augmented:
        return  # its read raises, and is reported
    name = store.name
    owner = _lacking_owner(project, store.owner, name)
    if owner is None or (isinstance(owner, Instance) and _reads_it_back(project, owner, name)):
        return
    address = owner.symbol.child(name)
    if owner.symbol.name:
        having = project.history.releases_with(address)
    else:
        having = project.reader.where(partial(project.api.names.find, address))
    # Setting a name before vLLM has it is harmless, and one that it never had is an addition.
    if project.has_gone(having):
        is_function = project.api.facts.kind(owner.symbol) == "def"
        kind = AssignmentToFunction if is_function else IdleAssignment
        is_old = went_with_v0(project, having)
        doubt = Doubt.V0 if is_old else doubt_about_a_write(project, store, owner)
        yield kind(name=name, symbol=address, owner=owner.symbol).unless(doubt)


def _grafted(project: Project, store: Store) -> Iterator[Problem]:
    cls = project.types.hosts.class_at(store.owner)
    for problem in _assigned(project, store):
        is_own = cls is not None and is_read(project, Instance(cls), store.name)
        yield problem.doubted(Doubt.OWN_USE) if is_own else problem


def _reads_it_back(project: Project, owner: Instance, name: str) -> bool:
    """Then the backend keeps state of its own there."""
    if project.hierarchy.subclass_defines(owner.symbol, name):
        return True
    if any(store.is_update for store in project.backend.stores(name)):
        return False
    return is_read(project, owner, name) and not is_a_lost_setting(project, owner, name)


def _mocked(project: Project, term: Term, name: str) -> Iterator[Problem]:
    owner = _lacking_owner(project, term, name)
    if owner is None or name in project.backend.stored_names:
        return
    address = owner.symbol.child(name)
    if isinstance(owner, Ref) or project.history.releases_with(address):
        yield NothingToMock(name=name, symbol=address, owner=owner.symbol)


def _mocked_address(project: Project, text: str) -> Iterator[Problem]:
    parts = text.split(".")
    modules = [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
    module = [each for each in modules if project.api.names.module(each)][-1]
    owner: Term = Import(Symbol(module))
    for name in parts[module.count(".") + 1 :]:
        yield from _mocked(project, owner, name)
        owner = Attr(owner, name)


RULE = Rule([DEAD_PATCH], questions)
