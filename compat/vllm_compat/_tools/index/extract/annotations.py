"""The class that an annotation gives to a value, or to its items or its result."""

import ast
import enum
import functools
import re
from typing import NamedTuple

from ..model.entries import Entries, ImportEntry
from ..model.symbols import is_vllm
from .expressions import dotted, last_name

_NAME = re.compile(r"(?<![\w.'\"])[A-Za-z_]\w*")
_MAPPINGS = ("dict", "defaultdict", "Mapping", "MutableMapping", "OrderedDict")
_SEQUENCES = ("list", "set", "frozenset", "deque", "Sequence", "Iterable", "Iterator", "Collection")


class Step(str, enum.Enum):
    """From one value to another. Several are kept as one string."""

    CALL = "("
    ITEM = "["
    """An item of a sequence, or a value of a mapping."""
    EACH = "*"
    """What a loop over it gives."""


class Declared(NamedTuple):
    name: str
    home: str
    """The module that it is imported from. It is empty if only a function imports it."""
    is_class: bool
    """The value is the class itself, as in `type[Name]`."""


def qualified(annotation: str, module: str, entries: Entries) -> str:
    """With an address for each of the module's names, so that it can be read anywhere."""

    def address(found: re.Match[str]) -> str:
        entry = entries.get(found.group())
        if isinstance(entry, ImportEntry):
            return str(entry.source).replace(":", ".")
        return f"{module}.{found.group()}" if entry else found.group()

    return _NAME.sub(address, annotation)


@functools.cache
def declared(annotation: str, steps: str) -> Declared | None:
    """None unless the steps lead from a `qualified` annotation to one class of vLLM's."""
    try:
        node = _sole(ast.parse(annotation, mode="eval").body)
    except SyntaxError:
        return None
    for step in steps:
        node = node and _sole(_after(node, step))
    is_class = isinstance(node, ast.Subscript) and last_name(node) == "type"
    if is_class:
        node = node and _sole(_after(node, Step.CALL))
    if isinstance(node, ast.Subscript):
        node = node.value
    home, _, name = ((node and dotted(node)) or "").rpartition(".")
    if name.lstrip("_")[:1].isupper() and (not home or is_vllm(home)):
        return Declared(name, home, is_class)
    return None


def _sole(node: ast.expr | None) -> ast.expr | None:
    """A union's only member apart from None."""
    match node:
        case ast.BinOp(left=ast.Constant(None), right=other):
            return _sole(other)
        case ast.BinOp(left=other, right=ast.Constant(None)):
            return _sole(other)
        case ast.Subscript(slice=inner) if last_name(node) in ("ClassVar", "Final"):
            return _sole(inner)
    return node


def _after(node: ast.expr, step: str) -> ast.expr | None:
    if not isinstance(node, ast.Subscript):
        return None
    generic = last_name(node)
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if step == Step.CALL:
        return items[-1] if generic in ("type", "Callable") else None
    if generic in _MAPPINGS:
        return items[-1] if step == Step.ITEM else items[0]
    is_even_tuple = generic == "tuple" and isinstance(items[-1], ast.Constant)
    return items[0] if generic in _SEQUENCES or is_even_tuple else None
