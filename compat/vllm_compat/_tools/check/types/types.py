"""What a term stands for on the release being asked about."""

import builtins
import functools
from collections.abc import Callable
from typing import NamedTuple

from ...index.model.releases import Releases
from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ...index.query.api import Api
from ...index.query.reader import remembered
from ...index.query.trail import TRAIL, Read, folded, note
from ..model.knowledge.calls import LIBRARY, Known, known_at
from ..model.knowledge.python import ARRAY_LIBRARIES, BUILTIN_TYPES, PLAIN_DECORATORS, PROPERTIES
from ..model.terms import (
    UNREAD,
    And,
    Annotated,
    Attr,
    Awaited,
    Call,
    Choice,
    Compare,
    Const,
    Defined,
    Display,
    Global,
    Import,
    Inherited,
    Item,
    Narrowed,
    Not,
    Opaque,
    Or,
    Other,
    Parameter,
    Raises,
    Self,
    Subscript,
    Succeeds,
    Super,
    Table,
    Term,
    Unread,
    Unspelt,
    When,
    Works,
    attribute,
    is_typing_test,
    text_of,
)
from . import containers
from .annotations import annotated, origin_term
from .backend import Backend
from .callers import Callers
from .copies import Copies
from .grafts.hosts import Hosts
from .history import History
from .kept import Kept
from .overlay import BackendOverlay
from .parameters import Parameters
from .several import Held, OneOf, one_of, options_of, sole
from .values import (
    NONE,
    Adapted,
    Builtin,
    Foreign,
    Instance,
    Method,
    Owner,
    Ref,
    SelfInstance,
    SuperProxy,
    Value,
    builtin,
    dotted,
    tuple_of,
)
from .workers import Workers

Truth = Callable[[Term], bool | None]
"""Whether a condition holds on the release being asked about. None if that can't be told."""
FieldAt = Callable[[Term, str], Term]
"""What `get_field` reads from an object at a path, on that release."""


class _Possible(NamedTuple):
    held: tuple[Held, ...]
    values: tuple[Value | None, ...]
    read: Read | None


_NOTHING_KNOWN = (None,)
_CONTEXT_MANAGERS = {"contextmanager", "asynccontextmanager"}
_TYPE, _CAST = Symbol("builtins", "type"), Symbol("typing", "cast")


class Types:
    def __init__(self, backend: Backend, history: History, truth: Truth, field: FieldAt) -> None:
        self.api = Api(history.api.index, BackendOverlay(backend, self))
        self.reader, self._facts, self._names = self.api.reader, self.api.facts, self.api.names
        self._backend, self._history, self._truth = backend, history, truth
        self._field, self.copies = field, Copies(backend, self.api)
        self._modules, self.callers = backend.modules, Callers(backend, self)
        self.workers, self.kept = Workers(backend, self), Kept(backend, self)
        self.hosts = Hosts(backend.grafts, self)
        self.parameters = Parameters(self, self.callers, self.kept, self.hosts, self.workers)
        self._possible: dict[Term, _Possible] = {}
        """As `once` would keep them, but `value` looks without asking."""
        self._possible[UNREAD] = _Possible(_NOTHING_KNOWN, _NOTHING_KNOWN, None)

    def forget(self) -> None:
        self._possible = {UNREAD: self._possible[UNREAD]}

    def possible(self, term: Term) -> tuple[Value | None, ...]:
        """Each value that the term has on some release. Rules ask only where one can matter."""
        return self._on_any_release(term).values

    def possible_options(self, term: Term) -> tuple[Value, ...]:
        """Each of the `options` that the term has on some release."""
        held = self._on_any_release(term).held
        return tuple({option: None for each in held for option in options_of(each)})

    def may_be_several(self, term: Term) -> bool:
        return any(isinstance(each, OneOf) for each in self._on_any_release(term).held)

    def _on_any_release(self, term: Term) -> _Possible:
        if known := self._possible.get(term):
            if known.read:
                note(known.read)
            return known
        start = len(TRAIL)
        found: tuple[Held, ...] = _NOTHING_KNOWN
        values: tuple[Value | None, ...] = _NOTHING_KNOWN
        if not isinstance(term, Attr) or self._may_own(term.owner):
            ask = functools.partial(self._value, term)
            answers = self.reader.across(self.api.index.everywhere, ask)
            found = tuple({value: None for _, value in answers})
            values = tuple({sole(each): None for each in found})
        known = self._possible[term] = _Possible(found, values, folded(start))
        return known

    def _may_own(self, term: Term) -> bool:
        return any(isinstance(each, Owner | OneOf) for each in self._on_any_release(term).held)

    def value(self, term: Term) -> Value | None:
        """None also if it is one of several."""
        found = self.held(term)
        return None if isinstance(found, OneOf) else found

    def options(self, term: Term) -> tuple[Value, ...]:
        """Its one value, or each of several. A use is broken only if it is with every one."""
        return options_of(self.held(term))

    def held(self, term: Term) -> Held:
        known = self._possible.get(term)
        if known is None or len(known.held) > 1:
            return self._value(term)
        if known.read:
            note(known.read)
        return known.held[0]

    @remembered(in_a_cycle=None)
    def _value(self, term: Term) -> Held:
        match term:  # the commonest first
            case Attr():
                return self._attribute(self.held(term.owner), term.name)
            case Global():
                return self._global(term.module, term.name)
            case Call():
                return self._call(term)
            case Annotated():
                return annotated(term.module, term.text, self._instance_of)
            case Import():
                return self._import(term.address) or self._once_mended(term.address)
            case Choice():
                return self._choice(term)
            case Subscript(owner, key):
                return self._subscript(owner, key)
            case Parameter():
                return self.parameters.held_by(term)
            case Item(Display("tuple", items)):
                return one_of(*map(self.held, items))
            case Item(iterable):
                return containers.item_of(self.value(iterable))
            case Defined(symbol):
                return Ref(symbol)
            case Self(cls):
                return self.hosts.self_in(cls) or SelfInstance(cls)
            case Super(cls):
                return SuperProxy(cls)
            case Const(constant):
                return NONE if constant is None else builtin(type(constant).__name__)
            case Unspelt(type_name):
                return builtin(type_name)
            case Display("tuple", items):
                return builtin("tuple", *map(self.value, items))
            case Display("list", (first, *_)):
                return builtin("list", self.value(first))
            case Display(kind):
                return builtin(kind)
            case Table():
                return builtin("dict")
            case Inherited(cls, method, name):
                bases = self._names.mro(cls)[1:]
                types = (self.parameter_type(base.child(method), name) for base in bases)
                return next(filter(None, types), None)
            case Narrowed(before, Annotated() as declared):
                return self._declared_self(self.value(before), self.value(declared))
            case Narrowed(before, Display("tuple", classes)):
                return one_of(*(self._narrowed(self.value(before), self.value(e)) for e in classes))
            case Narrowed(before, cls_term):
                return self._narrowed(self.value(before), self.value(cls_term))
            case Or(parts):
                return one_of(*map(self.held, parts))
            case Other() | Not() | And() | Compare() | When() | Works():
                return None
            case Unread() | Opaque() | Raises() | Succeeds():
                return None

    @remembered(in_a_cycle=UNKNOWN)
    def moved(self, address: Symbol) -> Symbol | None:
        """What `resolve` gives."""
        return self._at_home(address, self._history.resolved_homes(address))

    @remembered(in_a_cycle=UNKNOWN)
    def followed(self, address: Symbol) -> Symbol | None:
        """As `moved`, but also through the moves that only the user's own releases show."""
        return self._at_home(address, self._history.meant_homes(address))

    def _at_home(self, address: Symbol, homes: list[tuple[Symbol, Releases]]) -> Symbol | None:
        for home, releases in homes:
            if self.reader.is_among(releases) and (found := self._names.find(home)):
                return found
        return self._names.find(address)

    def classes_of(self, owner: Value) -> tuple[Symbol, ...]:
        """The classes in which an attribute of it is looked up."""
        if self._facts.kind(owner.symbol) != "class":
            return ()
        classes = self._names.mro(owner.symbol)
        return classes[1:] if isinstance(owner, SuperProxy) else classes

    @remembered(in_a_cycle=None)
    def member_of(self, owner: Value, name: str) -> Symbol | None:
        """None also if a base that can't be read comes first."""
        classes = self.classes_of(owner)
        # Read from the class itself, it is likelier to be the original that is being saved.
        if not isinstance(owner, Ref) and (grafted := self.hosts.member(classes, name)):
            return grafted
        for base in classes:
            if base == UNKNOWN or self._names.may_override(base):
                break
            if self._facts.has(member := base.child(name)):
                return member
        return None

    def is_method(self, member: Symbol) -> bool:
        is_function = self._facts.kind(member) == "def"
        return is_function and PROPERTIES.isdisjoint(self._facts.decorators(member))

    def value_of(self, symbol: Symbol | None) -> Value | None:
        """What reading a module, a module's name or a class's variable gives."""
        return sole(self._held_by(symbol))

    def _held_by(self, symbol: Symbol | None) -> Held:
        facts = self._facts
        if symbol is None or symbol == UNKNOWN:
            return None
        if facts.kind(symbol) != "var":
            return None if symbol.name and facts.varies(symbol) else Ref(symbol)
        if annotation := facts.annotation(symbol):
            return self.held(Annotated(symbol.module, annotation))
        origin = facts.value(symbol)
        if origin is None or origin == "None" or facts.varies(symbol):
            return self._inferred(symbol)
        return self.held(origin_term(symbol, origin)) or self._inferred(symbol)

    def result_of(self, function: Symbol) -> Value | None:
        return sole(self._returned_by(function))

    def _returned_by(self, function: Symbol, *, is_awaited: bool = False) -> Held:
        facts = self._facts
        decorators = set(facts.decorators(function)) - PLAIN_DECORATORS
        if decorators or facts.is_async(function) != is_awaited:
            return self._yielded_by(function) if decorators <= _CONTEXT_MANAGERS else None
        declared, length = self._declared_result(function), facts.tuple_length(function)
        if length and not (isinstance(declared, Builtin) and len(declared.items) == length):
            return tuple_of(length)
        return declared if self.declares_a_result(function) else self._inferred(function)

    def _yielded_by(self, function: Symbol) -> Held:
        """What an asynchronous generator or a context manager is declared to give."""
        facts = self._facts
        is_a_coroutine = facts.is_async(function) and "Async" not in (facts.returns(function) or "")
        declared = self._declared_result(function)
        is_iterated = isinstance(declared, Builtin) and declared.name == "Iterable"
        return declared if is_iterated and not is_a_coroutine else None

    def declares_a_result(self, function: Symbol) -> bool:
        """An annotation such as `type[Base]` doesn't say which class it gives."""
        return (self._facts.returns(function) or "type").partition("[")[0] != "type"

    def parameter_type(self, function: Symbol, name: str) -> Value | None:
        for text in self._facts.params(function) or ():
            if text.startswith(f"{name}: "):
                annotation = text.removeprefix(f"{name}: ").partition(" = ")[0]
                return self.value(Annotated(function.module, annotation))
        return None

    def _declared_result(self, function: Symbol) -> Held:
        text = self._facts.returns(function)
        return self.held(Annotated(function.module, text)) if text else None

    def _inferred(self, symbol: Symbol) -> Held:
        """The undeclared type of the backend's own attribute, or of its function's result."""
        found = self.held(self._backend.term_of(symbol))
        are_followed = all(
            isinstance(each, Instance) or self._facts.kind(each.symbol) in ("class", "def")
            for each in options_of(found)
        )
        return found if are_followed and not isinstance(found, SelfInstance | SuperProxy) else None

    def _instance_of(self, cls: Term) -> Value | None:
        found = self.value(self._for_typing(cls))
        return self._built_by(found.symbol) if isinstance(found, Ref) else None

    def _for_typing(self, name: Term) -> Term:
        """What a name in an annotation means to a type checker."""
        if isinstance(name, Attr):
            return attribute(self._for_typing(name.owner), name.name)
        if isinstance(name, Global) and name.module in self._modules:
            bound = self._modules[name.module].names.get(name.name)
            if isinstance(bound, Choice) and is_typing_test(bound.condition):
                return bound.if_true
        return name

    def _proxy(self, cls: Value | None) -> Value | None:
        """`super(cls, self)`."""
        return SuperProxy(cls.symbol) if isinstance(cls, Ref) else None

    def _built_by(self, symbol: Symbol) -> Value | None:
        if self._facts.kind(symbol) == "class":
            return Instance(symbol)
        if symbol.module == "builtins" and symbol.name in BUILTIN_TYPES:
            return builtin(symbol.name)
        is_a_layer = symbol.name.startswith("nn.") and symbol.last_name != "Parameter"
        return Foreign(symbol) if symbol.module in ARRAY_LIBRARIES and not is_a_layer else None

    def _global(self, module: str, name: str) -> Held:
        scanned = self._modules.get(module)
        if scanned is None:
            if found := self._names.lookup(module, name, True):
                return self._held_by(found)
        elif (bound := scanned.names.get(name)) is UNREAD:  # a function may assign to it
            saved = self.value(self._backend.term_of(Symbol(module, name)))
            return saved if self.kept.is_function(saved) else None
        elif bound and not _imports_itself(bound, module, name):
            return self.held(bound)
        elif f"{module}.{name}" in self._modules:
            return Ref(Symbol(f"{module}.{name}"))
        else:
            for source in reversed(scanned.stars):
                starred = sole(self._import(Symbol(source, name)))
                if starred and self._facts.covers(starred.symbol.module):
                    return starred
        return Ref(Symbol("builtins", name)) if hasattr(builtins, name) else None

    def _import(self, address: Symbol) -> Held:
        if self.copies.is_replaced(address.module):
            address = Symbol(self.copies.original(address.module) or "", address.name)
        if address.module in self._modules:
            if address.name:
                return self.held(Global(*address))
        elif dotted(address) in self._modules:  # from a folder without an `__init__.py`
            return Ref(Symbol(dotted(address)))
        return self._held_by(self._names.find(address, True))

    def _once_mended(self, address: Symbol) -> Value | None:
        """A failed import of what has moved, so that the breaks behind it show in the same run."""
        if not address.name or not is_vllm(address.module) or self._names.find(address, True):
            return None
        return self.value_of(self.followed(address))

    def _narrowed(self, before: Value | None, cls: Value | None) -> Value | None:
        if not isinstance(cls, Ref) or self._facts.kind(cls.symbol) != "class":
            return None
        if isinstance(before, SelfInstance | Instance) and cls.symbol in self._names.mro(
            before.symbol
        ):
            return before
        return Instance(cls.symbol)

    def _declared_self(self, own: Value | None, declared: Value | None) -> Value | None:
        """A method's first parameter, whose annotation may name another class."""
        if isinstance(declared, Instance):
            return self._narrowed(own, Ref(declared.symbol))
        return own

    def _subscript(self, owner: Term, key: Term) -> Held:
        container = self.value(owner)
        if container is builtin("dict"):
            return self.kept.row(owner, key)
        return containers.indexed(container, key)

    def _choice(self, choice: Choice) -> Held:
        one, other = self.held(choice.if_true), self.held(choice.if_false)
        if one is other:
            return one
        holds = self._truth(choice.condition)
        if holds is not None:
            return one if holds else other
        return one_of(one, other)

    @remembered(in_a_cycle=None)
    def _attribute(self, owner: Held, name: str) -> Held:
        if isinstance(owner, OneOf):
            return one_of(*(self._attribute(each, name) for each in owner.options))
        if not isinstance(owner, Owner):
            return None
        if name == "__class__":
            return _class_of(owner)
        facts, symbol = self._facts, owner.symbol
        if not symbol.name and (facts.covers(symbol.module) or symbol.module.startswith(LIBRARY)):
            return self._import(symbol.child(name))
        if facts.kind(symbol) is None:
            return Ref(symbol.child(name))
        found = self.member_of(owner, name)
        if found is None:
            worker = self.workers.extended_by(symbol) if isinstance(owner, SelfInstance) else None
            if worker:
                return self._attribute(Instance(worker), name)
            return self.kept.put_on_its_class(owner, name)
        if facts.varies(found):
            return None
        if self.is_method(found):
            return Method(found, owner)
        if facts.kind(found) == "def":
            if isinstance(owner, Ref):
                return None
            return self._declared_result(found) or self._inferred(found)
        if facts.kind(found) == "var" and self.api.classes.is_enum(symbol):
            return Instance(symbol) if isinstance(owner, Ref) else None
        held = self._held_by(found)
        if held is None:
            return self.kept.put_on_its_class(owner, name)
        return one_of(*(self._through(each, found, owner) for each in options_of(held)))

    def _through(self, held: Value, member: Symbol, owner: Value) -> Value | None:
        if isinstance(held, Ref | Method) and self.kept.is_function(held):
            return self.kept.through(held, member, owner)
        return held

    def _call(self, call: Call) -> Held:
        function, callee = call.function, self.held(call.function)
        if isinstance(callee, OneOf):
            return one_of(*(self._result(each, call) for each in callee.options))
        if callee is None and isinstance(function, Attr):
            is_a_lookup = function.name == "get" and len(call.arguments) == 1
            if is_a_lookup and self.value(function.owner) is builtin("dict"):
                return self.kept.row(function.owner, call.arguments[0])
            return self._unread_method_result(self.value(function.owner), function.name, call)
        return self._result(callee, call)

    def _result(self, callee: Value | None, call: Call) -> Held:
        arguments = call.arguments
        if isinstance(callee, Adapted):
            return self.held(Call(callee.function, arguments, UNREAD))
        if not isinstance(callee, Ref | Method):
            return None
        symbol = callee.symbol
        kind = self._facts.kind(symbol)
        if kind == "def":
            return self._returned_by(symbol, is_awaited=isinstance(call, Awaited))
        if isinstance(call, Awaited):
            return None
        if kind is None and arguments:
            if symbol == _TYPE and len(arguments) == 1:
                return _class_of(self.value(arguments[0]))
            if symbol == _CAST:
                return self._instance_of(arguments[0])
            address = text_of(arguments[0])
            match known := known_at(dotted(symbol)):
                case Known.RESOLVE if address:
                    return self.value_of(self.moved(Symbol.parse(address)))
                case Known.IMPORT_FIRST:
                    return self.value_of(self._first_found(arguments))
                case Known.IMPORT_MODULE if address:
                    return self.value_of(self._names.module(address))
                case Known.ADAPT_CALL:
                    return Adapted(arguments[0], call.keywords)
                case Known.GET_FIELD if path := text_of(arguments[-1]):
                    return self.value(self._field(arguments[0], path))
                case Known.GETATTR if read := read_with_a_default(call):
                    return self.held(read)
                case Known.SUPER:
                    return self._proxy(self.value(arguments[0]))
                case Known.COPY | Known.REPLACE_FIELDS:
                    return self.value(arguments[0])
                case Known.ENUMERATE | Known.ZIP | Known.REVERSED | Known.LIST_OF:
                    return containers.iterated(known, [self.value(each) for each in arguments])
        return self._built_by(symbol)

    def _first_found(self, addresses: tuple[Term, ...]) -> Symbol | None:
        for text in map(text_of, addresses):
            if not text or not text.startswith(("vllm.", "vllm:")):
                return None
            if found := self._names.find(Symbol.parse(text)):
                return found
        return None

    def _unread_method_result(self, owner: Value | None, name: str, call: Call) -> Value | None:
        if isinstance(owner, Builtin):
            return containers.result_of(owner, name, call.arguments)
        if name == "tolist" and not isinstance(owner, Owner):
            return builtin("list", containers.NESTED_NUMBERS)
        adapter = self.member_of(owner, name) if owner else None
        if adapter is None or adapter.module != LIBRARY:
            return None
        # A shim's method takes other arguments than vLLM's, for the same result.
        shim = Symbol(LIBRARY, adapter.name.partition(".")[0])
        adapted = self.member_of(SuperProxy(shim), name)
        return self.result_of(adapted) if adapted else None


def read_with_a_default(call: Call) -> Term | None:
    """The attribute, if the arguments are those of `getattr(owner, "name", None)`."""
    match call.arguments:
        case (owner, Const(str(name)), Const(None)):
            return attribute(owner, name)
    return None


def _class_of(value: Value | None) -> Value | None:
    """Any other object than `self` is too often of a subclass."""
    return Ref(value.symbol) if isinstance(value, SelfInstance) else None


def _imports_itself(bound: Term, module: str, name: str) -> bool:
    """As `from . import name` does in a package's `__init__.py`."""
    return isinstance(bound, Import) and bound.address == (module, name)
