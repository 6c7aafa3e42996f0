"""The backend's classes laid over vLLM's, and what a term stands for on a release."""

import ast
import builtins
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._moved.rows import ROWS
from ..._shims.registry import BASE_CLASSES
from ..index.api import Api
from ..index.facts import Table
from ..index.index import Index
from ..index.lineage import Lineages
from ..index.names import UNKNOWN, Symbol, is_vllm
from ..index.reader import remembered
from .terms import UNREAD, Term, attribute, choice, term, text_of
from .uses import ScannedModule

SHIMS = "vllm_compat"
CONTAINERS = ("list", "tuple", "set", "frozenset", "dict")
_SCALARS = ("int", "float", "bool", "str", "bytes")
_WRAPPERS = ("ClassVar", "Final", "InitVar")
_SEQUENCES = ("list", "set", "frozenset", "Sequence", "Iterable", "deque")
_ITERATORS = ("enumerate", "zip", "reversed", "sorted", "list")
_COPIES = ("copy:copy", "copy:deepcopy", "dataclasses:replace")
_MOST_ASSIGNMENTS = 8
PROPERTIES = {"property", "cached_property"}
# These leave a function's parameters and result as they are.
PLAIN_DECORATORS = {
    *("staticmethod", "classmethod", "abstractmethod", "override", "final", "deprecated"),
    *("cache", "lru_cache", "inference_mode", "no_grad", "instrument", "wraps"),
}


class Value(NamedTuple):
    """`kind` is one of:

    - "ref": a module, class or function itself
    - "instance": of the class or of a subclass. "self": the same, in one of its methods
    - "method": a function that was taken from `items[0]`
    - "super": the classes after this one
    - "builtin": a list, a float or the like, with the types of its items
    - "foreign": an object of another library
    """

    kind: str
    symbol: Symbol
    items: tuple["Value | None", ...] = ()


def builtin(name: str, *items: Value | None) -> Value:
    return Value("builtin", Symbol("builtins", name), items)


NONE = builtin("None")


class Model(Api):
    def __init__(self, index: Index, modules: Mapping[str, ScannedModule]) -> None:
        super().__init__(index)
        self.modules = modules
        self.lineages = Lineages(Api(index))
        self._bases = {each.symbol: each.bases for m in modules.values() for each in m.classes}
        self._tables: dict[str, Table] = {name: each.table for name, each in modules.items()}
        shims = self._tables.setdefault(SHIMS, {})
        for name, base in BASE_CLASSES.items():
            shims[name] = {"k": "class"}
            shims.update(
                {f"{name}.{member}": {"k": "def", "varies": True} for member in base.adapted}
            )

    def truth(self, condition: Term) -> object:
        raise NotImplementedError

    def covers(self, module: str) -> bool:
        return module in self._tables or is_vllm(module)

    def about(self, symbol: Symbol, field: str) -> Any:
        table = self._tables.get(symbol.module)
        if table is None:
            return super().about(symbol, field)
        entry = table.get(symbol.name)
        return entry and entry.get(field)

    def module(self, name: str) -> Symbol | None:
        return super().module(name) if is_vllm(name) else Symbol(name)

    def lookup(self, module: str, name: str, for_typing: bool) -> Symbol | None:
        if module == f"{SHIMS}.moves":
            if name in ROWS:
                return self.moved(Symbol.parse(ROWS[name]))
            return UNKNOWN if name.startswith("__") else None
        if module == SHIMS:
            return Symbol(f"{SHIMS}.moves") if name == "moves" else Symbol(module, name)
        if module not in self.modules:
            return super().lookup(module, name, for_typing)
        found = self.value(term("global", module, name))
        return found.symbol if found and found.kind == "ref" else UNKNOWN

    @remembered(in_a_cycle=UNKNOWN)
    def moved(self, address: Symbol) -> Symbol | None:
        """What `resolve` gives."""
        head, dot, members = address.name.partition(".")
        homes = (
            home
            for lineage in self.lineages.of(Symbol(address.module, head))
            for home, releases in lineage.items()
            if self.is_among(releases)
        )
        found = (self.find(Symbol(home.module, f"{home.name}{dot}{members}")) for home in homes)
        return next(filter(None, found), None) or self.find(address)

    def base_symbols(self, cls: Symbol) -> list[Symbol]:
        if cls.module == SHIMS and cls.name in BASE_CLASSES:
            return [self.moved(Symbol.parse(BASE_CLASSES[cls.name].upstream)) or UNKNOWN]
        if cls not in self._bases:
            return super().base_symbols(cls)
        values = map(self.value, self._bases[cls])
        return [each.symbol if each and each.kind == "ref" else UNKNOWN for each in values]

    def value(self, expression: Term) -> Value | None:
        return None if expression is UNREAD else self._value(expression)

    @remembered(in_a_cycle=None)
    def _value(self, expression: Term) -> Value | None:
        evaluate = getattr(self, f"_of_{expression.op}", None)
        return evaluate(*expression.args) if evaluate else None

    def _of_const(self, constant: object) -> Value | None:
        return NONE if constant is None else builtin(type(constant).__name__)

    def _of_global(self, module: str, name: str) -> Value | None:
        scanned = self.modules.get(module)
        if scanned is None:
            found = self.lookup(module, name, True)
            if found is not None:
                return self.value_of(found)
        elif name in scanned.names and scanned.names[name] is not term(
            "import", Symbol(module, name)
        ):
            return self.value(scanned.names[name])
        elif f"{module}.{name}" in self.modules:
            return Value("ref", Symbol(f"{module}.{name}"))
        else:
            for source in reversed(scanned.stars):
                starred = self.value(term("import", Symbol(source, name)))
                if starred and self.covers(starred.symbol.module):
                    return starred
        return Value("ref", Symbol("builtins", name)) if hasattr(builtins, name) else None

    def _of_import(self, address: Symbol) -> Value | None:
        if (
            f"{address.module}.{address.name}" in self.modules
            and address.module not in self.modules
        ):
            return Value("ref", Symbol(f"{address.module}.{address.name}"))
        if address.module in self.modules and address.name:
            return self.value(term("global", *address))
        return self.value_of(self.find(address, True))

    def _of_defined(self, symbol: Symbol) -> Value:
        return Value("ref", symbol)

    def _of_self(self, cls: Symbol) -> Value:
        return Value("self", cls)

    def _of_super(self, cls: Symbol) -> Value:
        return Value("super", cls)

    def _of_argument(self, position: int, value: Term) -> Value | None:
        return self.value(value)

    def _of_annotated(self, module: str, text: str) -> Value | None:
        return self._annotation(module, _parsed(text))

    def _of_inherited(self, cls: Symbol, method: str, name: str) -> Value | None:
        types = (self.parameter_type(base.child(method), name) for base in self.mro(cls)[1:])
        return next(filter(None, types), None)

    def _of_narrowed(self, before: Term, cls: Term) -> Value | None:
        found, known = self.value(cls), self.value(before)
        if not found or found.kind != "ref" or self.kind(found.symbol) != "class":
            return None
        is_wider = (
            known and known.kind in ("self", "instance") and found.symbol in self.mro(known.symbol)
        )
        return known if is_wider else Value("instance", found.symbol)

    def _of_choice(self, condition: Term, first: Term, second: Term) -> Value | None:
        one, other = self.value(first), self.value(second)
        if one == other:
            return one
        holds = self.truth(condition)
        if isinstance(holds, bool):
            return one if holds else other
        return other if one == NONE else one if other == NONE else None

    def _of_display(self, kind: str, *items: Term) -> Value | None:
        if kind == "tuple":
            return builtin(kind, *map(self.value, items))
        if kind == "list" and items:
            return builtin(kind, self.value(items[0]))
        return builtin(kind)

    def _of_table(self, *entries: Term) -> Value:
        return builtin("dict")

    def _of_item(self, iterable: Term) -> Value | None:
        found = self.value(iterable)
        if not found or found.kind != "builtin" or not found.items:
            return None
        is_uniform = found.symbol.name in (*_SEQUENCES, "dict") or builtin("...") in found.items
        return found.items[0] if is_uniform else None

    def _of_index(self, owner: Term, key: Term) -> Value | None:
        found = self.value(owner)
        if not found or found.kind != "builtin" or not found.items:
            return None
        if key.op == "display":
            return found if found.symbol.name == "list" else None
        if found.symbol.name == "dict":
            return found.items[-1] if len(found.items) == 2 else None
        if found.symbol.name == "tuple" and builtin("...") not in found.items:
            place = key.args[0] if key.op == "const" else None
            return (
                found.items[place] if type(place) is int and 0 <= place < len(found.items) else None
            )
        return self.value(term("item", owner)) if key.op != "unread" else None

    def _of_attr(self, owner_term: Term, name: str) -> Value | None:
        owner = self.value(owner_term)
        if owner is None or owner.kind in ("builtin", "foreign", "method"):
            return None
        if owner.kind == "ref" and not owner.symbol.name:
            if not self.covers(owner.symbol.module) and not owner.symbol.module.startswith(SHIMS):
                return Value("ref", owner.symbol.child(name))
            return self.value(term("import", owner.symbol.child(name)))
        if self.kind(owner.symbol) is None:
            return Value("ref", owner.symbol.child(name))
        found = self.member_of(owner, name)
        if found is None or self.about(found, "varies"):
            return None
        if self.kind(found) == "def":
            if PROPERTIES.isdisjoint(self.about(found, "decorators") or ()):
                return Value("method", found, (owner,))
            return (
                None
                if owner.kind == "ref"
                else self._declared(found, "returns") or self._inferred(found)
            )
        if self.kind(found) == "var" and self.is_enum(owner.symbol):
            return Value("instance", owner.symbol) if owner.kind == "ref" else None
        return self.value_of(found)

    def classes_of(self, owner: Value) -> tuple[Symbol, ...]:
        if self.kind(owner.symbol) != "class":
            return ()
        return self.mro(owner.symbol)[owner.kind == "super" :]

    def member_of(self, owner: Value, name: str) -> Symbol | None:
        """None also if a base that can't be read comes first."""
        for base in self.classes_of(owner):
            if base == UNKNOWN:
                break
            if self.about(base.child(name), "k"):
                return base.child(name)
        return None

    def _of_call(self, function: Term, *arguments: Term) -> Value | None:
        callee = self.value(function)
        if callee is None:
            owner = self.value(function.args[0]) if function.op == "attr" else None
            if owner and owner.symbol == Symbol("builtins", "dict") and len(owner.items) == 2:
                views = {"values": owner.items[1], "items": builtin("tuple", *owner.items)}
                if function.args[1] in views:
                    return builtin("Iterable", views[function.args[1]])
            adapter = owner and self.member_of(owner, function.args[1])
            if adapter and adapter.module == SHIMS:  # it takes other arguments, for the same result
                shim = Value("super", Symbol(SHIMS, adapter.name.partition(".")[0]))
                adapted = self.member_of(shim, function.args[1])
                return self.result_of(adapted) if adapted else None
            return None
        symbol = callee.symbol
        if callee.kind not in ("ref", "method"):
            return None
        if self.kind(symbol) == "class":
            return Value("instance", symbol)
        if self.kind(symbol) == "def":
            return self.result_of(symbol)
        if str(symbol) == f"{SHIMS}:resolve" and arguments and (address := text_of(arguments[0])):
            return self.value_of(self.moved(Symbol.parse(address)))
        if str(symbol) == "importlib:import_module" and arguments and text_of(arguments[0]):
            return self.value_of(self.module(arguments[0].args[0]))
        if str(symbol) in _COPIES and arguments:
            return self.value(arguments[0])
        if symbol.module == "builtins" and symbol.name in _ITERATORS and arguments:
            items = [self.value(term("item", each)) for each in arguments]
            if symbol.name in ("enumerate", "zip"):
                items = [builtin("int"), items[0]] if symbol.name == "enumerate" else items
                is_whole = symbol.name == "enumerate" or len(items) < 3  # later ones aren't kept
                return builtin("Iterable", builtin("tuple", *items) if is_whole else None)
            return builtin("Iterable" if symbol.name == "reversed" else "list", items[0])
        if symbol.module == "builtins":
            return builtin(symbol.name) if symbol.name in CONTAINERS + _SCALARS else None
        return Value("foreign", symbol) if symbol.module in ("torch", "numpy") else None

    def result_of(self, function: Symbol) -> Value | None:
        is_plain = PLAIN_DECORATORS.issuperset(self.about(function, "decorators") or ())
        if not is_plain or self.about(function, "async"):
            return None
        declared, length = self._declared(function, "returns"), self.about(function, "tuple")
        if length and (not declared or len(declared.items) != length):
            return builtin("tuple", *[None] * length)
        return declared if self.about(function, "returns") else self._inferred(function)

    def _inferred(self, symbol: Symbol) -> Value | None:
        """The undeclared type of the backend's own attribute, or of its function's result."""
        found = self.value(self.own_term(symbol))
        return found if found and found.kind == "instance" else None

    def own_term(self, symbol: Symbol) -> Term:
        module = self.modules.get(symbol.module)
        if module is None:
            return UNREAD
        if symbol.name in module.results:
            return module.results[symbol.name]
        values = list(dict.fromkeys(module.assigned.get(symbol.name, [UNREAD])))
        return functools.reduce(functools.partial(choice, UNREAD), values[:_MOST_ASSIGNMENTS])

    def parameter_type(self, function: Symbol, name: str) -> Value | None:
        for text in self.about(function, "params") or ():
            if text.startswith(f"{name}: "):
                annotation = text.removeprefix(f"{name}: ").partition(" = ")[0]
                return self.value(term("annotated", function.module, annotation))
        return None

    def value_of(self, symbol: Symbol | None) -> Value | None:
        if symbol is None or symbol == UNKNOWN:
            return None
        if self.kind(symbol) != "var":
            return None if symbol.name and self.about(symbol, "varies") else Value("ref", symbol)
        if self.about(symbol, "type"):
            return self._declared(symbol, "type")
        origin = self.about(symbol, "value")
        if origin in (None, "None") or self.about(symbol, "varies"):
            return self._inferred(symbol)
        return self.value(_origin(symbol, _parsed(origin)))

    def _declared(self, symbol: Symbol, field: str) -> Value | None:
        text = self.about(symbol, field)
        return self.value(term("annotated", symbol.module, text)) if text else None

    def _annotation(self, module: str, node: ast.expr | None) -> Value | None:
        match node:
            case ast.Constant(value=constant):
                return builtin("...") if constant is ... else NONE if constant is None else None
            case ast.BinOp(left=left, right=right):
                options = {self._annotation(module, left), self._annotation(module, right)} - {NONE}
                return options.pop() if len(options) == 1 else None
            case ast.Subscript(value=generic, slice=inner):
                name = ast.unparse(generic).rpartition(".")[2]
                items = getattr(inner, "elts", [inner])
                if name in _WRAPPERS:
                    return self._annotation(module, inner)
                if name in CONTAINERS + _SEQUENCES:
                    return builtin(name, *(self._annotation(module, item) for item in items))
                return self._annotation(module, generic)
            case ast.Name() | ast.Attribute():
                found = self.value(_origin(Symbol(module), node))
                if found is None or found.kind != "ref":
                    return None
                if self.kind(found.symbol) == "class":
                    return Value("instance", found.symbol)
                if found.symbol.module == "builtins" and found.symbol.name in CONTAINERS + _SCALARS:
                    return builtin(found.symbol.name)
                if found.symbol.module in ("torch", "numpy"):
                    return Value("foreign", found.symbol)
        return None


@functools.cache
def _parsed(text: str) -> ast.expr | None:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return None


def _origin(variable: Symbol, node: ast.expr | None) -> Term:
    """The term for an entry's `value`."""
    match node:
        case ast.Name(id="self") if "." in variable.name:
            return term("self", Symbol(variable.module, variable.name.rpartition(".")[0]))
        case ast.Name(id=name):
            return term("global", variable.module, name)
        case ast.Attribute(value=owner, attr=name):
            return attribute(_origin(variable, owner), name)
        case ast.Call(func=function):
            return term("call", _origin(variable, function))
        case ast.Subscript(slice=annotation):
            return term("annotated", variable.module, ast.unparse(annotation))
    return UNREAD
