"""Find the places that hold an object, and put another there."""

import contextlib
import functools
import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import CellType, FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

from .heap import family_of, instances_of
from .reach import namespace_of, package_of

OURS = package_of(__name__)


@dataclass(eq=False)
class _Key:
    """The place of a dict's key or a set's element, which is known only by what is in it."""

    value: object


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

    def holders(self) -> list[Any]:
        """Each that leads here, innermost first."""
        return [self.holder, *self.parent.holders()] if self.parent else []

    @property
    def is_key(self) -> bool:
        return isinstance(self.key, _Key)

    def read(self) -> Any:
        """None if it has gone."""
        holder = self._holder_now()
        try:
            if isinstance(self.key, _Key):
                return self.key.value if self.key.value in holder else None
            if isinstance(holder, dict | list | tuple | deque):
                return dict(_members(holder))[self.key] if self.parent else holder[self.key]
            if isinstance(holder, type):
                return vars(holder)[self.key]
            return getattr(holder, self.key)
        except (LookupError, AttributeError, TypeError, ValueError):
            return None

    def write(self, value: object) -> None:
        holder = self._holder_now()
        if isinstance(self.key, _Key):
            if self.parent and isinstance(holder, frozenset):
                self.parent.write(holder - {self.key.value} | {value})
            else:
                exchange_key(holder, self.key.value, value)
            self.key.value = value
        elif isinstance(holder, dict):
            dict.__setitem__(holder, self.key, value)
        elif isinstance(holder, list | deque):
            holder[self.key] = value
        elif isinstance(holder, type):
            type.__setattr__(holder, self.key, value)
        elif self.parent and isinstance(holder, _IMMUTABLE):
            self.parent.write(_copy_with(holder, self.key, value))
        else:
            object.__setattr__(holder, self.key, value)  # it may be frozen

    def _holder_now(self) -> Any:
        if self.parent and isinstance(self.holder, _IMMUTABLE):
            return self.parent.read()
        return self.holder


_IMMUTABLE = (tuple, frozenset, functools.partial, staticmethod, classmethod)


def exchange_key(holder: dict[Any, Any] | set[Any], old: object, new: object) -> None:
    """A dict keeps its order, and an entry that it already has for `new`."""
    if isinstance(holder, set):
        holder.discard(old)
        holder.add(new)
    elif new not in holder:
        items = [(new if key is old else key, value) for key, value in holder.items()]
        holder.clear()
        holder.update(items)


def slots_of(instance: object) -> Iterator[tuple[str, Any]]:
    for cls in type(instance).__mro__:
        for name, slot in vars(cls).items() if "__slots__" in vars(cls) else ():
            if type(slot) is MemberDescriptorType:
                with contextlib.suppress(AttributeError):  # an empty one
                    yield name, slot.__get__(instance)


def _copy_with(holder: Any, key: Any, value: Any) -> object:
    if isinstance(holder, tuple):
        return tuple.__new__(type(holder), (*holder[:key], value, *holder[key + 1 :]))
    if isinstance(holder, staticmethod | classmethod):
        return type(holder)(value)
    parts = {"func": holder.func, "args": holder.args, key: value}
    copy = functools.partial(parts["func"], *parts["args"], **holder.keywords)
    vars(copy).update(vars(holder))
    return copy


@dataclass(frozen=True)
class Change:
    reference: Reference
    before: object
    after: object


def change(reference: Reference, value: object) -> Change:
    made = Change(reference, reference.read(), value)
    reference.write(value)
    return made


def revert(changes: list[Change]) -> None:
    """Empty the list. What someone else has written since stays."""
    while changes:
        last = changes.pop()
        if last.reference.read() is last.after:
            last.reference.write(last.before)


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
    wanted: set[int],
    package: str,
    *,
    is_off_limits: Callable[[object], bool],
    in_live_objects: bool = True,
) -> list[Reference]:
    """The same in a package's containers, classes, instances, defaults and closures."""
    found: list[Reference] = []
    seen = set(wanted)

    def search(root: object, place: Reference) -> None:
        pending: list[tuple[Any, Reference]] = [(root, place)]
        for holder, parent in pending:  # which grows
            for key, value in _members(holder):
                if id(value) in wanted:
                    found.append(Reference(place.module, holder, key, parent))
                elif should_search(value):
                    pending.append((value, Reference(place.module, holder, key, parent)))
            if issubclass(type(holder), dict | set | frozenset):
                keys = [_Key(each) for each in list(holder) if id(each) in wanted]
                found.extend(Reference(place.module, holder, key, parent) for key in keys)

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
                    search(value, Reference(module, space, name))
    if not in_live_objects:
        return found
    # No module leads to the objects of an engine that is already running.
    classes = [c for c in family_of(object) if package_of(vars(c).get("__module__")) == package]
    for instance in filter(should_search, instances_of(classes)):
        kind, name = type(instance), f"{type(instance).__qualname__}(...)"
        if not isinstance(instance, _IMMUTABLE):
            search(instance, Reference(kind.__module__, {name: instance}, name))
    return found


def _may_hold(value: Any, package: str) -> bool:
    kind = type(value)  # isinstance would wake a lazy object
    if kind is FunctionType:
        has_values = value.__closure__ or value.__defaults__ or value.__kwdefaults__
        return bool(has_values) and package_of(value.__globals__.get("__name__")) != OURS
    if kind in (str, int, ModuleType):
        return False
    if kind in (CellType, staticmethod, classmethod, functools.partial, SimpleNamespace):
        return True
    if kind in (set, frozenset, deque) or issubclass(kind, dict | list):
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
    if issubclass(kind, list | tuple | deque):
        return enumerate(list(holder))
    if kind in (set, frozenset):
        return []
    if kind is FunctionType:
        cells = zip(holder.__code__.co_freevars, holder.__closure__ or (), strict=True)
        return [
            ("__defaults__", holder.__defaults__),
            ("__kwdefaults__", holder.__kwdefaults__),
            *((name, cell) for name, cell in cells if name != "__class__"),  # which super() reads
        ]
    if kind is CellType:
        return [("cell_contents", value) for value in gc.get_referents(holder)]
    if kind in (staticmethod, classmethod):
        return [("__func__", holder.__func__)]
    if kind is functools.partial:
        return [("func", holder.func), ("args", holder.args), ("keywords", holder.keywords)]
    if issubclass(kind, type):
        return [(name, value) for name, value in vars(holder).items() if name != "__annotations__"]
    return [("__dict__", namespace_of(holder)), *slots_of(holder)]
