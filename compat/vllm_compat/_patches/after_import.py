"""Run a function once a module has been imported in full."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import wrapt

from .._core.probes import is_half_imported

Callback = Callable[[], None]


def is_loaded(name: str) -> bool:
    module = sys.modules.get(name)
    return module is not None and not is_half_imported(module)


def after_import(name: str, callback: Callback) -> None:
    """If the callback raises, so does the import, and so does every later one."""

    def hook(module: ModuleType) -> None:
        # wrapt also calls this at once for a module that is only half way through its body.
        spec: Any = vars(module).get("__spec__")
        if is_half_imported(module):
            vars(spec).setdefault("_compat_callbacks", []).append(callback)
            if not isinstance(spec, _Watched):
                spec.__class__ = type("WatchedSpec", (_Watched, type(spec)), {})
        # Another thread may have finished the import meanwhile.
        if not is_half_imported(module):
            callback()

    wrapt.register_post_import_hook(hook, name)


class _Watched:
    """Python has no hook for an import in progress, but marks its end on the module's spec."""

    name: str

    def __setattr__(self, attribute: str, value: object) -> None:
        super().__setattr__(attribute, value)
        if attribute != "_initializing" or value:
            return
        callbacks = vars(self).pop("_compat_callbacks", [])
        super().__setattr__("__class__", type(self).__bases__[1])
        try:
            for callback in callbacks if self.name in sys.modules else ():
                callback()
        except BaseException:
            sys.modules.pop(self.name, None)  # or a second import would succeed, unpatched
            raise
        finally:
            if self.name not in sys.modules:
                for callback in callbacks:
                    after_import(self.name, callback)
