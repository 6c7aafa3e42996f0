"""Op overrides under a name that vLLM never looks up."""

import difflib
import functools
from collections.abc import Iterator

from ...index.names import UNKNOWN, Symbol
from ..findings import ERROR, WARNING, Problem
from ..project import Project
from ..terms import UNREAD, Term, text_of
from ..uses import CallUse, Place, ScannedModule
from .common import Question, label


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for name, cls, place, severity in _registrations(module):
        yield Question([place], functools.partial(_registered, project, name, cls, severity))


def _registrations(module: ScannedModule) -> Iterator[tuple[str | None, Term, Place, str]]:
    """Each name and class. Without a name, the class goes under that of `register_oot`'s owner."""
    from_tables = None
    for call in module.calls:
        if (
            call.spelling.endswith("register_ops")
            and not {"when", "overlays"} & call.keywords.keys()
        ):
            from_tables = ERROR  # it raises, where vLLM says nothing
        elif call.spelling.endswith("register_oot"):
            name, cls = _name_and_class(call)
            if name is not None and text_of(name) is None:
                from_tables = WARNING
            else:
                text = text_of(name) if name else None
                rows = (
                    place for key, value, place in module.entries if (key, value) == (text, cls)
                )
                yield text, cls, next(rows, call.place), WARNING
    if from_tables:
        yield from ((name, cls, place, from_tables) for name, cls, place in module.entries)


def _name_and_class(call: CallUse) -> tuple[Term | None, Term]:
    arguments = dict(zip(("class", "name"), call.positional, strict=False))
    for keyword, argument in call.keywords.items():
        arguments["name" if keyword == "name" else "class"] = argument
    cls = arguments["class"].value if "class" in arguments else call.decorated or UNREAD
    return (arguments["name"].value if "name" in arguments else None), cls


def is_registered(project: Project, cls: Symbol) -> bool:
    return cls in project.remember(_registered_classes)


def _registered_classes(project: Project) -> set[Symbol]:
    values = map(project.value, project.remember(_registered_terms))
    return {found.symbol for found in values if found and found.kind == "ref"}


def _registered_terms(project: Project) -> list[Term]:
    """With the classes that are patched into a module in place of vLLM's."""
    terms = [each[1] for module in project.modules.values() for each in _registrations(module)]
    for name, stores in project.stores.items():
        terms += [store.value for store in stores if name[0].isupper() and store.owner.op != "self"]
    return terms


def _registered(project: Project, name: str | None, cls: Term, severity: str) -> Iterator[Problem]:
    found = project.value(cls)
    if name and (found is None or not project.covers(found.symbol.module)):
        homes = [Symbol(module, name) for module in project.index.homes(name)]
        was_one = project.where(lambda: any(map(project.is_overridable, homes)))
        if project.has_gone(was_one) and not project.is_among(was_one):
            yield Problem("dead-registration", severity, name, f"vLLM has no op named {name}.")
    if not name or not found or found.symbol.module not in project.modules:
        return
    if project.kind(found.symbol) != "class" or UNKNOWN in project.mro(found.symbol):
        return
    bases = [base for base in project.vllm_bases(found.symbol) if project.is_overridable(base)]
    names = [base.name for base in bases]
    if project.is_overridable(found.symbol) and name not in names:
        homes = [Symbol(module, name) for module in project.index.homes(name)]
        if not any(map(project.is_overridable, homes)):
            nearest = difflib.get_close_matches(name, names, n=1, cutoff=0)
            hint = f" It derives from {nearest[0]}." if nearest else ""
            message = f"vLLM has no op named {name}, so {label(found.symbol)} is never used.{hint}"
            yield Problem("dead-registration", severity, name, message)
        elif severity == ERROR:
            message = f"{label(found.symbol)} doesn't derive from {name}, so it can't override it."
            yield Problem("dead-registration", severity, name, message)
