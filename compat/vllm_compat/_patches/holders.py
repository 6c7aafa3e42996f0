"""Make the bound methods, caches and copies that were made of a target follow its patches."""

from types import FunctionType, MethodType
from typing import Any

from .callables import function_in, like
from .callers import Callers
from .derived import Swap, exchange, function_of, made_of, remade, survivor
from .heap import family_of
from .reach import Reach, namespace_of, package_of
from .references import Change, Reference, change, nested_holding, revert, variables_holding


class Holders:
    def __init__(self, owner: Any, name: str, original: Any, entry: Any, callers: Callers) -> None:
        """`entry` is the attribute that runs the patches, unless one is installed as it is."""
        self._owner, self._name, self._callers = owner, name, callers
        self._original, self._current = original, entry
        self._is_member = isinstance(owner, type)
        self._package = package_of(owner.__module__ if self._is_member else owner.__name__)
        self._is_defined_here = not self._is_member or self._defines_method()
        self._copies: list[Change] = []
        self._has_followed = False

    def follow(self, current: Any) -> str | None:
        """What can't be made to follow, if anything can't."""
        if self._has_followed:  # a newer patch may call something that was made to follow
            self._put_back()
        self._current, self._has_followed = current, True
        below = Reach(function_in(self._original), closed=self._package)
        if self._is_member and self._is_defined_here:
            self._follow_copies(below)
        if left := survivor(exchange(self._swaps(below))):
            return f"the patch can't reach {left}. Apply the patch before that is made"
        return None

    def release(self, *, is_entry_held: bool) -> None:
        """With whatever was made of the patched target since."""
        if self._has_followed or is_entry_held:
            self._put_back()

    def release_copy(self, owner: Any, name: str) -> None:
        revert([each for each in self._copies if each.reference.identity == (id(owner), name)])

    def _defines_method(self) -> bool:
        """As opposed to inheriting or borrowing it, or having it under a second name."""
        function = function_in(self._original)
        if self._name not in vars(self._owner):
            return False
        is_monkeypatch = package_of(getattr(function, "__module__", None)) != self._package
        own_name = f"{self._owner.__qualname__}.{self._name}"
        return is_monkeypatch or getattr(function, "__qualname__", None) == own_name

    def _swaps(self, below: Reach) -> list[Swap]:
        old, new = function_in(self._original), function_in(self._current)
        swaps = []
        for each in made_of(old) if callable(new) else ():
            if function_of(each) is not old or each in below or not self._is_covered(each):
                continue
            if self._is_read_by_patch(each):
                self._share(each, remade(each, self._callers.shared(old, new)))
            else:
                swaps.append(Swap(each, remade(each, new)))
        return swaps

    def _is_covered(self, derived: Any) -> bool:
        """An inherited method is patched only for the class that was named."""
        if self._is_defined_here:
            return True
        bound_to = derived.__self__ if type(derived) is MethodType else None
        cls = bound_to if isinstance(bound_to, type) else type(bound_to)
        return self._owner in cls.__mro__

    def _is_read_by_patch(self, derived: Any) -> bool:
        space = namespace_of(derived.__self__) if type(derived) is MethodType else {}
        names = [name for name, value in space.items() if value is derived]
        return self._callers.hold(derived) or any(map(self._callers.name, names))

    def _share(self, derived: Any, shared: Any) -> None:
        """The patch keeps what it has saved for itself, and the package's own places follow."""
        for each in self._places({id(derived)}):
            if not self._callers.saved(each):
                self._copies.append(change(each, shared))

    def _places(self, wanted: set[int], below: Reach | None = None) -> list[Reference]:
        def is_off_limits(value: object) -> bool:
            is_beneath = below is not None and value in below and not isinstance(value, type)
            return is_beneath or self._callers.own(value)

        places = [v for v in variables_holding(wanted) if package_of(v.module) == self._package]
        return places + nested_holding(wanted, self._package, is_off_limits=is_off_limits)

    def _borrowers(self, wanted: set[int]) -> list[Reference]:
        """Other packages' classes that have the method under its own name."""
        return [
            Reference(cls.__module__, cls, self._name)
            for cls in family_of(object)
            if id(vars(cls).get(self._name)) in wanted
            and package_of(cls.__module__) != self._package
        ]

    def _follow_copies(self, below: Reach) -> None:
        old, new = function_in(self._original), function_in(self._current)
        wanted = {id(self._original), id(old)}
        borrowers = [e for e in self._borrowers(wanted) if not self._callers.hold(e.holder)]
        for each in (*self._places(wanted, below), *borrowers):
            if self._callers.saved(each) or each.identity == (id(self._owner), self._name):
                continue
            is_read = self._callers.read(each) or self._callers.name(each.key)
            function = self._callers.shared(old, new) if is_read else new
            is_bare = each.read() is old
            value = function if is_bare else like(self._original, function, str(each.key))
            self._copies.append(change(each, value))

    def _put_back(self) -> None:
        revert(self._copies)
        old, new = function_in(self._current), function_in(self._original)
        derived = [each for each in made_of(old) if function_of(each) is old]
        exchange([Swap(each, remade(each, new)) for each in derived])
        if type(old) is FunctionType and not self._callers.all:
            wanted = {id(self._current), id(old)}
            for each in (*self._places(wanted), *self._borrowers(wanted)):
                each.write(new if each.read() is old else self._original)
