"""The places where one of the backend's classes, or an object of one, is handed to vLLM."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ...index.model.symbols import Symbol, is_vllm
from ..model.knowledge.roles import HOOK_ROLES, MODULE_SETTINGS, SETTING_ROLES
from ..model.memo import once
from ..model.terms import Attr, Call, Defined, Parameter, Self, Term, last_name_of
from ..model.uses import Argument, CallUse, Place, ScannedModule, Store, TableRow
from ..types.origins import Origin, Origins
from ..types.values import Instance, Ref, SelfInstance
from ..types.workers import settings_named
from .declared import annotations_of, declared, declared_class, registered_as
from .overrides import overridden, overrides_in, within_class
from .project import Project

_LEAST_SHARED = 2  # of its members, for a class to resemble another


class Way(Enum):
    """How it reaches vLLM, which says how much of vLLM's code gets it."""

    NAMED = auto()
    """The class, in a registry, a setting or the like. vLLM builds it, and uses it anywhere."""
    PATCHED = auto()
    """The class, under the name of one of vLLM's in some module."""
    KEPT = auto()
    """An object, as a result, an attribute or a field."""
    PASSED = auto()
    """An object or the class, as an argument of a function."""


class Expected(NamedTuple):
    original: Symbol
    """The class of vLLM's that it is used as."""
    way: Way
    callee: Symbol | None = None


class Role(NamedTuple):
    cls: Symbol
    is_class: bool
    """Whether vLLM gets the class itself, and not an object of it."""
    expected: Callable[[], Expected | None]
    """On the release being asked about. None if vLLM doesn't say."""
    place: Place
    through: str = ""
    """The function that takes it, which may be one of its decorators."""


class Given(NamedTuple):
    """One of the backend's classes that a term may be, name, or be an object of."""

    cls: Symbol
    is_class: bool
    guard: tuple[Term, ...] = ()


@once
def roles_in(project: Project, module_name: str) -> list[Role]:
    module = project.backend.modules[module_name]
    sources = (_settings, _hooks, _results, _attributes, _arguments)
    return [role for source in sources for role in source(project, module)]


def given_by(project: Project, term: Term) -> list[Given]:
    terms = [term]
    if isinstance(term, Parameter):  # as of a helper that registers what it gets
        terms += (each.value for each in project.types.callers.passed(term))
    origins = Origins(project.backend)
    return _among(project, [origin for each in terms for origin in origins.of(each)])


def _among(project: Project, origins: Sequence[Origin]) -> list[Given]:
    found = []
    for term, guard in origins:
        if isinstance(term, Self):
            found.append(Given(term.cls, False, guard))
        elif isinstance(term, Defined) and project.backend.definition(term.symbol):
            found.append(Given(term.symbol, True, guard))
    return found


def _at_address(project: Project, module: Term, name: Term) -> Iterator[Given]:
    origins = Origins(project.backend)
    for module_name, module_guard in origins.texts(module):
        for class_name, guard in origins.texts(name):
            for each in _among(project, origins.named(module_name, class_name)):
                yield each._replace(guard=module_guard + guard + each.guard)


def _role(
    module: ScannedModule,
    given: Given,
    expected: Callable[[], Expected | None],
    place: Place,
    through: str = "",
) -> Role:
    """A class's role is told at its definition, if that is in this file."""
    place = place._replace(site=place.site.under(*given.guard))
    is_here = given.is_class and given.cls.module == module.name
    span = module.classes[given.cls.name].place.span if is_here else place.span
    return Role(given.cls, given.is_class, expected, place._replace(span=span), through)


def _named(project: Project, original: Symbol) -> Expected | None:
    found = project.types.followed(original)
    return Expected(found, Way.NAMED) if found else None


def _settings(project: Project, module: ScannedModule) -> Iterator[Role]:
    for name, original in SETTING_ROLES.items():
        for row in settings_named(module, name):
            for given in _set_to(project, module, row):
                # Other frameworks have settings of these names too.
                if given.is_class and _resembles(project, given.cls, original):
                    yield _role(module, given, partial(_named, project, original), row.place)


def _set_to(project: Project, module: ScannedModule, row: TableRow) -> Iterator[Given]:
    if row.key not in MODULE_SETTINGS:
        yield from given_by(project, row.value)
        return
    for path in settings_named(module, MODULE_SETTINGS[row.key]):
        if path.place.site.unit == row.place.site.unit:
            yield from _at_address(project, path.value, row.value)


@once
def _resembles(project: Project, cls: Symbol, original: Symbol) -> bool:
    api = project.api
    theirs = {
        name for home in project.history.addresses(original) for name in api.facts.members(home)
    }
    public = [name for name in theirs if not name.startswith("_")]
    return bool(
        project.reader.where(
            lambda: sum(bool(api.names.member(cls, name)) for name in public) >= _LEAST_SHARED
        )
    )


def _hooks(project: Project, module: ScannedModule) -> Iterator[Role]:
    answers = [
        TableRow(method.symbol.last_name, project.backend.term_of(method.symbol), method.place)
        for methods in module.methods.values()
        for method in methods
        if method.symbol.last_name in HOOK_ROLES
    ]
    for hook in HOOK_ROLES:
        answers += settings_named(module, hook)
    for hook, term, place in answers:
        for given in given_by(project, term):
            if given.is_class:
                yield _role(module, given, partial(_named, project, HOOK_ROLES[hook]), place)


def _as_declared(
    project: Project, member: Symbol, annotation: str | None, is_class: bool
) -> Expected | None:
    found = declared_class(project, member.module, annotation, is_class)
    return Expected(found, Way.NAMED if is_class else Way.KEPT) if found else None


def _results(project: Project, module: ScannedModule) -> Iterator[Role]:
    for cls, method, _, place in overrides_in(project, module):
        if method.last_name not in HOOK_ROLES:
            for given in given_by(project, project.backend.term_of(method)):
                expected = partial(_as_a_result, project, cls, method.last_name, given.is_class)
                yield _role(module, given, expected, place)


def _as_a_result(project: Project, cls: Symbol, name: str, is_class: bool) -> Expected | None:
    """The nearest base that declares one says what it is."""
    if overridden(project, cls, name) is None:
        return None
    for base in project.hierarchy.vllm_bases(cls):
        if annotation := project.api.facts.returns(base.child(name)):
            return _as_declared(project, base, annotation, is_class)
    return None


def _attributes(project: Project, module: ScannedModule) -> Iterator[Role]:
    for store in stores_on_holders(project, module):
        for given in given_by(project, store.value):
            expected = partial(_as_an_attribute, project, store.owner, store.name, given.is_class)
            place = store.place._replace(site=store.place.site.under(*given.guard))
            yield Role(given.cls, given.is_class, expected, place)
    for cls_name, variables in module.class_variables.items():
        cls = Symbol(module.name, cls_name)
        for name, place in variables:
            if name in project.hierarchy.inheritable(cls):
                for given in given_by(project, project.backend.term_of(cls.child(name))):
                    expected = partial(_as_an_attribute, project, Self(cls), name, given.is_class)
                    yield _role(module, given, expected, within_class(module, cls, place))


def stores_on_holders(project: Project, module: ScannedModule) -> Iterator[Store]:
    """Those that may set one of vLLM's own attributes, on an object, a class or a module."""
    for name, stores in module.stores.items():
        for store in stores:
            for owner in filter(None, project.types.possible(store.owner)):
                is_a_module = not owner.symbol.name and is_vllm(owner.symbol.module)
                if is_a_module or name in project.hierarchy.inheritable(owner.symbol):
                    yield store
                    break


def _as_an_attribute(project: Project, owner: Term, name: str, is_class: bool) -> Expected | None:
    types, holder = project.types, project.types.value(owner)
    held = types.value(Attr(owner, name)) if isinstance(holder, Ref) else None
    if is_class and isinstance(held, Ref) and is_vllm(held.symbol.module):
        is_a_class = project.api.facts.kind(held.symbol) == "class"
        return Expected(held.symbol, Way.PATCHED) if is_a_class else None
    if not isinstance(holder, Ref | Instance | SelfInstance):
        return None
    for base in project.hierarchy.vllm_bases(holder.symbol) if holder.symbol.name else ():
        if annotation := project.api.facts.annotation(base.child(name)):
            return _as_declared(project, base, annotation, is_class)
        if not is_class and isinstance(found := types.value(Attr(Self(base), name)), Instance):
            return Expected(found.symbol, Way.KEPT) if is_vllm(found.symbol.module) else None
    return None


def _arguments(project: Project, module: ScannedModule) -> Iterator[Role]:
    for function, calls in module.calls:
        # As in `register("name")(cls)`.
        registry = function.function if isinstance(function, Call) else function
        if not project.callees.possible(registry):
            continue
        registered, through = partial(_registered, project, registry), last_name_of(registry)
        for call in calls:
            for given in _registered_by(project, call, is_applied=registry is not function):
                yield _role(module, given, registered, call.place, through)
            for argument in call.arguments if registry is function else ():
                for given in given_by(project, argument.value):
                    expected = partial(_as_an_argument, project, call, argument, given.is_class)
                    yield _role(module, given, expected, call.place)


def _registered_by(project: Project, call: CallUse, *, is_applied: bool) -> Iterator[Given]:
    """The class that a call decorates, or names by its module and its name."""
    if call.decorated and project.backend.definition(call.decorated):
        yield Given(call.decorated, True)
    if is_applied and call.arguments:
        yield from (each for each in given_by(project, call.arguments[0].value) if each.is_class)
    for first, second in pairwise(call.arguments):
        yield from _at_address(project, first.value, second.value)
        if first.keyword:
            yield from _at_address(project, second.value, first.value)


def _registered(project: Project, function: Term) -> Expected | None:
    callee = project.callees.of(function)
    found = registered_as(project, callee.symbol) if callee else None
    return Expected(found, Way.NAMED) if found else None


def annotation_for(
    project: Project, call: CallUse, argument: Argument
) -> tuple[Symbol, str] | None:
    """The function or class of vLLM's that gets an argument, and that parameter's annotation."""
    callee, api = project.callees.of(call.function), project.api
    if callee is None or callee.adaptation or not is_vllm(callee.symbol.module):
        return None
    symbol = callee.symbol
    by_position = dict(zip(call.positional, callee.signature.positional, strict=False))
    name = argument.keyword or by_position.get(argument, "")
    is_built = api.facts.kind(symbol) == "class"
    params = api.classes.constructor(symbol) if is_built else api.facts.params(symbol)
    annotation = annotations_of(params or ()).get(name)
    return None if annotation is None else (symbol, annotation)


def _as_an_argument(
    project: Project, call: CallUse, argument: Argument, is_class: bool
) -> Expected | None:
    taken = annotation_for(project, call, argument)
    if taken is None:
        return None
    callee, annotation = taken
    registered = registered_as(project, callee)
    if found := declared_class(project, callee.module, annotation, is_class):
        if project.api.facts.kind(callee) == "class" or (is_class and found == registered):
            return Expected(found, Way.NAMED if is_class else Way.KEPT, callee)
        return Expected(found, Way.PASSED, callee)
    says_nothing = not declared(annotation).classes
    return Expected(registered, Way.NAMED) if registered and is_class and says_nothing else None
