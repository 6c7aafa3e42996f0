"""Whether a patch that has landed is still what runs."""

import inspect
import sys
from dataclasses import dataclass
from typing import Any, Literal

from .._core.probes import mentions
from .callables import function_in
from .stack import Stack, read


@dataclass(frozen=True)
class Standing:
    state: Literal["applied", "overwritten", "bypassed"]
    detail: str = ""


def standing(stack: Stack, module: str, path: list[str]) -> Standing:
    owner: Any = sys.modules.get(module)
    for name in path[:-1]:
        owner = getattr(owner, name, None)
    value = read(owner, path[-1])
    if stack.is_member and _defers_to_base(owner, stack):
        value = read(stack.owner, stack.name)
    address = f"{module}:{'.'.join(path)}"
    if not stack.runs_in(value):
        return Standing("overwritten", f"{address} is now {_describe(value)}")
    for alias in stack.aliases.strays() if stack.aliases else ():
        if not stack.runs_in(alias.read()):
            return Standing("bypassed", f"{alias} is {_describe(alias.read())}")
    if value is not stack.current:
        return Standing("applied", f"inside {_describe(value)}")
    return Standing("applied")


def _defers_to_base(owner: Any, stack: Stack) -> bool:
    """Whether a subclass that took the patched class's place still calls its method."""
    if not isinstance(owner, type) or stack.owner not in owner.__mro__:
        return False
    subclasses = owner.__mro__[: owner.__mro__.index(stack.owner)]
    overrides = (vars(each)[stack.name] for each in subclasses if stack.name in vars(each))
    patched = inspect.unwrap(function_in(stack.current))
    return all(
        inspect.unwrap(each) is patched or mentions(each, stack.name)
        for each in map(function_in, overrides)
    )


def _describe(value: Any) -> str:
    if value is None:
        return "gone"
    function = function_in(value)
    if code := getattr(function, "__code__", None):  # functools.wraps disguises the name
        return f"{code.co_name} of {code.co_filename}:{code.co_firstlineno}"
    if isinstance(value, type):
        return f"the class {value.__module__}.{value.__qualname__}"
    return f"a {type(value).__name__}"
