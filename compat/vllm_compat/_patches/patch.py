"""One patch, from its declaration until it lands."""

import functools
import inspect
import sys
import threading
from dataclasses import dataclass
from typing import Any, Literal

from .._core.errors import PatchError
from .._core.gates import Gate
from .._core.journal import on_undo
from .._core.probes import module_exists, split_address
from .._core.version import installed_label
from .._index.addresses import places_of
from .._index.resolving import split_at_definition
from .after_import import after_import, is_loaded
from .stack import Layer, Stack

State = Literal["declared", "waiting", "applied", "skipped", "failed"]

# Never held across an import: the importing thread may need it for a patch of its own.
_LOCK = threading.RLock()


@dataclass(frozen=True, kw_only=True)
class PatchStatus:
    """Where one patch stands. `detail` says why it is skipped, waiting or failed."""

    name: str
    target: str
    reason: str
    state: State
    detail: str


class Patch:
    def __init__(self, layer: Layer, target: str, when: Gate, reason: str) -> None:
        self.layer, self.target, self.when, self.reason = layer, target, when, reason
        self.state: State = "declared"
        self.detail = ""
        self._stack: Stack | None = None
        self._has_searched_index = False
        self._imported: dict[str, object] = {}

    def status(self) -> PatchStatus:
        return PatchStatus(
            name=self.layer.label,
            target=self.target,
            reason=self.reason,
            state=self.state,
            detail=self.detail,
        )

    def start(self) -> None:
        # A probe may import the target, so it is asked once the target is there.
        if self.state == "applied" or (not self.when._may_import and self._is_skipped()):
            return
        with _LOCK:
            is_new = self.state not in ("waiting", "applied")
            if is_new:
                self.state, self._has_searched_index = "waiting", False
                on_undo(self.undo)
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

    def _is_skipped(self) -> bool:
        why_not = self.when.why_not()
        if why_not is not None:
            self.state, self.detail = "skipped", why_not
        return why_not is not None

    def _on_import(self, name: str, places: list[tuple[str, list[str]]]) -> None:
        with _LOCK:
            # A failed import throws the module away, with whatever had landed on it.
            earlier, self._imported[name] = self._imported.get(name), sys.modules[name]
            if self.state == "applied" and earlier not in (None, sys.modules[name]):
                self.undo()
                self.state = "waiting"
        self._land(places)

    def _land(self, places: list[tuple[str, list[str]]]) -> None:
        if self.state not in ("waiting", "failed"):
            return
        loaded = [(sys.modules[module], path) for module, path in places if is_loaded(module)]
        homes = [(m, path) for m, path in loaded if _is_definition(vars(m).get(path[0]))]
        if not homes and len(loaded) < len(places):
            return
        if self.when._may_import and self._is_skipped():
            return
        # Only now ask a module's __getattr__, which may import or warn.
        found = self._owner(homes or loaded)
        if found is None:
            self._search_index()
            return
        owner, name = found
        with _LOCK:
            if self.state in ("waiting", "failed"):
                stack = Stack.of(owner, name)
                if objection := stack.objection(self.layer):
                    raise self._failure(objection)
                try:
                    stack.add(self.layer)
                except (TypeError, AttributeError) as error:  # an immutable type
                    raise self._failure(str(error)) from None
                self._stack, self.state, self.detail = stack, "applied", ""

    def _owner(self, homes: list[tuple[Any, list[str]]]) -> tuple[Any, str] | None:
        for owner, path in homes:
            for name in path[:-1]:
                owner = getattr(owner, name, None)
            if isinstance(owner, type):
                if any(path[-1] in vars(base) for base in owner.__mro__):
                    return owner, path[-1]
            elif inspect.ismodule(owner):
                if _is_definition(getattr(owner, path[-1], None)):
                    return owner, path[-1]
            elif owner is not None:
                raise self._failure(f"{path[-2]} is a {type(owner).__name__}, not a class")
        return None

    def _search_index(self) -> None:
        """The last resort, as for `resolve`."""
        problem = f"the target is not in {installed_label()}"
        if self.target.startswith(("vllm.", "vllm:")):
            from .._index.whereabouts import whereabouts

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


def _is_definition(value: object) -> bool:
    return value is not None and not inspect.ismodule(value)
