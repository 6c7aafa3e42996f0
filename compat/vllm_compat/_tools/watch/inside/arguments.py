"""The form of each argument of a call. No value is read, and none of the plugin's code runs."""

import inspect
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ..model.forms import NONE, OTHER, Form
from .frames import variables

_ARRAYS = (("numpy", "ndarray"), ("jax", "Array"), ("mlx.core", "array"))


def forms_in(frame: FrameType) -> Iterator[tuple[str, Form]]:
    """For a frame that has just started."""
    code = frame.f_code
    count = code.co_argcount + code.co_kwonlyargcount
    for name, value in variables(frame, code.co_varnames[:count]).items():
        if name not in ("self", "cls") and (form := _form_of(value)):
            yield name, form
    if code.co_flags & inspect.CO_VARKEYWORDS:
        name = code.co_varnames[count + bool(code.co_flags & inspect.CO_VARARGS)]
        for keyword, value in variables(frame, [name])[name].items():
            # Any other keyword may be a user's, as those of a chat template are.
            if keyword.isidentifier() and (form := NONE if value is None else _tensor(value)):
                yield keyword, form


def _form_of(value: Any) -> Form | None:
    """None for an empty collection, which tells nothing."""
    if value is None:
        return NONE
    if type(value) not in (list, tuple, dict):
        return _tensor(value) or OTHER
    for first in value.values() if type(value) is dict else value:
        form = _tensor(first)
        return Form(f"{type(value).__name__} of {form.kind}", form.axes) if form else OTHER
    return None


def _tensor(value: Any) -> Form | None:
    if _is_a(value, "torch", "Tensor"):
        with sys.modules["torch"]._C.DisableTorchFunction():
            return _form(str(value.dtype), None if value.is_nested else value.shape)
    if any(_is_a(value, module, name) for module, name in _ARRAYS):
        return _form(str(getattr(value.dtype, "name", value.dtype)), value.shape)
    return None


def _form(dtype: str, shape: Any) -> Form:
    """A size that is symbolic, as while a compiler traces, counts as one that varies."""
    axes = None if shape is None else tuple(e if type(e) is int else None for e in shape)
    return Form(dtype.rpartition(".")[2], axes)


def _is_a(value: object, module: str, name: str) -> bool:
    """Not `isinstance`, which asks a proxy for its class."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and issubclass(type(value), kind)
