"""Give a replaced class's subclasses and instances the class that later ones will have."""

import abc
import enum
import inspect
import weakref
from types import MethodType
from typing import Any

from .callables import validators_of
from .derived import Swap, exchange, survivor
from .heap import collect, family_of, instances_of, referrers, subclasses_of
from .reach import Reach, package_of
from .references import nested_holding, variables_holding

_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")

replacements: weakref.WeakSet[type] = weakref.WeakSet()
"""The classes that are declared as patches. Each stays as its author wrote it."""


class Descendants:
    def __init__(self, original: type, replacement: type, reach: Reach) -> None:
        """What the replacement is built on, or uses, keeps the original."""
        self._original, self._replacement, self._reach = original, replacement, reach
        self._package = package_of(original.__module__)
        self._rebased: list[type] = []
        self._own_subclasses = set(map(id, subclasses_of(replacement)))
        self._reclassed: set[int] = set()

    def follow(self) -> str | None:
        """Why that can't be done, if it can't."""
        original, replacement = self._original, self._replacement
        if issubclass(original, enum.Enum):
            return self._held_member(original)
        if self._problem():
            collect()  # what is in the way may be garbage
            if problem := self._problem():
                return problem
        family = self._family()
        for subclass in self._subclasses():
            try:
                _rebase(subclass, original, replacement)
            except TypeError as error:
                return f"its subclass {subclass.__qualname__} can't take the replacement: {error}"
            self._rebased.append(subclass)
        try:
            for instance in self._instances([original]):
                object.__setattr__(instance, "__class__", replacement)
                self._reclassed.add(id(instance))
        except TypeError as error:
            return (
                f"an instance of it exists, and can't take the replacement's class ({error}). "
                "Give the replacement `__slots__ = ()`, or patch the class's methods instead"
            )
        olds = exchange(self._rebound(family, original, replacement))
        # pydantic's compiled validator of the original class rightly keeps its class methods.
        validators = validators_of(original)
        left = survivor([old for old in olds if getattr(old(), "__name__", "") not in validators])
        return left and f"the patch can't reach {left}"

    def release(self) -> None:
        """With the subclasses that the package has defined since."""
        original, replacement = self._original, self._replacement
        if issubclass(original, enum.Enum):
            return
        family = family_of(replacement)
        for subclass in subclasses_of(replacement):
            if subclass in self._rebased or self._was_made_since(subclass):
                _rebase(subclass, replacement, original)
        if self._reclassed:
            for instance in instances_of([replacement]):
                if id(instance) in self._reclassed:
                    object.__setattr__(instance, "__class__", original)
        exchange(self._rebound([original, *family], replacement, original))

    def _subclasses(self) -> list[type]:
        return [each for each in subclasses_of(self._original) if not self._stays(each)]

    def _stays(self, subclass: type) -> bool:
        is_helper = subclass in self._reach and package_of(subclass.__module__) != self._package
        return is_helper or subclass in replacements or subclass in self._replacement.__mro__

    def _family(self) -> list[type]:
        """The original, and then each class that will derive from the replacement."""
        return [self._original, *(each for sub in self._subclasses() for each in family_of(sub))]

    def _problem(self) -> str | None:
        family = self._family()
        return self._unfit_subclass(family[1:]) or self._unfit_instance(family)

    def _was_made_since(self, subclass: type) -> bool:
        is_packages = package_of(subclass.__module__) == self._package
        is_new = is_packages and id(subclass) not in self._own_subclasses
        return is_new and self._obstacle_to_subclassing(subclass) is None

    def _instances(self, classes: list[type]) -> list[Any]:
        return [each for each in instances_of(classes) if each not in self._reach]

    def _differs_in(self, name: str) -> bool:
        old = inspect.getattr_static(self._original, name, None)
        return inspect.getattr_static(self._replacement, name, None) is not old

    def _keeps_construction(self) -> bool:
        is_subclass = self._original in self._replacement.__mro__
        return is_subclass and not any(map(self._differs_in, _CONSTRUCTORS))

    def _obstacle_to_subclassing(self, subclass: type) -> str | None:
        """What of the replacement acts only while a subclass is being defined."""
        if not issubclass(type(subclass), type(self._replacement)):
            return "metaclass"
        if self._differs_in("__init_subclass__"):
            return "__init_subclass__"
        for name in ("__dataclass_fields__", "__struct_fields__"):
            old, new = (getattr(each, name, ()) for each in (self._original, self._replacement))
            if old != new and (name in vars(subclass) or name == "__struct_fields__"):
                return "fields"
        return None

    def _unfit_subclass(self, subclasses: list[type]) -> str | None:
        for subclass in subclasses:
            if obstacle := self._obstacle_to_subclassing(subclass):
                return (
                    f"its subclass {subclass.__module__}.{subclass.__qualname__} was defined "
                    f"without the replacement's {obstacle}. Patch the class's methods instead"
                )
        return None

    def _unfit_instance(self, family: list[type]) -> str | None:
        if self._keeps_construction():
            return None
        for instance in self._instances(family):
            return (
                f"an instance of {type(instance).__qualname__} exists, which the replacement "
                "didn't construct. Apply the patch earlier, or patch the class's methods instead"
            )
        return None

    def _held_member(self, original: type[enum.Enum]) -> str | None:
        members = set(map(id, original.__members__.values()))
        held = [v for v in variables_holding(members) if package_of(v.module) == self._package]
        held += nested_holding(members, self._package, is_off_limits=lambda v: v is original)
        for reference in held:
            if not isinstance(reference.holder, enum.Enum):
                return f"{reference} holds a member of the original enum"
        return None

    def _rebound(self, family: list[type], old: type, new: type) -> list[Swap]:
        """The methods that were bound to these classes or their instances, as they now would be."""
        swaps = []
        for method in referrers([*family, *self._instances([*family, new])]):
            if type(method) is not MethodType or method in self._reach:
                continue
            name = getattr(method.__func__, "__name__", "")
            before = inspect.getattr_static(old, name, None)
            if getattr(before, "__func__", before) is method.__func__:
                now = getattr(new if method.__self__ is old else method.__self__, name, method)
                if now != method:
                    swaps.append(Swap(method, now))
        return swaps


def _rebase(subclass: type, old: type, new: type) -> None:
    bases = tuple(new if base is old else base for base in subclass.__bases__)
    type.__setattr__(subclass, "__bases__", bases)
    for each in family_of(subclass):
        abc.update_abstractmethods(each)
