"""Classes that stand in for one of vLLM's without deriving from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ..ask import (
    ERROR,
    UNNAMED,
    WARNING,
    Action,
    ArrivalProblem,
    Code,
    Instance,
    Problem,
    Project,
    Question,
    Role,
    Rule,
    ScannedModule,
    SelfInstance,
    Severity,
    Store,
    Symbol,
    Way,
    is_a_look_alike,
    is_sure,
    is_vllm,
    label,
    lacks,
    own_mentions,
    roles_in,
    uses_as,
)
from ..ask.replaced import is_patched_over
from ..ask.roles import Expected, given_by, stores_on_holders

INCOMPLETE_STAND_IN = Code(
    "incomplete-stand-in",
    meaning="A class takes the place of one of vLLM's without deriving from it, and lacks a "
    "member that vLLM uses",
    remedy="Define it, or derive from vLLM's class.",
)


@dataclass(frozen=True, kw_only=True)
class _Incomplete(ArrivalProblem):
    code = INCOMPLETE_STAND_IN
    severity: Severity = WARNING
    cls: Symbol


@dataclass(frozen=True, kw_only=True)
class LacksWhatItsHolderUses(_Incomplete):
    user: Symbol
    attribute: str

    def message(self) -> str:
        use = f"{self.user.name}() uses on self.{self.attribute}"
        return f"{label(self.cls)} lacks {self.names}, which {use}."


class LacksWhatItsHolderMayUse(LacksWhatItsHolderUses):
    needs_both_sides = True  # the attribute may hold one of several classes, each with its own code


@dataclass(frozen=True, kw_only=True)
class LacksNewMember(_Incomplete):
    needs_both_sides = True  # it has done without the older ones
    original: Symbol

    def message(self) -> str:
        return f"{label(self.cls)} stands in for {self.original.name}, but lacks {self.names}."


@dataclass(frozen=True, kw_only=True)
class LacksWhatVllmUses(_Incomplete):
    severity: Severity = ERROR
    original: Symbol
    user: Symbol

    def message(self) -> str:
        lack = f"{label(self.cls)} stands in for {self.original.name}, but lacks {self.names}"
        return f"{lack}, which {self.user.name}() uses."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for store in stores_on_holders(project, module):
        for cls, is_class, guard in given_by(project, store.value):
            if not is_class and is_a_look_alike(project, cls):
                place = store.place._replace(site=store.place.site.under(*guard))
                yield Question([place], partial(_held, project, cls, store), only_drift=True)
    for role in roles_in(project, module.name):
        if is_a_look_alike(project, role.cls):
            yield Question([role.place], partial(_in_its_role, project, role), only_drift=True)


def _held(project: Project, cls: Symbol, store: Store) -> Iterator[Problem | None]:
    holder, attribute = project.types.value(store.owner), store.name
    if not isinstance(holder, Instance | SelfInstance):
        yield None
        return
    bases = project.hierarchy.vllm_bases(holder.symbol)
    if not bases or not project.api.bodies.is_known(bases[0].module):
        yield None
        return
    original = project.types.value_of(project.api.names.member(bases[0], attribute))
    for user, mention in own_mentions(project, holder.symbol):
        if mention.own != attribute or len(mention.path) < 3:
            continue
        name = mention.path[2]
        is_last = len(mention.path) == 3
        if is_last and mention.action is Action.SET:
            continue
        if not lacks(project, cls, name) or is_patched_over(project, user):
            continue
        symbol = project.types.member_of(original, name) if original else None
        may_be_a_probe = is_last and mention.action is Action.READ  # as `getattr` with a default
        if symbol or not (may_be_a_probe or _tells_classes_apart(project, user, name)):
            kind = LacksWhatItsHolderUses if symbol else LacksWhatItsHolderMayUse
            yield kind(name=name, symbol=symbol, cls=cls, user=user, attribute=attribute)


def _tells_classes_apart(project: Project, user: Symbol, member: str) -> bool:
    """Whether a function names a class that has the member, as `isinstance` would."""
    api = project.api
    read = (each.path for each in api.bodies.mentions(user) if each.action is Action.READ)
    named = (api.names.lookup(user.module, path[0]) for path in read if len(path) == 1)
    classes = (each for each in named if each and api.facts.kind(each) == "class")
    return any(api.names.member(each, member) for each in classes)


def _in_its_role(project: Project, role: Role) -> Iterator[Problem | None]:
    expected = role.expected()
    if expected is None:
        yield None
        return
    cls, original, member = role.cls, expected.original, project.api.names.member
    uses = [use for use in uses_as(project, expected) if lacks(project, cls, use.member)]
    sure = {use.member: use.user for use in uses if is_sure(project, role, expected, use)}
    for name, user in sure.items():
        symbol = member(original, name)
        yield LacksWhatVllmUses(name=name, symbol=symbol, cls=cls, original=original, user=user)
    likely = {use.member for use in uses}.union(_used_by_name(project, expected))
    for name in sorted(likely.difference(sure)):
        if not name.startswith("__") and lacks(project, cls, name):
            yield LacksNewMember(
                name=name, symbol=member(original, name), cls=cls, original=original
            )


def _used_by_name(project: Project, expected: Expected) -> Iterator[str]:
    """The members that vLLM uses on some object, whose class isn't known."""
    api, (original, way, callee) = project.api, expected
    if way is Way.PASSED and callee:
        for action, path, _ in api.bodies.mentions(callee):
            if (
                path[0] == UNNAMED
                and action is not Action.SET
                and api.names.member(original, path[1])
            ):
                yield path[1]
    elif way is not Way.KEPT:
        for base in filter(lambda each: is_vllm(each.module), api.names.mro(original)):
            for name in api.facts.members(base):
                is_method = api.facts.kind(base.child(name)) == "def" and not name.startswith("_")
                if is_method and api.usage.is_used(name):
                    yield name


RULE = Rule([INCOMPLETE_STAND_IN], questions)
