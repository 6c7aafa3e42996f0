"""The flags that `vllm serve` accepts, from the functions that fill its parser."""

import ast
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ..model.entries import ClassEntry, Entry, ImportEntry, VariableEntry, decode
from ..model.facts import HOMES, Table
from ..model.symbols import Symbol
from .expressions import last_name

_ROOT = "make_arg_parser"  # in a module named cli_args; other commands have their own
_METHOD = "add_cli_args"
_SWITCH = "BooleanOptionalAction"
_PAIRING_SWITCH = "EnableDisableAction"  # which takes its place where a release has it
_OPPOSITES = {"--enable-": "--disable-", "--disable-": "--enable-"}
_MOST_IMPORTS = 8


class Field(NamedTuple):
    owner: str
    name: str


class Option(NamedTuple):
    """One call of `add_argument`."""

    flags: tuple[str, ...]
    is_switch: bool
    """It names the action that adds `--no-` forms."""
    field: Field | None
    """The dataclass field whose type decides on the action."""


class Filler(NamedTuple):
    """A function that adds to a parser."""

    options: tuple[Option, ...]
    delegates: tuple[str, ...]
    """The classes whose `add_cli_args` it calls."""
    adds_own_fields: bool
    """It makes a flag of each field of the class that it is called on."""


Fillers = dict[str, Filler]
"""One module's, by qualified name."""


def fillers_in(tree: ast.Module) -> Fillers:
    found = {}
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef) and statement.name == _ROOT:
            found[_ROOT] = _filler(statement)
        elif isinstance(statement, ast.ClassDef):
            for member in statement.body:
                if isinstance(member, ast.FunctionDef) and member.name == _METHOD:
                    found[f"{statement.name}.{_METHOD}"] = _filler(member)
    return found


def _filler(function: ast.FunctionDef) -> Filler:
    values: dict[str, ast.expr] = {}
    looped: dict[str, list[str]] = {}
    calls = []
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                values.setdefault(name, value)
            case ast.For(target=target, iter=ast.List(elts=rows) | ast.Tuple(elts=rows)):
                looped[last_name(_first(target))] = _texts([_first(row) for row in rows])
            case ast.Call(func=ast.Attribute()):
                calls.append(node)

    options, delegates, adds_own_fields = [], [], False
    for call in calls:
        match call:
            case ast.Call(func=ast.Attribute(value=owner, attr="add_cli_args")):
                delegates.append(last_name(owner))
            case ast.Call(func=ast.Attribute(attr="add_argument"), args=args):
                if any(isinstance(each, ast.JoinedStr) for each in args):
                    adds_own_fields = True
                elif args and isinstance(args[0], ast.Name):
                    options += [_option([f], call, values) for f in looped.get(args[0].id, ())]
                else:
                    options.append(_option(_texts(args), call, values))
    return Filler(tuple(options), tuple(delegates), adds_own_fields)


def _first(node: ast.expr) -> ast.expr:
    return node.elts[0] if isinstance(node, ast.Tuple) and node.elts else node


def _texts(nodes: list[ast.expr]) -> list[str]:
    return [str(node.value) for node in nodes if isinstance(node, ast.Constant)]


def _option(names: list[str], call: ast.Call, values: Mapping[str, ast.expr]) -> Option:
    flags = tuple(name for name in names if name.startswith("-"))
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    if "action" in keywords:
        return Option(flags, last_name(keywords["action"]) == _SWITCH, None)
    return Option(flags, False, _field(keywords.get(None), values))


def _field(options: ast.expr | None, values: Mapping[str, ast.expr]) -> Field | None:
    """The field in `**kwargs["name"]`, after `kwargs = get_kwargs(Owner)`."""
    if isinstance(options, ast.Name):
        options = values.get(options.id)
    match options:
        case ast.Dict(keys=[None, *_], values=[spread, *_]):
            return _field(spread, values) if isinstance(spread, ast.Subscript) else None
        case ast.Subscript(value=ast.Name(id=table), slice=ast.Constant(value=str(name))):
            match values.get(table):
                case ast.Call(args=[owner]):
                    return Field(last_name(owner), name)
    return None


def flags_table(table_of: Callable[[str], Table], fillers: Mapping[str, Fillers]) -> Table:
    """Each flag, with the main flag of its option. `fillers` go by the module's name."""
    release = _Release(table_of, fillers)
    table: Table = {}
    for module, found in sorted(fillers.items()):
        if module.endswith(".cli_args") and _ROOT in found:
            table.update({"--help": "--help", "-h": "--help"})
            for flags in release.options(Symbol(module, _ROOT), None):
                main = next((flag for flag in flags if flag.startswith("--")), flags[0])
                table.update(dict.fromkeys(flags, main))
    return table


class _Release:
    def __init__(self, table_of: Callable[[str], Table], fillers: Mapping[str, Fillers]) -> None:
        self._table_of, self._fillers = table_of, fillers
        self._pairs_switches = _PAIRING_SWITCH in table_of(HOMES)
        self._fields = functools.cache(self._fields_of)
        self._seen: set[tuple[Symbol, Symbol | None]] = set()

    def options(self, function: Symbol, cls: Symbol | None) -> Iterator[tuple[str, ...]]:
        """The flags of each option that a function adds, when it is called on `cls`."""
        if (function, cls) in self._seen:
            return
        self._seen.add((function, cls))
        filler = self._fillers[function.module][function.name]
        for flags, is_switch, field in filler.options:
            owner = self._class(function.module, field.owner) if field else None
            if owner and field:
                is_switch = _is_boolean(self._fields(owner).get(field.name, ""))
            if flags:
                yield self._forms(flags, is_switch)
        if cls and filler.adds_own_fields:
            for name, annotation in self._fields(cls).items():
                yield self._forms((f"--{name.replace('_', '-')}",), _is_boolean(annotation))
        for name in filler.delegates:
            lineage = self._lineage(self._class(function.module, name))
            for each in lineage:
                method = Symbol(each.module, f"{each.name}.{_METHOD}")
                if method.name in self._fillers.get(method.module, {}):
                    yield from self.options(method, lineage[0])
                    break

    def _forms(self, flags: tuple[str, ...], is_switch: bool) -> tuple[str, ...]:
        if not is_switch:
            return flags
        forms = [*flags, *(f"--no-{flag[2:]}" for flag in flags if flag.startswith("--"))]
        if self._pairs_switches:
            for prefix, opposite in _OPPOSITES.items():
                forms += [opposite + f.removeprefix(prefix) for f in flags if f.startswith(prefix)]
        return tuple(forms)

    def _find(self, module: str, name: str) -> Entry | None:
        plain = self._table_of(module).get(name)
        return decode(plain) if plain else None

    def _class(self, module: str, name: str) -> Symbol | None:
        for _ in range(_MOST_IMPORTS):
            entry = self._find(module, name)
            if not isinstance(entry, ImportEntry):
                return Symbol(module, name) if isinstance(entry, ClassEntry) else None
            module, name = entry.source.module, entry.source.name
        return None

    def _lineage(self, cls: Symbol | None) -> list[Symbol]:
        """A class and its bases, the nearest first."""
        found = [cls] if cls else []
        for each in found:
            bases = (self._class(each.module, base) for base in self._entry(each).bases)
            found += [base for base in bases if base and base not in found]
        return found

    def _entry(self, cls: Symbol) -> ClassEntry:
        entry = self._find(*cls)
        assert isinstance(entry, ClassEntry)
        return entry

    def _fields_of(self, cls: Symbol) -> dict[str, str]:
        """Each field's annotation."""
        fields = {}
        for each in reversed(self._lineage(cls)):
            for name in self._entry(each).fields:
                entry = self._find(each.module, f"{each.name}.{name}")
                annotation = entry.annotation if isinstance(entry, VariableEntry) else None
                if annotation and not annotation.startswith(("ClassVar", "InitVar")):
                    fields[name] = annotation
        return fields


def _is_boolean(annotation: str) -> bool:
    """A field that may also be a string takes a value, so it has no `--no-` form."""
    members = annotation.split(" | ")
    return "bool" in members and "str" not in members
