"""Run a function each time `importlib.reload` has run a module again."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_callbacks: dict[Callable[[], None], str] = {}


def after_reload(name: str, callback: Callable[[], None]) -> None:
    _callbacks[callback] = name
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def cancel_after_reload(callback: Callable[[], None]) -> None:
    _callbacks.pop(callback, None)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if target is None or name not in _callbacks.values():  # only a reload has a target
            return None
        for finder in sys.meta_path[sys.meta_path.index(_Finder) + 1 :]:
            spec: Any = finder.find_spec(name, path, target)
            if spec is not None:
                spec.loader = spec.loader and _Loader(spec)
                return spec  # type: ignore[no-any-return]
        return None


class _Loader:
    def __init__(self, spec: Any) -> None:
        self._spec, self._loader = spec, spec.loader

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for callback, name in list(_callbacks.items()):
            if name == self._spec.name:
                callback()
