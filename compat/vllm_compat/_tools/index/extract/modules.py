"""The facts about one module."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..model.entries import Entries, Entry, ImportEntry, ModuleEntry, VariableEntry
from .blocks import Path, assignments, statements, typing_side
from .classes import class_entries, variable_entry
from .expressions import dotted, last_name
from .functions import Function, function_entry
from .imports import import_entries
from .lazy_names import lazy_entries
from .walking import nested_statements, nodes_below


class Binding(NamedTuple):
    """One statement's definition of one top-level name, with a class's members."""

    name: str
    entries: Entries
    path: Path
    statement: ast.stmt

    @property
    def entry(self) -> Entry:
        return self.entries[self.name]


def bindings(tree: ast.Module, package: str) -> Iterator[Binding]:
    """Every definition in a module, in order. `del` gives one with no entries."""
    for statement, path in statements(tree.body):
        for name, entries in _bound_by(statement, package):
            yield Binding(name, entries, path, statement)


def _bound_by(statement: ast.stmt, package: str) -> Iterator[tuple[str, Entries]]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        for name, entry in import_entries(statement, package):
            yield name, {name: entry}
    elif isinstance(statement, ast.ClassDef):
        yield statement.name, class_entries(statement)
    elif isinstance(statement, Function):
        if not any(last_name(decorator) == "overload" for decorator in statement.decorator_list):
            yield statement.name, {statement.name: function_entry(statement)}
    elif isinstance(statement, ast.Delete):
        yield from ((each.id, {}) for each in statement.targets if isinstance(each, ast.Name))
    elif type(statement).__name__ == "TypeAlias":  # Python 3.12's `type X = ...`
        name = vars(statement)["name"].id
        yield name, {name: VariableEntry()}
    for target, annotation, value in assignments(statement):
        if isinstance(target, ast.Name):
            variable = variable_entry(annotation, value)
            if annotation is not None and value is None:  # a declaration binds nothing
                variable = replace(variable, is_typing_only=True)
            yield target.id, {target.id: variable}


def merge(candidates: list[Binding]) -> Entries:
    """One name's entries, from all the statements that define it."""
    declared = [b for b in candidates if b.entries and _is_typing_only(b)]
    real: list[Binding] = []
    for binding in candidates:
        if binding in declared:
            continue
        # A later definition replaces those that can't be reached without passing it.
        real = [earlier for earlier in real if earlier.path[: len(binding.path)] != binding.path]
        if binding.entries:
            real.append(binding)
    if not real and not declared:
        return {}
    if not real:
        return _with(declared[0], replace(declared[0].entry, is_typing_only=True))

    chosen = next((binding for binding in real if not _is_none(binding.entry)), real[0])
    entry = chosen.entry
    varies = any(other.entries != chosen.entries for other in real)
    if declared and isinstance(entry, VariableEntry):
        for_types = declared[0].entry
        if not isinstance(for_types, VariableEntry):
            is_conditional = _is_conditional(real)
            shown = replace(
                for_types, varies=True, is_placeholder=True, is_conditional=is_conditional
            )
            return _with(declared[0], shown)
        entry = replace(entry, annotation=for_types.annotation or entry.annotation)
    if varies or _is_conditional(real):
        entry = replace(entry, varies=varies, is_conditional=_is_conditional(real))
    return _with(chosen, entry)


def _is_conditional(real: list[Binding]) -> bool:
    return len(real) == 1 and any(typing_side(branch) is None for branch in real[0].path)


def _is_none(entry: Entry) -> bool:
    return isinstance(entry, VariableEntry) and entry.value == "None"


def _is_typing_only(binding: Binding) -> bool:
    return any(map(typing_side, binding.path)) or binding.entry.is_typing_only


def _with(binding: Binding, entry: Entry) -> Entries:
    return {**binding.entries, binding.name: entry}


def module_facts(
    tree: ast.Module, package: str, text: bytes
) -> tuple[ModuleEntry, list[Binding], Entries]:
    """A module's own facts, its definitions, and the names it creates by other means."""
    found, stars = [], []
    literals: dict[str, ast.expr] = {}
    for binding in bindings(tree, package):
        if binding.name == "*":
            if isinstance(binding.entry, ImportEntry) and not _is_typing_only(binding):
                stars.append(binding.entry.source.module)
            continue
        found.append(binding)
        if isinstance(binding.statement, ast.Assign | ast.AnnAssign) and binding.statement.value:
            literals.setdefault(binding.name, binding.statement.value)

    extra: Entries = {}
    is_open = False
    for binding in found:
        if binding.name == "__getattr__" and isinstance(binding.statement, ast.FunctionDef):
            lazy = lazy_entries(binding.statement, literals, package)
            is_open |= lazy is None
            extra.update(lazy or {})
    for name in _global_names(tree, text):
        if name is None:
            is_open = True
        else:
            extra.setdefault(name, VariableEntry(is_conditional=True))
    exported = _exported(literals.get("__all__"), text)
    return ModuleEntry(is_open=is_open, stars=tuple(stars), exported=exported), found, extra


def add_extra(entries: Entries, name: str, extra: Entry) -> None:
    """Add a name that no statement binds, and keep what type checkers were told about it."""
    known = entries.get(name)
    if known is not None and not known.is_typing_only:
        return
    if known is None or (isinstance(extra, ImportEntry) and isinstance(known, VariableEntry)):
        entries[name] = extra
    else:
        entries[name] = replace(
            known, is_typing_only=False, is_lazy=extra.is_lazy, is_conditional=extra.is_conditional
        )


def _exported(literal: ast.expr | None, text: bytes) -> tuple[str, ...] | None:
    """`__all__`, unless the module goes on to change it."""
    if (
        not isinstance(literal, ast.List | ast.Tuple)
        or b"__all__ +=" in text
        or b"__all__." in text
    ):
        return None
    names = [getattr(item, "value", None) for item in literal.elts]
    return tuple(sorted(map(str, names))) if all(isinstance(name, str) for name in names) else None


def _global_names(tree: ast.Module, text: bytes) -> Iterator[str | None]:
    """Names bound through `global` or `globals()`. None stands for a computed one."""
    for each in nested_statements(tree) if b"global" in text else ():
        if isinstance(each, ast.Global):
            yield from each.names
    for statement in tree.body if b"globals" in text else ():
        # These two only cache or forward the names that the module has anyway.
        is_accessor = getattr(statement, "name", "") in ("__getattr__", "__setattr__")
        for node in nodes_below(statement):
            match node:
                case (
                    ast.Subscript(value=ast.Call(func=function), ctx=ast.Store())
                    | ast.Attribute(value=ast.Call(func=function), attr="update" | "setdefault")
                ) if dotted(function) == "globals" and not is_accessor:
                    key = getattr(node, "slice", None)
                    yield str(key.value) if isinstance(key, ast.Constant) else None
