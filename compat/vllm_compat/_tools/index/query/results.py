"""The shape of what a function returns, as far as a caller depends on it."""

import ast

from ..extract.expressions import last_name
from ..model.symbols import Symbol
from .api import Api

_SHAPES = {
    "none": "nothing",
    "list": "a list",
    "dict": "a dict",
    "set": "a set",
    "int": "a number",
    "float": "a number",
    "bool": "a bool",
    "str": "a string",
    "tensor": "a tensor",
}


def result_shape(api: Api, function: Symbol) -> str | None:
    """None unless it is plain, so that a respelt annotation is no change."""
    if length := api.facts.tuple_length(function):
        return f"{length} values"
    try:
        annotation = ast.parse(api.facts.returns(function) or "", mode="eval").body
    except SyntaxError:
        return None
    if isinstance(annotation, ast.Constant):
        return _SHAPES["none"] if annotation.value is None else None
    head = annotation.value if isinstance(annotation, ast.Subscript) else annotation
    name = last_name(head)
    if name.lower() == "tuple" and isinstance(annotation, ast.Subscript):
        items = annotation.slice.elts if isinstance(annotation.slice, ast.Tuple) else []
        is_open = any(isinstance(each, ast.Constant) and each.value is ... for each in items)
        return f"{len(items)} values" if items and not is_open else None
    if name.lower() in _SHAPES:
        return _SHAPES[name.lower()]
    named = api.names.lookup(function.module, name) if isinstance(head, ast.Name) else None
    if named is None or api.facts.kind(named) != "class":
        return None
    if api.classes.record_kind(named) == "namedtuple":
        return f"{len(api.classes.fields(named))} values"
    return None if api.classes.foreign_bases(named) - {"Struct", "ABC"} else "an object"
