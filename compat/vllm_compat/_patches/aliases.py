"""Make the other references to a module's function or class follow its patches."""

import ast
import sys
from types import FunctionType, ModuleType
from typing import Any

from .callers import Callers
from .reach import Reach, absolute_name, package_of
from .references import (
    OURS,
    Change,
    Reference,
    change,
    namespaces,
    nested_holding,
    revert,
    variables_holding,
)
from .sources import source_of


class Aliases:
    def __init__(
        self, home: ModuleType, name: str, original: Any, earlier: list[object], holders: int | None
    ) -> None:
        """`earlier` is what has stood at this place. `holders` counts references elsewhere."""
        self._holders = holders
        self.is_only_in_variables = False
        self._home, self._name, self._original = home, name, original
        self._package = package_of(home.__name__)
        self._below = Reach(original, closed=self._package)
        self._earlier = earlier
        self._current = original
        self._followed: list[Change] = []
        self._held_back: list[Change] = []
        self._own_names: set[tuple[int, Any]] = set()

    def variables(self) -> list[Reference]:
        """The package's variables that were made to follow."""
        references = (each.reference for each in self._followed)
        return [each for each in references if not each.parent and self._is_inside(each)]

    def point_at(self, new: object, callers: Callers, above: list[object]) -> None:
        """`above` is what others have put around the patches."""
        revert(self._held_back)
        if new is not self._current:
            self._release()
            if new is not self._original:
                self._follow(new, callers)
            self._current = new
        # A patch that calls the target by an imported name would otherwise call itself.
        targets = {id(each) for each in (new, *above)}
        for caller in callers.all:
            for key, name in caller.reach.variables:
                space = caller.reach.modules[key]
                reference = Reference(str(space.get("__name__")), space, name)
                is_target = name in space and id(space[name]) in targets
                if is_target and not self._is_fixed(reference):
                    self._held_back.append(change(reference, caller.beneath))

    def _follow(self, new: object, callers: Callers) -> None:
        # A class or an object is installed as it is, and keeps the names that its author gave it.
        if type(new) is not FunctionType or package_of(new.__globals__.get("__name__")) != OURS:
            self._own_names = {each.identity for each in variables_holding({id(new)})}
        earlier = {id(each) for each in (*self._earlier, *self._definitions())}
        earlier -= {id(self._original), id(new)}
        references = variables_holding({id(self._original)})
        self.is_only_in_variables = self._holders == len(references) and not earlier
        self._holders = None
        for each in variables_holding(earlier) if earlier else ():
            is_import = self._is_inside(each) or each.key == self._name
            if is_import and each.holder is not vars(self._home):
                references.append(each)
        if not self.is_only_in_variables:  # the search takes a few tenths of a second
            references += nested_holding(
                {id(self._original), *earlier},
                self._package,
                is_off_limits=lambda value: value in self._below or callers.own(value),
            )
        for each in references:
            is_saved = each.parent is not None and callers.saved(each)
            if not (each.identity in self._below.variables or self._is_home(each) or is_saved):
                value = new
                if type(new) is FunctionType and callers.read(each):
                    value = callers.shared(self._original, new)
                self._followed.append(change(each, value))

    def _release(self) -> None:
        if self._current is self._original:
            return
        revert(self._followed)
        # Modules that were imported since have taken the patch for themselves.
        wanted = {id(self._current)}
        references = variables_holding(wanted)
        references += nested_holding(
            wanted, self._package, is_off_limits=lambda value: False, in_live_objects=False
        )
        for each in references:
            if not self._is_fixed(each):
                each.write(self._original)

    def _definitions(self) -> list[object]:
        """The module's own definition, if a monkeypatch has taken its place."""
        if type(self._original) is FunctionType and self._original.__globals__ is vars(self._home):
            return []
        values = [space.get(self._name) for _, space in namespaces()]
        place = (self._home.__name__, self._name)
        return [
            value
            for value in (*values, *self._below.objects.values())
            if callable(value) and _defined_at(value) == place
        ]

    def strays(self) -> list[Reference]:
        """The package's imports of the target that now hold something else."""
        known = [each for each in self.variables() if each.read() is not self._current]
        home_value = vars(self._home).get(self._name)
        for module, space in namespaces():
            reference = Reference(module, space, self._name)
            value = space.get(self._name, home_value)
            is_other = value is not home_value and value is not self._current
            if is_other and self._is_inside(reference) and self._imports_target(module):
                known.append(reference)
        held_back = {each.reference.identity for each in self._held_back}
        return [each for each in known if each.identity not in held_back]

    def _imports_target(self, module: str) -> bool:
        """As opposed to having something else of the same name."""
        for node in ast.parse(source_of(module)).body:
            if isinstance(node, ast.ImportFrom) and any(
                each.name == self._name and each.asname in (None, each.name) for each in node.names
            ):
                origin = absolute_name(node.module, node.level, vars(sys.modules[module]))
                found = getattr(sys.modules.get(origin), self._name, None)
                return origin == self._home.__name__ or found is self._current
        return False

    def _is_inside(self, reference: Reference) -> bool:
        return package_of(reference.module) == self._package

    def _is_home(self, reference: Reference) -> bool:
        return reference.holder is vars(self._home) and reference.key == self._name

    def _is_fixed(self, reference: Reference) -> bool:
        return self._is_home(reference) or reference.identity in self._own_names


def _defined_at(value: Any) -> tuple[object, object] | None:
    """By its code, since functools.wraps gives a monkeypatch the same module and name."""
    if type(value) is FunctionType:
        wrapped = vars(value).get("__wrapped__")
        module = value.__globals__.get("__name__")
        if wrapped is not None and package_of(module) == package_of(value.__module__):
            return _defined_at(wrapped)  # the package's own decorator
        return module, value.__code__.co_name
    if issubclass(type(value), type) or type(value).__module__ == "functools":
        return getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    return None
