"""Watch this process. In one that isn't watched, the other functions here do nothing."""

import os
from pathlib import Path

from .inside import roles
from .inside.entry_points import watch_entry_points
from .inside.importing import instrument_imports
from .inside.observer import Observer
from .model.board import VARIABLE, Board

_observer: Observer | None = None


def start() -> None:
    """If the environment asks for it. Modules that are imported already aren't watched."""
    global _observer
    folder = os.environ.get(VARIABLE)
    if not folder or not os.path.isdir(folder):
        return
    if _observer is not None:  # as in a worker of pytest-xdist's, which has a board of its own
        _observer.board = Board(Path(folder))
        return
    _observer = Observer(Board(Path(folder)))
    instrument_imports(_observer.edit_for)
    watch_entry_points(_observer)


def note_worker(worker: object) -> None:
    """The worker serves, and so do its model and that one's layers."""
    if _observer is not None:
        _observer.note_classes(roles.classes_of_worker(worker))


def note_served(server: object) -> None:
    """For a parser or the like, which may have no code of its own."""
    if _observer is not None and (role := roles.role_of(type(server))):
        _observer.note_classes([(role, type(server))])
