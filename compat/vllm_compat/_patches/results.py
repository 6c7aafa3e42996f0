"""Forget what vLLM has cached of a target's results, when a patch comes or goes."""

import functools
import inspect
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from .callables import function_in
from .derived import CACHE
from .heap import family_of, instances_of
from .reach import names_in, namespace_of, package_of
from .references import namespaces


def clear_callers(package: str, target: object, member: str | None) -> None:
    """Empty the package's caches of functions that call `target`, or a method named `member`."""
    for cache in _caches(package):
        if cache.cache_info().currsize and _calls(cache, package, target, member):
            cache.cache_clear()


def clear_property(owner: type, name: str, attribute: object) -> None:
    """A cached property keeps its result on the instance, where it hides the patch."""
    if isinstance(attribute, functools.cached_property):
        users = [c for c in family_of(owner) if inspect.getattr_static(c, name) is attribute]
        for instance in instances_of(users):
            namespace_of(instance).pop(name, None)


def _caches(package: str) -> Iterator[Any]:
    for module, space in namespaces():
        if package_of(module) != package:
            continue
        for value in list(space.values()):
            if type(value) is CACHE:
                yield value
            elif issubclass(type(value), type) and vars(value).get("__module__") == module:
                yield from (each for each in _members(value) if type(each) is CACHE)


def _members(cls: type) -> list[Any]:
    wrappers = (classmethod, staticmethod, property)
    return [function_in(each) if type(each) in wrappers else each for each in vars(cls).values()]


def _calls(cache: Any, package: str, target: object, member: str | None) -> bool:
    """Directly, or through the functions and modules that its code names."""
    pending, seen = [cache.__wrapped__], {id(cache)}
    for value in pending:  # which grows
        if value is target:
            return True
        if id(value) in seen:
            continue
        seen.add(id(value))
        if type(value) in (CACHE, FunctionType) and "__wrapped__" in vars(value):
            pending.append(value.__wrapped__)
        if type(value) is FunctionType and package_of(value.__module__) == package:
            names = set(names_in(value.__code__))
            if member in names:
                return True
            pending += _named(value, names, package)
    return False


def _named(function: FunctionType, names: set[str], package: str) -> list[object]:
    spaces = [function.__globals__]
    # An import inside the function has its module's name among the names.
    spaces += [namespace_of(sys.modules[name]) for name in names if name in sys.modules]
    found: dict[int, object] = {}
    for space in spaces:  # which grows
        for value in [space[name] for name in names if name in space]:
            is_module = type(value) is ModuleType and package_of(value.__name__) == package
            if is_module and id(value) not in found:
                spaces.append(vars(value))
            found[id(value)] = value
    return list(found.values())
