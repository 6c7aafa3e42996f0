"""What Python's own containers give when they are iterated over or indexed."""

from ..model.knowledge.calls import Known
from ..model.knowledge.python import SEQUENCES
from ..model.terms import UNREAD, Const, Display, Term, position_of
from .values import ELLIPSIS, Builtin, Value, builtin

_MOST_ZIPPED = 2  # a call's term may not have kept a later argument
_GIVING_AN_ITEM = ("pop", "popleft", "__enter__", "__aenter__")

NESTED_NUMBERS = builtin("list or number")
"""An item of what an array's `tolist()` gives."""


def item_of(container: Value | None) -> Value | None:
    if not isinstance(container, Builtin) or not container.items:
        return None
    if container.name in SEQUENCES or container.name == "dict" or ELLIPSIS in container.items:
        return container.items[0]
    return None


def indexed(container: Value | None, key: Term) -> Value | None:
    if not isinstance(container, Builtin) or not container.items:
        return None
    if isinstance(key, Display):
        return container if container.name == "list" else None
    if container.name == "dict":
        return container.items[1] if len(container.items) == 2 else None
    if container.is_fixed_tuple:
        position = position_of(key)
        if position is None or not 0 <= position < len(container.items):
            return None
        return container.items[position]
    return None if key is UNREAD else item_of(container)


def result_of(container: Builtin, method: str, arguments: tuple[Term, ...]) -> Value | None:
    if container.name != "dict":
        # An "Iterable" is entered only if it is the generator of a context manager.
        return item_of(container) if method in _GIVING_AN_ITEM else None
    if len(container.items) != 2:
        return None
    if method in ("get", "pop") and arguments[1:] in ((), (Const(None),)):
        return container.items[1]
    if method == "values":
        return builtin("Iterable", container.items[1])
    if method == "items":
        return builtin("Iterable", builtin("tuple", *container.items))
    return None


def iterated(function: Known, iterables: list[Value | None]) -> Value:
    """The result of `enumerate`, `zip`, `reversed`, `sorted` or `list`."""
    items = [item_of(each) for each in iterables]
    if function is Known.ENUMERATE:
        return builtin("Iterable", builtin("tuple", builtin("int"), items[0]))
    if function is Known.ZIP:
        return builtin("Iterable", builtin("tuple", *items) if len(items) <= _MOST_ZIPPED else None)
    return builtin("Iterable" if function is Known.REVERSED else "list", items[0])
