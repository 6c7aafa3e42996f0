"""Records of which equal ones are one object, so that comparing or hashing a tree is one step."""

import functools
import inspect
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:  # typing has it only from Python 3.11, and only type checkers read it

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(eq_default=False, frozen_default=True)
class Interned:
    """A subclass declares its fields as a dataclass does, and is built from them by position."""

    field_names: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, *, is_typed: bool = False) -> None:
        """With `is_typed`, equal fields of different types, as 1 and True, make two records."""

        def new(cls: type[Interned], *fields: object) -> Interned:
            return object.__new__(cls)._filled(fields)

        cls.__new__ = functools.lru_cache(maxsize=None, typed=is_typed)(new)  # type: ignore
        cls.field_names = tuple(inspect.get_annotations(cls))
        cls.__match_args__ = cls.field_names  # type: ignore[attr-defined, misc]

    def _filled(self, fields: tuple[object, ...]) -> "Interned":
        for name, field in zip(self.field_names, fields, strict=True):
            setattr(self, name, field)
        return self

    def fields(self) -> tuple[object, ...]:
        return tuple(map(self.__getattribute__, self.field_names))

    def __reduce__(self) -> tuple[type["Interned"], tuple[object, ...]]:
        """So that a stored one comes back as the one object."""
        return type(self), self.fields()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.fields()))})"
