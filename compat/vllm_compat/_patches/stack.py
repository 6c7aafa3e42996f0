"""All the patches on one target. They are put together again whenever one comes or goes."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType, ModuleType
from typing import Any

from .callables import function_in, imitating, like, misfit


@dataclass(frozen=True, eq=False)
class Layer:
    label: str
    function: Any
    is_wrap: bool


class Stack:
    _in_use: list[Stack] = []  # noqa: RUF012

    def __init__(self, owner: Any, name: str) -> None:
        self.owner, self.name = owner, name
        self.is_member = isinstance(owner, type)
        self.is_inherited = self.is_member and name not in vars(owner)
        self.original = self.current = _read(owner, name)
        self.layers: list[Layer] = []

    @classmethod
    def of(cls, owner: Any, name: str) -> Stack:
        value = _read(owner, name)
        for stack in cls._in_use:
            # A module's function is one target under all its aliases.
            is_same_place = (stack.owner, stack.name) == (owner, name)
            is_alias = not stack.is_member and not isinstance(owner, type)
            if (is_same_place and stack.current is value) or (is_alias and stack._was(value)):
                return stack
        return cls(owner, name)

    def _was(self, value: object) -> bool:
        return value is self.current or value is self.original

    def objection(self, layer: Layer) -> str | None:
        rival = next((each for each in self.layers if not each.is_wrap), None)
        if rival is not None and not layer.is_wrap:
            return f"{rival.label} has already replaced the target"
        is_bound = self.is_member and not isinstance(self.original, staticmethod | type)
        original = function_in(self.original)
        return misfit(original, layer.function, is_wrap=layer.is_wrap, is_bound=is_bound)

    def add(self, layer: Layer) -> None:
        self._install([*self.layers, layer])

    def remove(self, layer: Layer) -> None:
        self._install([each for each in self.layers if each is not layer])

    def _install(self, layers: list[Layer]) -> None:
        new = self._build(layers) if layers else self.original
        if not self.is_member:
            # Someone else's monkeypatch may have left aliases at an earlier patch of ours.
            earlier = [
                s.current for s in self._in_use if (s.owner, s.name) == (self.owner, self.name)
            ]
            for old in {
                id(each): each for each in (self.current, *earlier * bool(layers))
            }.values():
                _rebind_aliases(old, new, self.original, layers)
            setattr(self.owner, self.name, new)  # which a module's __getattr__ may have served
        elif self.is_inherited and not layers:
            delattr(self.owner, self.name)
        else:
            setattr(self.owner, self.name, new)
        self.current, self.layers = new, layers
        self._in_use[:] = [each for each in self._in_use if each is not self] + [self] * bool(
            layers
        )

    def _build(self, layers: list[Layer]) -> Any:
        model = function = function_in(self.original)
        if self.is_inherited:
            function = imitating(model, self._call_inherited)
        # The replacement goes innermost, so that other backends' wraps still run.
        for layer in sorted(layers, key=lambda each: each.is_wrap):
            if layer.is_wrap:
                function = imitating(model, functools.partial(layer.function, function))
            elif inspect.isroutine(model):
                function = imitating(model, layer.function)
            else:
                function = layer.function
        return like(self.original, function, self.name)

    def _call_inherited(self, /, *args: Any, **kwargs: Any) -> Any:
        """Looked up on each call, since the base class may be patched later."""
        cls = self.owner
        if args and not isinstance(self.original, staticmethod):
            cls = args[0] if isinstance(self.original, classmethod) else type(args[0])
        # As super() does: a subclass may put other classes between the owner and its base.
        order = cls.__mro__ if self.owner in cls.__mro__ else self.owner.__mro__
        base = next(
            each for each in order[order.index(self.owner) + 1 :] if self.name in vars(each)
        )
        return function_in(vars(base)[self.name])(*args, **kwargs)


def _read(owner: Any, name: str) -> Any:
    return inspect.getattr_static(owner, name) if isinstance(owner, type) else getattr(owner, name)


def _rebind_aliases(old: object, new: object, original: object, layers: list[Layer]) -> None:
    # A patch that calls the original by its imported name would otherwise call itself.
    kept = {(id(space), name) for each in layers for space, name in _globals_read(each.function)}
    for module in list(sys.modules.values()):
        if issubclass(type(module), ModuleType):
            space = object.__getattribute__(module, "__dict__")  # which wakes no lazy module
            for name in [name for name, value in list(space.items()) if value is old]:
                space[name] = original if (id(space), name) in kept else new


def _globals_read(patch: Any) -> Iterator[tuple[dict[str, Any], str]]:
    members = map(function_in, vars(patch).values()) if isinstance(patch, type) else [patch]
    functions = list(map(inspect.unwrap, filter(inspect.isfunction, members)))
    for function in functions:
        codes = [function.__code__] if inspect.isfunction(function) else []
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]
            for name in code.co_names:
                yield function.__globals__, name
                helper = function.__globals__.get(name)
                is_own = inspect.isfunction(helper) and helper.__globals__ is function.__globals__
                if is_own and helper not in functions:
                    functions.append(helper)
