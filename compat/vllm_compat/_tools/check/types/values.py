"""What a term stands for on a release. None stands for anything that isn't known."""

from __future__ import annotations

from ...index.model.symbols import Symbol
from ..model.interned import Interned
from ..model.knowledge.calls import LIBRARY
from ..model.terms import Term


class Ref(Interned):
    """A module, class or function itself."""

    symbol: Symbol


class Instance(Interned):
    """An object of the class, or of a subclass."""

    symbol: Symbol


class SelfInstance(Interned):
    """The same, within one of the class's methods."""

    symbol: Symbol


class SuperProxy(Interned):
    """What `super()` gives in a method of the class."""

    symbol: Symbol


class Method(Interned):
    """A function that was taken from a class or an object."""

    symbol: Symbol
    receiver: Value


class Builtin(Interned):
    """A list, a float or the like, with the types of its items."""

    name: str
    items: tuple[Value | None, ...]

    @property
    def symbol(self) -> Symbol:
        return Symbol("builtins", self.name)

    @property
    def is_fixed_tuple(self) -> bool:
        return self.name == "tuple" and bool(self.items) and ELLIPSIS not in self.items


class Foreign(Interned):
    """An object of an array library."""

    symbol: Symbol


class Adapted(Interned):
    """What `adapt_call` gives."""

    function: Term
    hints: Term
    """The `Table` of its keywords, or UNREAD."""

    @property
    def symbol(self) -> Symbol:
        return Symbol(LIBRARY, "adapt_call()")


Value = Ref | Instance | SelfInstance | SuperProxy | Method | Builtin | Foreign | Adapted
Owner = Ref | Instance | SelfInstance | SuperProxy
"""The values whose attributes are followed."""


def builtin(name: str, *items: Value | None) -> Builtin:
    return Builtin(name, items)


def tuple_of(length: int) -> Builtin:
    return Builtin("tuple", (None,) * length)


NONE = builtin("None")
ELLIPSIS = builtin("...")


def label(symbol: Symbol) -> str:
    """`Class.method`, without the line number that tells a backend's local classes apart."""
    return ".".join(part.partition("@")[0] for part in (symbol.name or symbol.module).split("."))


def dotted(symbol: Symbol) -> str:
    return f"{symbol.module}.{symbol.name}"
