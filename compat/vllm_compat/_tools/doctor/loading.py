"""Watch vLLM load its plugins, in its own order, and keep the errors that it swallows."""

import contextlib
import functools
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from ..installed.plugins import GENERAL, PLATFORMS, Plugin, installed_plugins

Report = Callable[[str, object], None]
LOADING, LOADED, INACTIVE, FAILED = "loading", "loaded", "inactive", "failed"
_MACHINERY = (__file__, contextlib.__file__, str(Path(importlib.__file__).parent))


def key_of(plugin: Plugin) -> str:
    return f"{plugin.group} {plugin.name} {plugin.target}"


def described(error: BaseException, package: Path | None = None) -> str:
    """With the last line of the package that it passed, or else the last line of all."""
    frames = [
        each
        for each in traceback.extract_tb(error.__traceback__)
        if each.filename[0] != "<" and not each.filename.startswith(_MACHINERY)
    ]
    own = [each for each in frames if package and Path(each.filename).is_relative_to(package)]
    text = f"{type(error).__name__}: {error}"
    if not frames:
        return text
    frame = (own or frames)[-1]
    return f"{text} (at {frame.filename}:{frame.lineno})"


class Watcher:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._plugins = [each for each in installed_plugins() if not each.is_filtered_out]
        self._places = {each: each.location() for each in self._plugins}
        self._states: dict[Plugin, str] = {}
        self._offering: Plugin | None = None
        """The one that has named a platform."""

    def watch(self) -> None:
        """Before vLLM is imported, since a plugin may fail only inside a half-imported vLLM."""
        load = metadata.EntryPoint.load

        def watched(point: metadata.EntryPoint) -> Any:
            plugin = Plugin(point.group, point.name, point.value)
            if plugin not in self._places:
                return load(point)
            with self._attempt(plugin):
                found = load(point)
            if plugin.group in (PLATFORMS, GENERAL):
                return functools.partial(self._call, plugin, found)
            return found

        metadata.EntryPoint.load = watched  # type: ignore[method-assign, assignment]

    def load_the_rest(self) -> None:
        """Each by itself, since vLLM stops at the first general plugin that raises."""
        if module := sys.modules.get("vllm.plugins"):
            vars(module)["plugins_loaded"] = True
        for plugin in self._plugins:
            if plugin not in self._states:
                with contextlib.suppress(Exception, SystemExit):  # it has been reported
                    found = metadata.EntryPoint(plugin.name, plugin.target, plugin.group).load()
                    if plugin.group in (PLATFORMS, GENERAL):
                        found()

    def blame(self, error: Exception) -> None:
        """For an error that vLLM didn't swallow, such as one in a platform's own module."""
        paths = [Path(each.filename) for each in traceback.extract_tb(error.__traceback__)]
        plugin = self._offering
        if plugin is None:
            return
        place = self._places[plugin]
        is_passed = place is not None and any(path.is_relative_to(place) for path in paths)
        if is_passed or plugin.package in str(error):
            self._record(plugin, FAILED, described(error, place))

    def _call(self, plugin: Plugin, function: Callable[[], object]) -> object:
        with self._attempt(plugin):
            answer = function()
        if plugin.group == PLATFORMS and answer is None:
            self._record(plugin, INACTIVE)
        elif plugin.group == PLATFORMS:
            self._offering = plugin
        return answer

    @contextlib.contextmanager
    def _attempt(self, plugin: Plugin) -> Iterator[None]:
        self._record(plugin, LOADING)
        try:
            yield
        except (Exception, SystemExit) as error:
            self._record(plugin, FAILED, described(error, self._places[plugin]))
            raise
        self._record(plugin, LOADED)

    def _record(self, plugin: Plugin, state: str, error: str | None = None) -> None:
        """A later success doesn't undo a failure, after which modules keep the wrong platform."""
        if self._states.get(plugin) != FAILED:
            self._states[plugin] = state
            self._report(key_of(plugin), [state, error])
