"""The names that a module serves through `__getattr__`."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from ..model.entries import Entries, Entry, ImportEntry, VariableEntry
from ..model.symbols import Symbol
from .expressions import dotted
from .imports import absolute, import_entries


def lazy_entries(
    function: ast.FunctionDef, literals: dict[str, ast.expr], package: str
) -> Entries | None:
    """An entry for each name that it tests for, or None if it may serve any name."""
    if not function.args.args:
        return None
    parameter = function.args.args[0].arg
    imports: Entries = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name, entry in import_entries(node, package):
                imports.setdefault(name, entry)
    returned = _returned_names(function)

    entries: Entries = {}
    reads_globals = False
    for choice in _choices(function, parameter):
        reads_globals |= isinstance(choice, ast.Call) and dotted(choice.func) == "globals"
        table = literals.get(choice.id) if isinstance(choice, ast.Name) else choice
        for name, value in _items(table):
            served = imports.get(returned.get(name, name)) or _from_table(name, value, package)
            entries.setdefault(name, replace(served, is_lazy=True))
    return entries if entries or reads_globals else None


def _choices(function: ast.FunctionDef, parameter: str) -> Iterator[ast.expr]:
    """What the parameter is compared with or looked up in."""
    for node in ast.walk(function):
        match node:
            case (
                ast.Compare(left=ast.Name(id=name), comparators=[choice])
                | ast.Subscript(value=choice, slice=ast.Name(id=name))
                | ast.Call(func=ast.Attribute(value=choice, attr="get"), args=[ast.Name(id=name)])
            ) if name == parameter:
                yield choice


def _returned_names(function: ast.FunctionDef) -> dict[str, str]:
    """For `if name == "old": ...; return new`, old mapped to new."""
    returned = {}
    for node in ast.walk(function):
        match node:
            case ast.If(
                test=ast.Compare(ops=[ast.Eq()], comparators=[ast.Constant(value=str(old))]),
                body=[*_, ast.Return(value=ast.Name(id=new))],
            ):
                returned[old] = new
    return returned


def _items(table: ast.expr | None) -> Iterator[tuple[str, object]]:
    """The string keys of a literal, each with its value if that is a constant."""
    keys: list[ast.expr | None] = [table]
    values: list[ast.expr] = []
    if isinstance(table, ast.Dict):
        keys, values = table.keys, table.values
    elif isinstance(table, ast.List | ast.Tuple | ast.Set):
        keys = list(table.elts)
    elif isinstance(table, ast.Call) and len(table.args) == 1:  # frozenset({...})
        yield from _items(table.args[0])
    for index, key in enumerate(keys):
        if isinstance(key, ast.Constant) and isinstance(key.value, str):
            yield key.value, getattr(values[index], "value", None) if values else None


def _from_table(name: str, value: object, package: str) -> Entry:
    """A table's value may be `.module:Name`, `absolute.module` or a submodule's bare name."""
    if not isinstance(value, str) or not value.replace(":", ".").replace(".", "_").isidentifier():
        return VariableEntry()
    module, _, target = value.partition(":")
    level = len(module) - len(module.lstrip(".")) if "." in module else 1
    return ImportEntry(source=Symbol(absolute(module.lstrip("."), level, package), target or name))
