"""One patch, from its declaration until it lands."""

import functools
import inspect
import sys
import threading
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from .._bridges.addresses import places_of
from .._bridges.members import Members
from .._bridges.resolving import split_at_definition
from .._core.errors import PatchError
from .._core.gates import Gate
from .._core.journal import on_undo
from .._core.probes import module_exists, split_address
from .._core.version import installed_label
from .after_import import after_import, is_loaded
from .after_reload import after_reload, cancel_after_reload
from .callables import function_in
from .lateness import lateness
from .layer import Layer
from .reach import imports_of
from .stack import Stack
from .standing import standing

State = Literal["declared", "waiting", "applied", "skipped", "failed", "overwritten", "bypassed"]

# Never held across an import: the importing thread may need it for a patch of its own.
_LOCK = threading.RLock()


@dataclass(frozen=True, kw_only=True)
class PatchStatus:
    """Where one patch stands, as `PatchSet.status` gives it.

    Use it in a test or a start-up log, to see that a patch runs, or why it doesn't.

        idle = {each.name: each.detail for each in patches.status() if each.state != "applied"}
    """

    name: str
    """The set's name and the patch's, joined by a dot."""
    target: str
    """The address that the patch was declared with."""
    reason: str
    """The reason that it was declared with."""
    state: State
    """"declared" before `apply`, "waiting" for an import, "applied", "skipped" or "failed".

    It is "overwritten" if something else has taken the target's place, and "bypassed" if something
    has taken that of one of vLLM's imports of the target.
    """
    detail: str
    """Why, for any state that needs a reason."""


@dataclass(frozen=True)
class _Found:
    module: str
    path: list[str]
    owner: Any


class Patch:
    started: ClassVar[dict["Patch", None]] = {}
    """The patches for which this process has called `apply()`, in that order."""

    def __init__(self, layer: Layer, target: str, when: Gate, reason: str) -> None:
        self.layer, self.target, self.when, self.reason = layer, target, when, reason
        self.state: State = "declared"
        self.detail = ""
        self._stack: Stack | None = None
        self._place: tuple[str, list[str]] = ("", [])
        self._former: list[object] = []
        self._has_searched_index = False
        self._imported: dict[str, object] = {}

    def status(self) -> PatchStatus:
        with _LOCK:
            state, detail, stack = self.state, self.detail, self._stack
        if stack is not None:
            now = standing(stack, *self._place)
            state, detail = now.state, now.detail
        return PatchStatus(
            name=self.layer.label,
            target=self.target,
            reason=self.reason,
            state=state,
            detail=detail,
        )

    def start(self) -> None:
        self._land_again()
        # A probe may import the target, so it is asked once the target is there.
        if self.state == "applied" or (not self.when._may_import and self._is_skipped()):
            return
        with _LOCK:
            is_new = self.state not in ("waiting", "applied")
            if is_new:
                self.state, self._has_searched_index = "waiting", False
                on_undo(self.undo)
                self.started[self] = None
        head, _ = split_at_definition(self.target)
        self._watch([head, *places_of(head)], is_new=is_new)

    def _watch(self, heads: list[str], *, is_new: bool) -> None:
        """Land at one of these addresses, now or after its import."""
        _, tail = split_at_definition(self.target)
        addresses = (split_address(head + tail) for head in heads)
        places = [place for place in addresses if module_exists(place[0])]
        unloaded = list(dict.fromkeys(module for module, _ in places if not is_loaded(module)))
        self._land(places)
        if is_new and unloaded and self.state == "waiting":
            self.detail = f"for the import of {' or '.join(unloaded)}"
            for module in unloaded:
                after_import(module, functools.partial(self._on_import, module, places))

    def undo(self) -> None:
        with _LOCK:
            if self._stack is not None:
                self._stack.remove(self.layer)
            self._stack, self.state, self.detail = None, "declared", ""
            self._former = []
            self.started.pop(self, None)
            cancel_after_reload(self._land_again)

    def _wait_again(self) -> None:
        former = [self._stack.original] if self._stack else []
        self.undo()
        self.state, self._former = "waiting", former
        self.started[self] = None

    def _land_again(self) -> None:
        """On whatever has overwritten the patch, if anything has."""
        stack, (module, _) = self._stack, self._place
        if stack is None or not is_loaded(module) or self.status().state != "overwritten":
            return
        with _LOCK:
            if self._stack is stack:
                self._wait_again()
        self._land([self._place])

    def _watch_helpers(self, stack: Stack) -> None:
        """A module that the patch imports when it runs would take the patch for the original."""
        if stack.aliases is None or self.layer not in stack.layers:
            return
        reach = stack.callers.reach_of(self.layer)
        for module in {name for function in reach.functions for name in imports_of(function)}:
            if reach.is_open(module) and not is_loaded(module) and module_exists(module):
                after_import(module, self._on_helper_import)

    def _on_helper_import(self) -> None:
        with _LOCK:
            if (stack := self._stack) is None:
                return
            stack.refresh()
        self._watch_helpers(stack)

    def _is_skipped(self) -> bool:
        why_not = self.when.why_not()
        if why_not is not None:
            self.state, self.detail = "skipped", why_not
            self.started[self] = None
        return why_not is not None

    def _on_import(self, name: str, places: list[tuple[str, list[str]]]) -> None:
        with _LOCK:
            # A failed import throws the module away, with whatever had landed on it.
            earlier, self._imported[name] = self._imported.get(name), sys.modules[name]
            if self.state == "applied" and earlier not in (None, sys.modules[name]):
                self._wait_again()
        self._land(places)

    def _land(self, places: list[tuple[str, list[str]]]) -> None:
        if self.state not in ("waiting", "failed"):
            return
        loaded = [(module, path) for module, path in places if is_loaded(module)]
        homes = [
            (m, path) for m, path in loaded if _is_definition(vars(sys.modules[m]).get(path[0]))
        ]
        if not homes and len(loaded) < len(places):
            return
        if self.when._may_import and self._is_skipped():
            return
        # Only now ask a module's __getattr__, which may import or warn.
        found = self._owner(homes or loaded)
        if found is None:
            self._search_index()
            return
        with _LOCK:
            if self.state not in ("waiting", "failed"):
                return
            stack = Stack.of(found.owner, found.path[-1], self.layer, self._former)
            objection = stack.objection(self.layer)
            objection = objection or lateness(function_in(stack.original), found.owner)
            try:
                objection = objection or stack.add(self.layer)
            except (TypeError, AttributeError) as error:  # an immutable type
                raise self._failure(str(error)) from None
            if objection:
                raise self._failure(objection)
            self._place = (found.module, found.path)
            self._stack, self.state, self.detail = stack, "applied", ""
            after_reload(found.module, self._land_again)
        self._watch_helpers(stack)

    def _owner(self, homes: list[tuple[str, list[str]]]) -> _Found | None:
        for module, path in homes:
            owner: Any = sys.modules[module]
            for name in path[:-1]:
                owner = getattr(owner, name, None)
            if isinstance(owner, type):
                defines = functools.partial(_defines, owner)
                if defines(name := Members.of(owner.__mro__).live_name(path[-1], defines)):
                    return _Found(module, [*path[:-1], name], owner)
            elif inspect.ismodule(owner):
                if _is_definition(getattr(owner, path[-1], None)):
                    return _Found(module, path, owner)
            elif owner is not None:
                raise self._failure(f"{path[-2]} is a {type(owner).__name__}, not a class")
        return None

    def _search_index(self) -> None:
        """The last resort, as for `resolve`."""
        problem = f"the target is not in {installed_label()}"
        if self.target.startswith(("vllm.", "vllm:")):
            from .._bridges.whereabouts import whereabouts

            heads, existence = whereabouts(*split_at_definition(self.target))
            if heads and not self._has_searched_index:
                self._has_searched_index = True
                self._watch(heads, is_new=True)
                return
            problem += f". {existence.rstrip('.')}"
        raise self._failure(problem)

    def _failure(self, problem: str) -> PatchError:
        self.state, self.detail = "failed", problem
        return PatchError(
            f"The patch {self.layer.label} ({self.reason}) can't be applied to {self.target}: "
            f"{problem}."
        )


def _defines(cls: type, name: str) -> bool:
    return any(name in vars(base) for base in cls.__mro__)


def _is_definition(value: object) -> bool:
    return value is not None and not inspect.ismodule(value)
