"""The exceptions that leave a call into vLLM, and that are no longer what they were."""

import builtins
import functools
from collections.abc import Iterator
from typing import NamedTuple

from ...index.model.mentions import SELF, SUPER, UNNAMED, Action
from ...index.model.releases import Releases
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.knowledge.python import CATCH_ALL
from ..model.memo import once
from ..model.terms import Attr, Global, Self, Super, Term
from ..types.values import Method, Ref
from .project import Project

Lineage = frozenset[str]
"""The last names of an exception's class and of its bases, which is what a handler goes by."""

_MOST_FUNCTIONS = 120  # that are followed from one call, the nearest first
_VALIDATORS = {"model_validator", "field_validator"}
_VALIDATING = ("model_validate", "model_validate_json", "parse_obj", "parse_raw")
_WRAPPED_BY_PYDANTIC = {"ValueError", "AssertionError"}
_OF_PYDANTIC = frozenset({"ValidationError", "ValueError", *CATCH_ALL})
_SAYING_NOTHING = ("NotImplementedError", "AssertionError")


class Change(NamedTuple):
    exception: Symbol
    now: Lineage
    before: Lineage
    former: str
    """The base that it has lost, or the class that was raised in its place."""
    raiser: Symbol | None = None
    """The function that used to raise another class. None if only the bases have changed."""
    is_validated: bool = False
    """Whether it passes through pydantic, which wraps some classes in its own."""


class _Step(NamedTuple):
    function: Symbol
    cls: Symbol | None
    """That of `self`."""
    is_validated: bool = False


@remembered(in_a_cycle=())
def changes_behind(project: Project, function: Term) -> tuple[Change, ...]:
    """For a call of vLLM's function or class. Only calls on known objects are followed."""
    found: dict[Change, None] = {}
    paths = [(step, tuple[_Step, ...]()) for step in _steps(project, function)]
    seen = {step for step, _ in paths}
    for step, callers in paths:
        for change in _changes_in(project, step.function):
            if left := _leaving(project, change, step, callers):
                found[left] = None
        for callee in _callees(project, step):
            if callee not in seen and len(seen) < _MOST_FUNCTIONS:
                seen.add(callee)
                paths.append((callee, (step, *callers)))
    return tuple(found)


def _leaving(
    project: Project, change: Change, raiser: _Step, callers: tuple[_Step, ...]
) -> Change | None:
    """As it comes out of the outermost caller, if it does."""
    for step in (raiser, *callers):
        if step is not raiser and _may_catch(project, step.function, change):
            return None
        if step.is_validated:
            now, before = _validated(change.now), _validated(change.before)
            change = change._replace(now=now, before=before, is_validated=True)
    return change


def _validated(lineage: Lineage) -> Lineage:
    return lineage if lineage.isdisjoint(_WRAPPED_BY_PYDANTIC) else _OF_PYDANTIC


def _may_catch(project: Project, function: Symbol, change: Change) -> bool:
    caught = {each.rpartition(".")[2] for each in project.api.conduct.catches(function) or ()}
    if caught & change.now - CATCH_ALL:
        return True
    # A function that names the class beside a catch-all does so to raise it again.
    named = (each.name for each in project.api.bodies.mentions(function))
    return bool(caught & CATCH_ALL) and change.now.isdisjoint(named)


def _steps(project: Project, function: Term) -> Iterator[_Step]:
    """vLLM's functions that a call runs at once."""
    value = project.types.value(function)
    if isinstance(function, Attr) and function.name in _VALIDATING and value is None:
        if model := project.types.value(function.owner):
            yield from _validators(project, model.symbol)
    elif isinstance(value, Ref) and project.api.facts.kind(value.symbol) == "class":
        yield from _building(project, value.symbol)
    elif isinstance(value, Ref | Method) and is_vllm(value.symbol.module):
        yield _Step(value.symbol, value.receiver.symbol if isinstance(value, Method) else None)


def _building(project: Project, cls: Symbol) -> Iterator[_Step]:
    init = project.api.names.member(cls, "__init__")
    function = init or project.api.names.member(cls, "__post_init__")
    if function and is_vllm(function.module):
        yield _Step(function, cls, init is None and _is_pydantics_dataclass(project, cls))
    yield from _validators(project, cls)


def _is_pydantics_dataclass(project: Project, cls: Symbol) -> bool:
    decorators = project.api.facts.decorators(cls)
    if "dataclass" not in decorators:
        return "config" in decorators  # vLLM's own, which applies pydantic's
    decorator = project.api.names.lookup(cls.module, "dataclass")
    return decorator is not None and decorator.module.startswith("pydantic")


def _validators(project: Project, cls: Symbol) -> Iterator[_Step]:
    facts = project.api.facts
    for base in project.hierarchy.vllm_bases(cls) if facts.kind(cls) == "class" else ():
        for name in facts.members(base):
            method = base.child(name)
            is_one = not _VALIDATORS.isdisjoint(facts.decorators(method))
            if is_one and project.api.names.member(cls, name) == method:
                yield _Step(method, cls, is_validated=True)


@remembered(in_a_cycle=())
def _callees(project: Project, step: _Step) -> tuple[_Step, ...]:
    (module, name), found = step.function, list[_Step]()
    for action, (first, *rest), _ in project.api.bodies.mentions(step.function):
        root: Term = Global(module, first)
        if first == SELF and step.cls:
            root = Self(step.cls)
        elif first == SUPER:
            root = Super(Symbol(module, name.rpartition(".")[0]))
        if action is Action.CALL and first != UNNAMED:
            found += _steps(project, functools.reduce(Attr, rest, root))
    return tuple(found)


@remembered(in_a_cycle=())
def _changes_in(project: Project, function: Symbol) -> tuple[Change, ...]:
    found = []
    for text in project.api.conduct.raises(function) or ():
        exception = _class_named(project, function.module, text)
        if exception is None or not (now := _lineage(project, exception)):
            continue
        for before, having in _lineages(project, exception).items():
            if (lost := before - now) and project.has_gone(having):
                former = min(lost, key=lambda each: (not hasattr(builtins, each), each))
                found.append(Change(exception, now, before, former))
        for former, before, since in _replaced(project, function).get(text, ()):
            if project.reader.is_among(since):
                found.append(Change(exception, now, before, former, function))
    return tuple(found)


def _class_named(project: Project, module: str, text: str) -> Symbol | None:
    found = project.api.names.find(Symbol(module, text))
    if found is None and hasattr(builtins, text):
        return Symbol("builtins", text)
    if found is None and text.isidentifier():  # the function imports it
        homes = (Symbol(each, text) for each in project.index.homes(text))
        classes = [each for each in homes if project.api.facts.kind(each) == "class"]
        return classes[0] if len(classes) == 1 else None
    return None if found == UNKNOWN else found


@remembered(in_a_cycle=None)
def _lineage(project: Project, cls: Symbol) -> Lineage | None:
    """None if a base can't be read."""
    if cls.module == "builtins":
        return frozenset(each.__name__ for each in getattr(builtins, cls.name).__mro__[:-1])
    if project.api.facts.kind(cls) != "class":
        return None
    names = {cls.last_name}
    for text in project.api.facts.bases(cls):
        base = _class_named(project, cls.module, text)
        if base is None or not (inherited := _lineage(project, base)):
            return None
        names |= inherited
    return frozenset(names)


@once
def _lineages(project: Project, cls: Symbol) -> dict[Lineage, Releases]:
    """Each that it has had, at any address."""
    found: dict[Lineage, Releases] = {}
    for home in dict.fromkeys(project.history.addresses(cls)) if is_vllm(cls.module) else ():
        ask = functools.partial(_lineage, project, home)
        for releases, lineage in project.reader.across(project.index.everywhere, ask):
            if lineage:
                found[lineage] = releases | found.get(lineage, releases)
    return found


class _Replaced(NamedTuple):
    name: str
    lineage: Lineage
    since: Releases


@once
def _replaced(project: Project, function: Symbol) -> dict[str, list[_Replaced]]:
    """By the one class that the function starts to raise in a release, those that it stops to."""
    reader, everywhere = project.reader, project.index.everywhere
    answers = list(reader.across(everywhere, lambda: project.api.conduct.raises(function)))
    raised = {at: set(texts or ()) for releases, texts in answers for at in releases}
    found: dict[str, list[_Replaced]] = {}
    for position in everywhere.after(everywhere.first):
        before, after = raised[position - 1], raised[position]
        if len(after - before) != 1:
            continue
        [new] = after - before
        for old in sorted(before.difference(after, _SAYING_NOTHING)):
            ask = functools.partial(_lineage_named, project, function.module, old)
            if lineage := reader.at(position - 1, ask):
                since = Releases.of(
                    at for at in everywhere.since(position) if old not in raised[at]
                )
                found.setdefault(new, []).append(_Replaced(old, lineage, since))
    return found


def _lineage_named(project: Project, module: str, text: str) -> Lineage | None:
    cls = _class_named(project, module, text)
    return _lineage(project, cls) if cls else None
