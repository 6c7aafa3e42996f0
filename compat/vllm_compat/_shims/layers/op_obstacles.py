"""Tell from their code whether an op's override also computes what a subclass of that op does."""

import dis
import functools
import inspect
import itertools
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType

from ..._core.probes import mentions
from ..._core.signatures import Parameters
from .op_inputs import inputs_of

# Set by vLLM's decorators, and of no effect on the result.
_LABELS = frozenset({"name", "_dynamic_arg_dims", "_abc_impl"})
_SPECIAL_METHODS = ("__init__", "__new__", "__call__", "__getattr__")


def obstacle(op: type, subclass: type, override: type) -> str | None:
    """Why `override` can't be put between `op` and its `subclass`, or None if it can."""
    theirs, ours = _members(subclass, beyond=op), _members(override, beyond=op)
    changed = {name for name in theirs if hasattr(op, name) and not _only_wraps(subclass, name)}
    forwards = [name for name in dir(op) if _is_forward(name)]
    used_by_forwards = _names_reached(op, forwards)
    if maths := changed & used_by_forwards:
        return f"it has its own {min(maths)}"
    if clashes := {name for name in theirs & ours if not hasattr(op, name)}:
        return f"both define {min(clashes)}"
    if not changed:
        return None
    # The subclass builds other state, such as a scaled table, so only vLLM's state is sure to fit.
    if replaced := {name for name in ours if hasattr(op, name) and not _is_forward(name)}:
        return f"it is set up differently, and the override has its own {min(replaced)}"
    settings = Parameters.of(op).names - used_by_forwards - _parameters(op, forwards)
    if read := settings & _names_reached(override, filter(_is_forward, ours)):
        return f"it is set up differently, and the override reads {min(read)}, unlike vLLM's op"
    tables = _buffers(op) & used_by_forwards
    for forward in sorted(filter(_is_forward, ours)):
        inputs = inputs_of(override, forward)
        if inputs.outside:
            name = min(inputs.outside)
            return f"it is set up differently, and the override takes {name} from outside the layer"
        if tables and not tables & inputs.attributes:
            return f"it is set up differently, and the override doesn't use {min(tables)}"
    return None


def _buffers(op: type) -> set[str]:
    """The names that the op's constructors pass to `register_buffer`."""
    names = set()
    for constructor in _definitions(op, "__init__"):
        for step, following in itertools.pairwise(dis.get_instructions(constructor)):
            if step.argval == "register_buffer" and following.opname == "LOAD_CONST":
                names.add(following.argval)
    return names


def _is_forward(name: str) -> bool:
    return name == "forward" or name.startswith("forward_")


def _members(cls: type, *, beyond: type) -> set[str]:
    names = {name for base in cls.__mro__ if base not in beyond.__mro__ for name in vars(base)}
    return {name for name in names - _LABELS if name in _SPECIAL_METHODS or name[:2] != "__"}


def _only_wraps(subclass: type, name: str) -> bool:
    """Whether the member leaves the op's work to the op, and so to an override."""
    member = getattr(subclass, name)
    if name == "__init__":
        return Parameters.of(member, skip_first=True).passes_through
    return name == "forward" and mentions(member, "super") and mentions(member, "forward")


def _parameters(cls: type, methods: Iterable[str]) -> set[str]:
    functions = (function for name in methods for function in _definitions(cls, name))
    return {name for function in functions for name in Parameters.of(function).names}


def _names_reached(cls: type, methods: Iterable[str]) -> set[str]:
    """The methods, and each name in their code and in the methods and helpers that it names."""
    names = set(methods)
    waiting = [function for name in names for function in _definitions(cls, name)]
    seen = set()
    while waiting:
        function = waiting.pop()
        if function in seen:
            continue
        seen.add(function)
        for name in _names_in(function.__code__):
            names.add(name)
            if name != "__init__":
                waiting.extend(_definitions(cls, name))
            helper = function.__globals__.get(name)
            if inspect.isfunction(helper) and not _is_of_a_framework(helper.__module__):
                waiting.append(helper)
    return names


def _is_of_a_framework(module: str | None) -> bool:
    return str(module).split(".")[0] in ("torch", "vllm")


def _definitions(cls: type, name: str) -> Iterator[FunctionType]:
    """Those of each base as well, since `super()` may reach them."""
    for base in cls.__mro__:
        member = vars(base).get(name)
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, functools.cached_property):
            member = member.func
        if member is not None and not base.__module__.startswith("torch."):
            function = inspect.unwrap(getattr(member, "__func__", member))
            if inspect.isfunction(function):
                yield function


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str) and constant.isidentifier():
            yield constant  # for getattr
