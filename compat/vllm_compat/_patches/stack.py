"""The patches on one target, with no one else's monkeypatch between them."""

from __future__ import annotations

import functools
import inspect
import sys
from types import ModuleType
from typing import Any, ClassVar

from .aliases import Aliases
from .bridging import Adapter, Target
from .callables import (
    Relay,
    function_in,
    imitating,
    is_kernel,
    is_only_called,
    like,
    misfit,
    stands_alone,
    validators_of,
)
from .callers import Caller, Callers
from .descendants import Descendants
from .heap import walking_once
from .holders import Holders
from .layer import Layer
from .reach import Reach, package_of
from .references import Reference
from .results import clear_callers, clear_property
from .torch_ops import TorchOps


class Stack:
    _in_use: ClassVar[list[Stack]] = []
    """Oldest first, so a stack comes before those that were put around it."""
    inherited_order: ClassVar[dict[str, int]] = {}
    """In a spawned process, the place that each label had among its parent's patches."""

    def __init__(self, owner: Any, name: str, former: list[object], holders: int) -> None:
        self.owner, self.name = owner, name
        self.is_member = isinstance(owner, type)
        self.is_inherited = self.is_member and name not in vars(owner)
        self.module: str = owner.__module__ if self.is_member else owner.__name__
        self.original = self.current = read(owner, name)
        self._is_function = inspect.isroutine(function_in(self.original)) or (
            not self.is_member and is_only_called(self.original, package_of(self.module))
        )
        self.layers: list[Layer] = []
        self.callers = Callers()
        self._descendants: Descendants | None = None
        self._is_held = holders > 0
        self.torch_ops = TorchOps()
        self._adapters: dict[Layer, Adapter] = {}
        self.aliases: Aliases | None = None
        if isinstance(owner, ModuleType):
            earlier = [*former, *(stack.current for stack in self._at(owner, name))]
            self.aliases = Aliases(owner, name, self.original, earlier, holders)
        # One function for the stack's life, so that whoever holds it sees patches come and go.
        self._relay = Relay(function_in(self.original))
        self._entry = like(self.original, self._relay.function, name)
        self._name_for_pickle()
        self._holders = Holders(owner, name, self.original, self._entry, self.callers)
        self._own_references = self._count_references()

    @classmethod
    def of(cls, owner: Any, name: str, layer: Layer, former: list[object]) -> Stack:
        """The stack that a layer belongs in. `former` is what it has been applied to before."""
        for stack in cls._in_use:
            # A backend that patches both a method and its copy means each patch to run once.
            if any(each.author == layer.author for each in stack.layers):
                stack._holders.release_copy(owner, name)
        holders = _count_holders(owner, name)  # before anything here holds it
        value = read(owner, name)
        if not layer.is_wrap:  # it goes innermost, so that what is around other patches still runs
            for stack in cls._at(owner, name):
                if stack.runs_in(value):
                    return stack
        for stack in cls._in_use:
            if (stack.owner, stack.name) == (owner, name):
                if value is stack.current:
                    return stack
            # A module's function is one target under all its aliases.
            elif stack.aliases and not isinstance(owner, type) and stack._is_known_as(value):
                return stack
        return cls(owner, name, former, holders)

    @classmethod
    def originals(cls) -> list[object]:
        return [each.original for each in cls._in_use]

    @classmethod
    def _at(cls, owner: Any, name: str) -> list[Stack]:
        return [each for each in cls._in_use if (each.owner, each.name) == (owner, name)]

    def _is_known_as(self, value: object) -> bool:
        is_in_place = read(self.owner, self.name) is self.current
        return value is self.current or (value is self.original and is_in_place)

    def runs_in(self, value: object) -> bool:
        """Whether this is the patched target, or something that refers to it."""
        if value is self.current:
            return True
        if isinstance(value, type) and isinstance(self.current, type):
            return self.current in value.__mro__
        return function_in(self.current) in Reach(function_in(value), closed=self._closed_to(value))

    def _closed_to(self, caller: Any) -> str:
        """The code whose own calls of the target are meant to reach the patches."""
        package = package_of(self.module)
        code_module = getattr(caller, "__globals__", {}).get("__name__")
        author = package_of(code_module or getattr(caller, "__module__", None))
        return self.module if author == package else package

    def objection(self, layer: Layer) -> str | None:
        rival = next((each for each in self.layers if not each.is_wrap), None)
        if rival is not None and not layer.is_wrap:
            return f"{rival.label} has already replaced the target"
        layers = [*self.layers, layer]
        kernel = next((e for e in layers if not e.is_wrap and is_kernel(e.function)), None)
        if kernel is not None and len(layers) > 1:
            return f"{kernel.label} is a kernel object, which a wrap would hide"
        if self.name in validators_of(self.owner):
            return (
                "pydantic has compiled the target into its class's validator, which would go on "
                "calling the original. Patch __post_init__ instead"
            )
        is_bound = self.is_member and not isinstance(self.original, staticmethod | type)
        original = function_in(self.original)
        if layer.is_wrap and (callable(original) or is_kernel(original)) and not self._is_function:
            return f"the target is a {type(original).__name__}, so it can only be replaced"
        problem = misfit(original, layer.function, is_wrap=layer.is_wrap, is_bound=is_bound)
        if self._is_function:
            target = Target(self.owner, self.name, original, is_bound)
            if adapter := Adapter.of(target, layer, fits=problem is None):
                self._adapters[layer] = adapter
                return None
        return problem

    @walking_once()
    def add(self, layer: Layer) -> str | None:
        """What would go on using the original, if anything would. The layer is then not added."""
        self._install([*self.layers, layer])
        try:
            problem = self.torch_ops.problem or self._reach_the_rest(layer)
        except BaseException:
            self.remove(layer)
            raise
        if problem:
            self.remove(layer)
        else:
            self._forget_results()
        return problem

    @walking_once()
    def remove(self, layer: Layer) -> None:
        self._install([each for each in self.layers if each is not layer])
        if not self.layers:
            self._holders.release(is_entry_held=self._count_references() > self._own_references)
            if self._descendants:
                self._descendants.release()
        self._forget_results()

    def _count_references(self) -> int:
        return sys.getrefcount(self._entry) + sys.getrefcount(self._relay.function)

    def _reach_the_rest(self, layer: Layer) -> str | None:
        """Those users of the original that hold it by other means than its name."""
        if isinstance(self.original, type):
            reach = self.callers.reach_of(layer)
            self._descendants = Descendants(self.original, layer.function, reach)
            if problem := self._descendants.follow():
                return problem
        if not self._is_held or (self.aliases and self.aliases.is_only_in_variables):
            return None
        return self._holders.follow(self.current)

    def _forget_results(self) -> None:
        member = self.name if self.is_member else None
        target = self.owner if member in ("__init__", "__post_init__") else self.current
        clear_callers(package_of(self.module), target, member)
        if self.is_member:
            clear_property(self.owner, self.name, read(self.owner, self.name))

    def refresh(self) -> None:
        """Look again at what the patches call."""
        self._install(self.layers)

    def _install(self, layers: list[Layer]) -> None:
        model = function = function_in(self.original)
        if self.is_inherited:
            function = imitating(model, _inherited(self.owner, self.name, self.original))
        beneath: dict[Layer, Any] = {}
        # The replacement goes innermost, so that other backends' wraps still run.
        order = self.inherited_order
        for layer in sorted(layers, key=lambda e: (e.is_wrap, order.get(e.label, len(order)))):
            beneath[layer] = function if not beneath else imitating(model, function)
            if layer in self._adapters:
                function = self._adapters[layer].around(beneath[layer])
            elif layer.is_wrap:
                function = functools.partial(layer.function, beneath[layer])
            else:
                function = layer.function
        new = self._attribute_for(layers)
        self._put(new)
        self._relay.point_at(function)
        self.callers.all = [Caller(e, beneath[e], self._closed_to(e.function)) for e in beneath]
        if self.aliases:
            self._follow(self.aliases, new)
        self.current, self.layers = new, layers
        if not layers:
            self._in_use.remove(self)
        elif self not in self._in_use:
            self._in_use.append(self)

    def _attribute_for(self, layers: list[Layer]) -> Any:
        if not layers:
            return self.original
        model, [first, *others] = function_in(self.original), layers
        if not self._is_function:
            return like(self.original, first.function, self.name)
        is_sole_replacement = not others and not first.is_wrap
        if is_sole_replacement and stands_alone(model, first.function, is_member=self.is_member):
            return first.function
        return self._entry

    def _put(self, new: object) -> None:
        if read(self.owner, self.name) is not self.current:
            return  # someone else's monkeypatch stays
        if self.is_inherited and new is self.original:
            delattr(self.owner, self.name)
        else:
            setattr(self.owner, self.name, new)

    def _follow(self, aliases: Aliases, new: object) -> None:
        in_place = read(self.owner, self.name)
        aliases.point_at(new, self.callers, above=[in_place] if callable(in_place) else [])
        if new is self.original:
            self.torch_ops.release()
        elif new is not self.current and not isinstance(new, type):
            home = Reference(self.module, vars(self.owner), self.name)
            variables = [home, *aliases.variables()]
            self.torch_ops.point_at(new, self.original, variables, self.callers)

    def _name_for_pickle(self) -> None:
        """A function is pickled by its name, which has to lead back to it."""
        function = self._relay.function
        is_foreign = package_of(function.__module__) != package_of(self.module)
        if self.is_inherited or is_foreign or "<" in function.__qualname__:
            function.__module__ = self.module
            function.__qualname__ = self.name
            if self.is_member:
                function.__qualname__ = f"{self.owner.__qualname__}.{self.name}"


def read(owner: Any, name: str) -> Any:
    """None if it has gone."""
    if isinstance(owner, type):
        return inspect.getattr_static(owner, name, None)
    return getattr(owner, name, None)


def _count_holders(owner: Any, name: str) -> int:
    """The references to the target, and to the function inside it, beyond its definition."""
    holders = sys.getrefcount(read(owner, name)) - 1
    if isinstance(owner, type) or name in vars(owner):
        holders -= 1
    if function_in(read(owner, name)) is not read(owner, name):
        holders += sys.getrefcount(function_in(read(owner, name))) - 2
    return holders


def _inherited(owner: type, name: str, original: object) -> Any:
    """Looks the method up on each call, since the base class may be patched later."""
    is_static, is_of_class = isinstance(original, staticmethod), isinstance(original, classmethod)

    def call(*args: Any, **kwargs: Any) -> Any:
        cls = owner
        if args and not is_static:
            cls = args[0] if is_of_class else type(args[0])
        # As super() does: a subclass may put other classes between the owner and its base.
        order = cls.__mro__ if owner in cls.__mro__ else owner.__mro__
        for base in order[order.index(owner) + 1 :]:
            if name in base.__dict__:
                return function_in(base.__dict__[name])(*args, **kwargs)
        raise AttributeError(f"No base of {owner.__name__} has {name!r} any more.")

    def call_method(*args: Any, **kwargs: Any) -> Any:
        if args and isinstance(args[0], owner):
            return getattr(super(owner, args[0]), name)(*args[1:], **kwargs)
        return call(*args, **kwargs)

    return call_method if inspect.isfunction(original) else call
