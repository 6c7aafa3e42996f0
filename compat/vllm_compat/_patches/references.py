"""Find the places that hold an object, and put another there."""

import functools
import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import CellType, FunctionType, ModuleType
from typing import Any

from .reach import namespace_of, package_of

_DEPTH = 5  # as from a class to a method, its defaults, a dict among them and a tuple in that
OURS = package_of(__name__)


@dataclass(frozen=True, eq=False)
class Reference:
    """An item or attribute of `holder`. Without a `parent`, it is a variable of `module`."""

    module: str
    holder: Any
    key: Any
    parent: "Reference | None" = None

    def __str__(self) -> str:
        return str(self.parent) if self.parent else f"{self.module}:{self.key}"

    @property
    def identity(self) -> tuple[int, Any]:
        return id(self.holder), self.key

    def read(self) -> Any:
        """None if it has gone."""
        holder = self._holder_now()
        try:
            if isinstance(holder, dict | list | tuple):
                return dict(_members(holder))[self.key] if self.parent else holder[self.key]
            if isinstance(holder, type):
                return vars(holder)[self.key]
            return getattr(holder, self.key)
        except (LookupError, AttributeError, TypeError, ValueError):
            return None

    def write(self, value: object) -> None:
        holder = self._holder_now()
        if isinstance(holder, dict):
            dict.__setitem__(holder, self.key, value)
        elif isinstance(holder, list):
            holder[self.key] = value
        elif isinstance(holder, type):
            type.__setattr__(holder, self.key, value)
        elif self.parent and isinstance(holder, _IMMUTABLE):
            self.parent.write(_copy_with(holder, self.key, value))
        else:
            setattr(holder, self.key, value)

    def _holder_now(self) -> Any:
        if self.parent and isinstance(self.holder, _IMMUTABLE):
            return self.parent.read()
        return self.holder


_IMMUTABLE = (tuple, functools.partial, staticmethod)


def _copy_with(holder: Any, key: Any, value: Any) -> object:
    if isinstance(holder, tuple):
        return tuple.__new__(type(holder), (*holder[:key], value, *holder[key + 1 :]))
    if isinstance(holder, staticmethod):
        return staticmethod(value)
    copy = functools.partial(value, *holder.args, **holder.keywords)
    vars(copy).update(vars(holder))
    return copy


def namespaces() -> Iterator[tuple[str, dict[str, Any]]]:
    for name, module in list(sys.modules.items()):
        if issubclass(type(module), ModuleType):
            yield name, namespace_of(module)


def variables_holding(wanted: set[int]) -> list[Reference]:
    """The variables of any module whose value has one of these `id`s."""
    return [
        Reference(module, space, name)
        for module, space in namespaces()
        if not wanted.isdisjoint(map(id, list(space.values())))
        for name, value in list(space.items())
        if id(value) in wanted
    ]


def nested_holding(
    wanted: set[int], package: str, *, is_off_limits: Callable[[object], bool]
) -> list[Reference]:
    """The same in a package's containers, classes, instances, defaults and closures."""
    found: list[Reference] = []
    seen = set(wanted)

    def search(module: str, holder: Any, parent: Reference, depth: int) -> None:
        for key, value in _members(holder):
            if id(value) in wanted:
                found.append(Reference(module, holder, key, parent))
            elif depth < _DEPTH and should_search(value):
                search(module, value, Reference(module, holder, key, parent), depth + 1)

    def should_search(value: Any) -> bool:
        if id(value) in seen or not _may_hold(value, package) or is_off_limits(value):
            return False
        if not isinstance(value, _IMMUTABLE):  # each holder of these needs its own copy
            seen.add(id(value))
        return True

    spaces = dict(namespaces())
    seen.update(map(id, [sys.modules, *spaces.values()]))
    for module, space in spaces.items():
        if package_of(module) == package:
            for name, value in list(space.items()):
                if should_search(value) and not name.startswith("__"):
                    search(module, value, Reference(module, space, name), 1)
    return found


def _may_hold(value: Any, package: str) -> bool:
    kind = type(value)  # isinstance would wake a lazy object
    if kind is FunctionType:
        has_values = value.__closure__ or value.__defaults__ or value.__kwdefaults__
        return bool(has_values) and package_of(value.__globals__.get("__name__")) != OURS
    if kind in (str, int, ModuleType):
        return False
    if kind in (CellType, staticmethod, functools.partial) or issubclass(kind, dict | list):
        return True
    if issubclass(kind, tuple):
        return kind is tuple or hasattr(kind, "_fields")
    if issubclass(kind, type):
        return package_of(value.__module__) == package
    return package_of(kind.__module__) == package and not issubclass(kind, ModuleType)


def _members(holder: Any) -> Iterable[tuple[Any, Any]]:
    kind = type(holder)
    if issubclass(kind, dict):
        return list(dict.items(holder))
    if issubclass(kind, list | tuple):
        return enumerate(holder)
    if kind is FunctionType:
        cells = zip(holder.__code__.co_freevars, holder.__closure__ or (), strict=True)
        return [
            ("__defaults__", holder.__defaults__),
            ("__kwdefaults__", holder.__kwdefaults__),
            *((name, cell) for name, cell in cells if name != "__class__"),  # which super() reads
        ]
    if kind is CellType:
        return [("cell_contents", value) for value in gc.get_referents(holder)]
    if kind is staticmethod:
        return [("__func__", holder.__func__)]
    if kind is functools.partial:
        return [("func", holder.func), ("keywords", holder.keywords)]
    if issubclass(kind, type):
        return [(name, value) for name, value in vars(holder).items() if name != "__annotations__"]
    return [("__dict__", namespace_of(holder))]
