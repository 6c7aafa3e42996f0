"""Find the table's rows for an installed function, and what confirms them."""

import dis
import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._core.errors import UsageError
from .._core.probes import import_first
from .._core.signatures import Parameters
from .bridge import NO_BRIDGE, Bridge
from .drift import Rows, address_of, holds_here, is_of_vllm, rows_at
from .verdicts import Taker, confirmed_bridge

# Classes whose constructor hands its **kwargs to another class, and not to its base.
_FORWARDS = {"vllm.entrypoints.llm:LLM": "vllm.engine.arg_utils:EngineArgs"}


@dataclass(frozen=True)
class _Link:
    """One of the functions that a keyword may pass through."""

    function: Callable[..., Any]
    parameters: Parameters
    rows: Rows


def bridge_for(function: Callable[..., Any]) -> Bridge:
    """For a function, a class, or a method that is bound or not."""
    if isinstance(function, functools.partial):
        return bridge_for(function.func)
    if isinstance(function, type):
        return bridge_of(function.__mro__, "__init__")
    if inspect.ismethod(function):
        owner = function.__self__
        mro = (owner if isinstance(owner, type) else type(owner)).__mro__
        return bridge_of(_from_definer(mro, function), function.__name__)
    if not hasattr(function, "__qualname__"):
        return NO_BRIDGE
    owner_name, _, name = function.__qualname__.rpartition(".")
    owner = getattr(sys.modules.get(function.__module__), owner_name, None) if owner_name else None
    if isinstance(owner, type):
        return bridge_of(owner.__mro__, name)
    if not is_of_vllm(function):
        return NO_BRIDGE
    return _bridge([_Link(function, Parameters.of(function), rows_at(f"{address_of(function)}()"))])


def bridge_of(mro: Sequence[type], method: str) -> Bridge:
    """For the method that these classes give, in this order."""
    if not any(map(is_of_vllm, mro)):
        return NO_BRIDGE
    try:
        return _bridge(list(_links(mro, method)))
    except UsageError:  # a compiled base, with no signature to confirm a row by
        return NO_BRIDGE


def _from_definer(mro: Sequence[type], method: Any) -> Sequence[type]:
    """Without the classes whose overrides `super()` has passed over."""
    start = 0
    for at, cls in enumerate(mro):
        if method.__name__ in vars(cls):
            member = vars(cls)[method.__name__]
            if getattr(member, "__func__", member) is method.__func__:
                return mro[start:]
            start = at + 1
    return mro


def _links(mro: Sequence[type], method: str) -> Iterator[_Link]:
    """The method, and for as long as it takes **kwargs, those that it overrides."""
    rows: Rows = {}
    for cls in mro:
        if is_of_vllm(cls):
            rows = {**rows_at(f"{address_of(cls)}.{method}()"), **rows}
        is_constructor = method == "__init__"
        if is_constructor and "__pydantic_fields__" in vars(cls) and method not in vars(cls):
            yield _link_of_a_model(cls, rows)
            return
        # A struct and a named tuple have a constructor, but no `__init__`.
        is_record = hasattr(cls, "__struct_fields__") or "_fields" in vars(cls)
        if method not in vars(cls) and not (is_constructor and is_record):
            continue
        if cls is object or cls.__module__.startswith("torch."):
            if is_constructor:
                yield _Link(_takes_nothing, Parameters.of(_takes_nothing), rows)
            return
        function = cls if is_record and is_constructor else getattr(cls, method)
        parameters = Parameters.of(function)
        if is_constructor and not parameters.names - {"self"} and parameters.takes_kwargs:
            continue
        if is_constructor and "__pydantic_fields__" in vars(cls):
            function, parameters = cls, Parameters.of(cls)
        yield _Link(function, parameters, rows)
        if not parameters.takes_kwargs:
            return
        rows = {}
        if is_constructor and address_of(cls) in _FORWARDS:
            yield from _links(import_first(_FORWARDS[address_of(cls)]).__mro__, method)
            return


def _link_of_a_model(cls: type, rows: Rows) -> _Link:
    """Pydantic's own constructor takes the fields as **kwargs."""
    fields = vars(cls)["__pydantic_fields__"]
    parameters = replace(Parameters.of(cls), names=frozenset(fields), defaults=fields)
    return _Link(cls, parameters, rows)


def _takes_nothing() -> None: ...


def _bridge(links: Sequence[_Link]) -> Bridge:
    rows = {name: each for link in reversed(links) for name, each in link.rows.items()}
    if not rows:
        return NO_BRIDGE
    first = links[0]
    ignores_kwargs = first.parameters.takes_kwargs and not _reads_kwargs(first.function)
    taker = Taker(
        taken=frozenset().union(*(link.parameters.names for link in links)),
        required=first.parameters.names - first.parameters.defaults.keys(),
        is_closed=ignores_kwargs or not links[-1].parameters.takes_kwargs,
        ignores_kwargs=ignores_kwargs,
        reads=functools.partial(_reads, first.function),
    )
    return confirmed_bridge(rows, taker, holds_here)


def _reads_kwargs(function: Callable[..., Any]) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    name = code and inspect.getargs(code).varkw
    return not name or _reads(function, name)


def _reads(function: Callable[..., Any], variable: str) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or variable in code.co_cellvars or "locals" in code.co_names:
        return True
    for instruction in dis.get_instructions(code):
        if "LOAD_FAST" in instruction.opname:
            loaded = instruction.argval
            if variable in (loaded if isinstance(loaded, tuple) else [loaded]):
                return True
    return False
