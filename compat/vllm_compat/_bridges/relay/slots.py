"""Where a running override leaves the arguments that it carries."""

from __future__ import annotations

import contextvars
import threading
import weakref
from typing import Any, Final

# A running call is a list with these items: an instance would take a third of a call's budget.
Call = list[Any]
OWNER: Final = 0
OVERRIDE: Final = 1
CARRIED: Final = 2
REACHED_SUPER: Final = 3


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
