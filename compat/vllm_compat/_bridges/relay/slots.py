"""Where a running override leaves the arguments that it carries."""

from __future__ import annotations

import contextvars
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

Arguments = dict[str, Any]


class Running(Protocol):
    """An override, to whatever its call of `super()` reaches."""

    defaults: Arguments
    forward: Callable[..., Any]

    def rejoin(self, carried: Arguments, args: tuple[Any, ...], kwargs: Arguments) -> Arguments: ...


@dataclass
class Call:
    """One call of an override, while it runs."""

    owner: object
    override: Running
    carried: Arguments
    """The arguments that the override doesn't declare."""
    has_passed_on: bool
    """Whether those have gone to `super()`, or into the override's own `**kwargs`."""

    def pass_on(self, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        """The arguments of the override's call to `super()` by name, with the carried ones."""
        self.has_passed_on = True
        return self.override.rejoin(self.carried, args, kwargs)


class ThreadSlot(threading.local):
    """For plain functions. `torch.compile` can trace this, and can't trace a ContextVar."""

    def __init__(self, key: str) -> None:
        self.key = key
        # Not a class attribute: its first assignment would make a traced graph stale.
        self.call: Call | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return slot_named, (self.key, False)


class TaskSlot:
    """For coroutines, which take turns in one thread."""

    def __init__(self, key: str) -> None:
        self.key = key
        self._call: contextvars.ContextVar[Call | None] = contextvars.ContextVar(key, default=None)

    @property
    def call(self) -> Call | None:
        return self._call.get()

    @call.setter
    def call(self, call: Call | None) -> None:
        self._call.set(call)

    def __reduce__(self) -> tuple[Any, ...]:
        return slot_named, (self.key, True)


Slot = ThreadSlot | TaskSlot
_slots: weakref.WeakValueDictionary[str, Slot] = weakref.WeakValueDictionary()


def slot_named(key: str, is_async: bool) -> Slot:
    """Slots are pickled by name, so that an override finds its relay in another process."""
    return _slots.setdefault(key, TaskSlot(key) if is_async else ThreadSlot(key))
