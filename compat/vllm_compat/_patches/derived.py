"""Bound methods and `functools` caches, which hold a function for good and so are made anew."""

import functools
import weakref
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from types import CellType, FunctionType, MethodType
from typing import Any

from .heap import collect, family_of, referrers, running_frames
from .reach import namespace_of
from .references import exchange_key, slots_of

CACHE: Any = type(functools.cache(len))
_FIXED = (tuple, frozenset, staticmethod, classmethod, MethodType, CACHE)


@dataclass(frozen=True, slots=True)
class Swap:
    old: Any
    new: Any


def made_of(value: object) -> list[Any]:
    """The bound methods and caches that hold this."""
    return [each for each in referrers([value]) if type(each) in (MethodType, CACHE)]


def function_of(derived: Any) -> Any:
    return derived.__func__ if type(derived) is MethodType else derived.__wrapped__


def remade(derived: Any, function: Callable[..., Any]) -> Any:
    """The same bound method or cache, of another function."""
    if type(derived) is MethodType:
        return MethodType(function, derived.__self__)
    cache = functools.lru_cache(**derived.cache_parameters())(function)
    vars(cache).update({**vars(derived), "__wrapped__": function})
    return cache


def exchange(swaps: list[Swap]) -> list[weakref.ref[Any]]:
    """Put each new object wherever its old one is held, and empty the list.

    An old object that outlives this is held where Python lets nothing be written.
    """
    olds = [weakref.ref(swap.old) for swap in swaps]
    while swaps:
        by_id = {id(swap.old): swap for swap in swaps}
        holders = referrers([swap.old for swap in swaps])
        swaps.clear()
        for holder in holders:
            if issubclass(type(holder), _FIXED):
                swaps.append(Swap(holder, _copy(holder, by_id)))
            elif type(holder) is not Swap:
                _write(holder, by_id)
    return olds


def survivor(olds: list[weakref.ref[Any]]) -> str | None:
    """One of the old objects that can still be called, in words."""
    if any(old() is not None for old in olds):
        collect()
    for value in (old() for old in olds):
        if value is None:
            continue
        kind = "a bound method" if type(value) is MethodType else "a cache"
        frames = [each for each in running_frames() if each.f_globals is not globals()]
        for frame in frames:
            for name, held in frame.f_locals.items():
                if held is value:
                    return f"{kind} of it, in the variable {name} of {frame.f_code.co_name}()"
        code = getattr(function_of(value), "__code__", None)
        if not any(frame.f_code is code for frame in frames):  # a call holds what it called
            return f"{kind} of it, in a generator or in compiled code"
    return None


def _new(value: Any, swaps: dict[int, Swap]) -> Any:
    return swaps[id(value)].new if id(value) in swaps else value


def _copy(holder: Any, swaps: dict[int, Swap]) -> Any:
    kind = type(holder)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, [_new(each, swaps) for each in holder])
    if issubclass(kind, frozenset):
        return kind(_new(each, swaps) for each in holder)
    if kind in (MethodType, CACHE):
        return remade(holder, _new(function_of(holder), swaps))
    return kind(_new(holder.__func__, swaps))


def _write(holder: Any, swaps: dict[int, Swap]) -> None:
    kind = type(holder)  # isinstance would believe a proxy
    if issubclass(kind, dict | set):
        for key in [key for key in holder if id(key) in swaps]:
            exchange_key(holder, key, _new(key, swaps))
    if issubclass(kind, dict):
        _write_values(holder, swaps)
    elif issubclass(kind, list | deque):
        for index, value in enumerate(list(holder)):
            if id(value) in swaps:
                holder[index] = _new(value, swaps)
    elif kind is CellType:
        holder.cell_contents = _new(holder.cell_contents, swaps)
    elif kind is FunctionType:
        holder.__defaults__ = _new(holder.__defaults__, swaps)
    elif issubclass(kind, functools.partial):
        function, arguments = _new(holder.func, swaps), _new(holder.args, swaps)
        holder.__setstate__((function, arguments, holder.keywords, vars(holder)))
    elif not issubclass(kind, type):
        _write_values(namespace_of(holder), swaps)
        for name, value in slots_of(holder):
            if id(value) in swaps:
                object.__setattr__(holder, name, _new(value, swaps))


def _write_values(holder: dict[Any, Any], swaps: dict[int, Swap]) -> None:
    for key, value in list(dict.items(holder)):
        if id(value) not in swaps:
            continue
        # This may be a class's namespace, which Python's own caches must see change.
        for cls in family_of(object) if "__doc__" in holder else ():
            if vars(cls).get(key) is value:
                type.__setattr__(cls, key, _new(value, swaps))
        dict.__setitem__(holder, key, _new(value, swaps))
