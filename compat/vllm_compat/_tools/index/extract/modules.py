"""The facts about one module."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ..facts import Entry, Table
from .blocks import Path, assignments, statements, typing_side
from .classes import class_entries, variable_entry
from .expressions import dotted, last_name
from .functions import Function, function_entry
from .imports import import_entries
from .lazy_names import lazy_entries


class Binding(NamedTuple):
    """One statement's definition of one top-level name, with a class's members."""

    name: str
    entries: Table
    path: Path
    statement: ast.stmt


def bindings(tree: ast.Module, package: str) -> Iterator[Binding]:
    """Every definition in a module, in order. `del` gives one with no entries."""
    for statement, path in statements(tree.body):
        for name, entries in _bound_by(statement, package):
            yield Binding(name, entries, path, statement)


def _bound_by(statement: ast.stmt, package: str) -> Iterator[tuple[str, Table]]:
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
        yield name, {name: {"k": "var"}}
    for target, annotation, value in assignments(statement):
        if isinstance(target, ast.Name):
            entry = variable_entry(annotation, value)
            if annotation is not None and value is None:
                entry["typing"] = True  # a declaration binds nothing
            yield target.id, {target.id: entry}


def merge(candidates: list[Binding]) -> Table:
    """One name's entries, from all the statements that define it."""
    name = candidates[0].name
    declared = [b for b in candidates if b.entries and _is_typing_only(b)]
    real: list[Binding] = []
    for binding in candidates:
        if binding in declared:
            continue
        # A later definition replaces those that can't be reached without passing it.
        real = [earlier for earlier in real if earlier.path[: len(binding.path)] != binding.path]
        if binding.entries:
            real.append(binding)
    if not real:
        return _with(declared[0], typing=True) if declared else {}

    chosen = next((b for b in real if b.entries[name].get("value") != "None"), real[0])
    facts: Entry = {}
    if any(other.entries != chosen.entries for other in real):
        facts["varies"] = True
    if len(real) == 1 and any(typing_side(branch) is None for branch in chosen.path):
        facts["conditional"] = True
    if declared and chosen.entries[name]["k"] == "var":
        for_types = declared[0].entries[name]
        if for_types["k"] != "var":  # at run time there is only a placeholder
            return _with(declared[0], **{**facts, "varies": True, "placeholder": True})
        if "type" in for_types:
            facts["type"] = for_types["type"]
    return _with(chosen, **facts)


def _is_typing_only(binding: Binding) -> bool:
    return any(map(typing_side, binding.path)) or "typing" in binding.entries[binding.name]


def _with(binding: Binding, **facts: object) -> Table:
    return {**binding.entries, binding.name: {**binding.entries[binding.name], **facts}}


def module_facts(tree: ast.Module, package: str, text: bytes) -> tuple[Entry, list[Binding], Table]:
    """A module's own facts, its definitions, and the names it creates by other means."""
    info: Entry = {}
    found = []
    literals: dict[str, ast.expr] = {}
    for binding in bindings(tree, package):
        if binding.name == "*":
            if not any(map(typing_side, binding.path)):
                info.setdefault("stars", []).append(binding.entries["*"]["to"].removesuffix(":*"))
            continue
        found.append(binding)
        if isinstance(binding.statement, ast.Assign | ast.AnnAssign) and binding.statement.value:
            literals.setdefault(binding.name, binding.statement.value)
    if (exported := _exported(literals.get("__all__"), text)) is not None:
        info["all"] = exported

    extra: Table = {}
    for binding in found:
        if binding.name == "__getattr__" and isinstance(binding.statement, ast.FunctionDef):
            lazy = lazy_entries(binding.statement, literals, package)
            if lazy is None:
                info["open"] = True
            extra.update(lazy or {})
    if b"global" in text:
        _add_globals(tree, info, extra)
    return info, found, extra


def add_extra(entries: Table, name: str, extra: Entry) -> None:
    """Add a name that no statement binds, and keep what type checkers were told about it."""
    known = entries.get(name)
    if known is None:
        entries[name] = extra
    elif known.get("typing"):
        declared = {key: value for key, value in known.items() if key != "typing"}
        if extra["k"] == "import" and known["k"] == "var":
            declared = {}
        entries[name] = {**extra, **declared}


def _exported(literal: ast.expr | None, text: bytes) -> list[str] | None:
    """`__all__`, unless the module goes on to change it."""
    if (
        not isinstance(literal, ast.List | ast.Tuple)
        or b"__all__ +=" in text
        or b"__all__." in text
    ):
        return None
    names = [getattr(item, "value", None) for item in literal.elts]
    return sorted(map(str, names)) if all(isinstance(name, str) for name in names) else None


def _add_globals(tree: ast.Module, info: Entry, extra: Table) -> None:
    """Names bound through `global` or `globals()`."""
    for statement in tree.body:
        # These two only cache or forward the names that the module has anyway.
        is_accessor = getattr(statement, "name", "") in ("__getattr__", "__setattr__")
        for node in ast.walk(statement):
            match node:
                case ast.Global(names=names):
                    for name in names:
                        extra.setdefault(name, {"k": "var", "conditional": True})
                case (
                    ast.Subscript(value=ast.Call(func=function), ctx=ast.Store())
                    | ast.Attribute(value=ast.Call(func=function), attr="update" | "setdefault")
                ) if dotted(function) == "globals" and not is_accessor:
                    key = getattr(node, "slice", None)
                    if isinstance(key, ast.Constant):
                        extra.setdefault(str(key.value), {"k": "var", "conditional": True})
                    else:
                        info["open"] = True
