"""Views that note each part that is read, and the names of the parts that an edit has changed.

Positions are left out of that comparison, so no finding may depend on those of another file.
"""

import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

from ...index.query.trail import note
from ..model.spans import Span
from ..model.terms import last_name_of
from ..model.uses import Place, ScannedModule

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

MODULES = "modules"
CALLS_BY_NAME = "calls_by_name"
ATTRIBUTES_BY_NAME = "attributes_by_name"


class Watched(Mapping[Key, Value]):
    """Its parts are each key's value, whether it has each key, and the list of its keys."""

    def __init__(self, name: str, items: Mapping[Key, Value]) -> None:
        self._name, self._items = name, items

    def __getitem__(self, key: Key) -> Value:
        note(sys.intern(f"{self._name}={key}"))
        return self._items[key]

    def get(self, key: Key, default: Any = None) -> Any:
        note(sys.intern(f"{self._name}={key}"))
        return self._items.get(key, default)

    def __contains__(self, key: object) -> bool:
        note(sys.intern(f"{self._name}?{key}"))
        return key in self._items

    def __iter__(self) -> Iterator[Key]:
        note(self._name)
        return iter(self._items)

    def __len__(self) -> int:
        note(self._name)
        return len(self._items)


def changed_items(name: str, old: Mapping[Any, object], new: Mapping[Any, object]) -> Iterator[str]:
    """The parts in which two `Watched` of this name differ."""
    if list(old) != list(new):
        yield name
    for key in old.keys() ^ new.keys():
        yield from (f"{name}?{key}", f"{name}={key}")
    for key in old.keys() & new.keys():
        if _differ(old[key], new[key]):
            yield f"{name}={key}"


class HasScan(Protocol):
    @property
    def module(self) -> ScannedModule:
        """It may be loaded only now."""


class WatchedModule:
    """Stands in for a `ScannedModule`. A field that is no mapping is one part."""

    def __init__(self, name: str, scan: HasScan) -> None:
        self.name, self._scan = name, scan

    def __getattr__(self, field: str) -> object:
        name, value = sys.intern(f"{self.name}/{field}"), _field(self._scan.module, field)
        if not isinstance(value, Mapping):
            note(name)
            return value
        watched = self.__dict__[field] = Watched(name, value)
        return watched


def whole(module: str) -> str:
    """The name of the part that any edit to the module changes, even to a comment."""
    return f"{module}/"


def changed_parts(name: str, old: ScannedModule | None, new: ScannedModule | None) -> Iterator[str]:
    """Of a module whose file has changed. None stands for one that isn't there."""
    yield whole(name)
    for field in (*ScannedModule._fields, CALLS_BY_NAME, ATTRIBUTES_BY_NAME):
        before, after = (_field(each, field) if each else None for each in (old, new))
        if isinstance(before, Mapping) or isinstance(after, Mapping):
            yield from changed_items(f"{name}/{field}", before or {}, after or {})
        elif _differ(before, after):
            yield f"{name}/{field}"


def _field(module: ScannedModule, field: str) -> Any:
    """With two lists by name as well, so that an edit to one item leaves the others' parts."""
    if field == CALLS_BY_NAME:
        return grouped((last_name_of(each.function), each) for each in module.calls)
    if field == ATTRIBUTES_BY_NAME:
        return grouped((each.attribute.name, each) for each in module.attributes)
    return getattr(module, field)


def grouped(entries: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    items = defaultdict(list)
    for key, value in entries:
        items[key].append(value)
    return dict(items)


def _differ(old: object, new: object) -> bool:
    if old == new or (isinstance(old, Span) and isinstance(new, Span)):
        return False
    if isinstance(old, Place) and isinstance(new, Place):
        return old.site is not new.site
    if isinstance(old, tuple | list) and isinstance(new, tuple | list) and len(old) == len(new):
        return any(map(_differ, old, new))
    return True
