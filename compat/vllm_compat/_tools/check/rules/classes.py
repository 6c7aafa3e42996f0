"""Bases that are no longer classes, and methods that a class has to define."""

import functools
from collections.abc import Iterator

from ...index.extract.calls import words
from ...index.names import UNKNOWN, Symbol, is_vllm
from ..findings import ERROR, Problem
from ..project import Project
from ..terms import Term
from ..uses import ScannedModule
from .calls import callee
from .common import Question, label


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for cls in module.classes:
        for base in cls.bases:
            yield Question([cls.place], functools.partial(_as_class, project, base, "a base class"))
        site = cls.place.site
        place = cls.place._replace(
            site=site._replace(unit=cls.symbol if cls.symbol in module.units else site.unit)
        )
        if any(project.answers(functools.partial(project.vllm_bases, cls.symbol))):
            # vLLM never instantiates some classes, such as an attention backend.
            is_built = label(cls.symbol) in project.called
            yield Question([place], functools.partial(_abstract, project, cls.symbol), not is_built)
            yield Question([place], functools.partial(_platform_hooks, project, cls.symbol), True)
            yield Question([place], functools.partial(_replaced_hooks, project, cls.symbol))
    for call in module.calls:
        if call.spelling in ("isinstance", "issubclass") and len(call.positional) == 2:
            classes, role = call.positional[1].value, f"given to {call.spelling}()"
            for each in classes.args if classes.op == "or" else [classes]:
                yield Question([call.place], functools.partial(_as_class, project, each, role))


def _as_class(project: Project, expression: Term, role: str) -> Iterator[Problem]:
    found = project.value(expression)
    for each in found.items if found and found.kind == "builtin" else [found]:
        if (
            each
            and is_vllm(each.symbol.module)
            and each.kind == "ref"
            and project.kind(each.symbol) == "def"
        ):
            is_named = each is found and expression.op in ("global", "attr")
            spelt = expression.args[-1] if is_named else label(each.symbol)
            yield Problem(
                "not-a-class",
                ERROR,
                role,
                f"{spelt} is a function, so it can't be {role}.",
                each.symbol,
            )


def _is_leaf(project: Project, cls: Symbol) -> bool:
    return label(cls) in project.called or not project.subclasses(cls)


def _abstract(project: Project, cls: Symbol) -> Iterator[Problem | None]:
    mro = project.mro(cls)
    is_checked = any(_declares_abc(project, base) for base in mro)
    is_readable = project.foreign_bases(cls) <= {"Module"} and UNKNOWN not in mro
    if not project.vllm_bases(cls) or not is_readable:
        yield None
        return
    if not is_checked or _declares_abc(project, cls) or not _is_leaf(project, cls):
        return
    for base in project.vllm_bases(cls):
        for name in project.abstract_methods(base):
            found = project.member(cls, name)
            is_on_class = {"staticmethod", "classmethod"} & set(
                project.about(base.child(name), "decorators")
            )
            if found == base.child(name) and (label(cls) in project.called or not is_on_class):
                message = (
                    f"{label(cls)} lacks the abstract method {name}, so it can't be instantiated."
                )
                yield Problem("abstract-method", ERROR, name, message, found)


def _declares_abc(project: Project, cls: Symbol) -> bool:
    bases = [base.rpartition(".")[2] for base in project.about(cls, "bases") or ()]
    return "ABC" in bases or (project.about(cls, "options") or {}).get("metaclass") == "ABCMeta"


def _replaced_hooks(project: Project, cls: Symbol) -> Iterator[Problem]:
    """A base's method that only raises, and that came as a like-named one of the class's went."""
    own = project.modules[cls.module].table
    if UNKNOWN in project.mro(cls) or project.subclasses(cls):
        return
    for base in project.vllm_bases(cls):
        for name in project.stubs(base):
            arrival = (history := project.history(base.child(name))) & -history
            for old in (
                project.index.members(base) if project.member(cls, name) == base.child(name) else ()
            ):
                if f"{cls.name}.{old}" in own and len(words(old) & words(name)) > 1:
                    before = project.history(base.child(old))
                    if before & arrival >> 1 and not before & arrival:
                        message = f"{label(cls)} lacks {name}, which has taken the place of {old}."
                        yield Problem("abstract-method", ERROR, name, message, base.child(name))


def _platform_hooks(project: Project, cls: Symbol) -> Iterator[Problem | None]:
    """A platform's methods that only raise, and that a vLLM function used by the backend calls."""
    if not any(
        base.name == "Platform" for base in project.vllm_bases(cls)
    ) or UNKNOWN in project.mro(cls):
        yield None
    elif not project.subclasses(cls):
        for hook, caller in project.remember(_hooks_reached).items():
            found = project.member(cls, hook)
            if found and is_vllm(found.module) and project.about(found, "stub"):
                message = f"{label(cls)} lacks {hook}, which {caller.name}() calls."
                yield Problem("abstract-method", ERROR, hook, message, found)


def _hooks_reached(project: Project) -> dict[str, Symbol]:
    hooks = {}
    for function in project.remember(_functions_that_call_hooks):
        if found := callee(project, function):
            hooks.update(dict.fromkeys(project.about(found[0], "platform") or (), found[0]))
    return hooks


def _functions_that_call_hooks(project: Project) -> list[Term]:
    """On any release, so that the backend's calls are searched only once."""

    def calls_one(function: Term) -> bool:
        found = callee(project, function)
        return bool(found and project.about(found[0], "platform"))

    called = (call.function for module in project.modules.values() for call in module.calls)
    named = dict.fromkeys(each for each in called if each.op in ("global", "import"))
    return [each for each in named if project.where(functools.partial(calls_one, each))]
