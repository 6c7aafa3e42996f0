"""See which entry points vLLM loads, and keep the errors that it swallows."""

import contextlib
import functools
import sys
import traceback
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import wrapt

from ..model.board import Board
from ..model.facts import Loaded
from .frames import module_of
from .observer import Observer

_PLATFORMS = "vllm.platform_plugins"
# Once anything imports one of these, the standard library gives out its entry points.
_BACKPORTS = ("importlib_metadata", "setuptools._vendor.importlib_metadata")


def watch_entry_points(observer: Observer) -> None:
    _watch_loads_of(metadata.EntryPoint, observer)
    for name in _BACKPORTS:
        wrapt.register_post_import_hook(lambda e: _watch_loads_of(e.EntryPoint, observer), name)


def _watch_loads_of(kind: Any, observer: Observer) -> None:
    plain_load = kind.load

    @functools.wraps(plain_load)
    def load(point: metadata.EntryPoint) -> Any:
        caller = module_of(sys._getframe(1)).partition(".")[0]
        if caller not in ("vllm", "vllm_compat") or not point.group.startswith("vllm."):
            return plain_load(point)
        with _noting(observer.board, point):
            found = plain_load(point)
        if point.group == _PLATFORMS:  # of which vLLM also swallows the call's errors
            return _noting(observer.board, point)(found)
        return found

    kind.load = load


@contextlib.contextmanager
def _noting(board: Board, point: metadata.EntryPoint) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        places = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno or 0))
        own = [(path, line) for path, line in places if board.roots.file_name(path)]
        path, line = own[-1] if own else ("", 0)
        told = f"{type(error).__name__}: {error}"
        board.write(Loaded(point.group, point.name, point.value, told, path, line))
        raise
    board.write(Loaded(point.group, point.name, point.value))
