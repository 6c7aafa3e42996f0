"""What each module says about a name, for the tables that gather over all modules.

A name's rows in those tables follow from the set of notes about that name alone. So a changed
module costs only the names about which it has something new to say. The notes about a name may
also imply notes about others, such as the class that a function returns. Those imply no more.
"""

import enum
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

Note = tuple[Any, ...]
"""A name, a `Kind`'s value and its details. A release has 600,000, so each is a plain tuple."""


class Kind(enum.IntEnum):
    """Each with its details."""

    MODULE = enum.auto()
    """A module has the name: its `ModuleEntry`."""
    PARENT = enum.auto()
    """A module lies below the name."""
    HOME = enum.auto()
    """A module defines it at its top level: the module."""
    CLASS = enum.auto()
    """A class has the name."""
    FUNCTION = enum.auto()
    """A function has it: its bare parameters, and whether the first is `self` or `cls`."""
    OWNER = enum.auto()
    """A method has it: its class."""
    FIELD = enum.auto()
    """A class outside the models has an attribute of that name."""
    CALL = enum.auto()
    """It is called: the rest of the `Call`, and whether that is in a model."""
    READ = enum.auto()
    """It is read as an attribute: whether that is in vendored code."""
    STORE = enum.auto()
    """It is set as an attribute: on what."""
    BUILD = enum.auto()
    """A variable of that name holds a class that is built: the key in that table."""
    HEIR = enum.auto()
    """A class derives from it: the key in that table."""
    INTERFACE = enum.auto()
    """An abstract class or a protocol has the name."""
    ALIAS = enum.auto()
    """It is another name for a class: that class's."""
    DECLARATION = enum.auto()
    """It has an annotation: its owner, the annotation, and whether it is an abstract method."""
    VALUE_USE = enum.auto()
    """Its value is used: owner, steps, member, shape, whether in a branch, and by whom."""
    TYPE_USE = enum.auto()
    """A value of that class is: home, member, shape, whether inferred or in a branch, by whom."""
    GIVER = enum.auto()
    """A method of that name returns a value."""
    RESULT = enum.auto()
    """It is called as a method: on what, whether the result is dropped, and by whom."""
    HOOK = enum.auto()
    """A model's class sets it, or it is looked up by a string."""
    SETTER = enum.auto()
    """A function of that name may set attributes by computed names."""
    HANDED_NAME = enum.auto()
    """It is called with an object and a string: the string, and the object's name."""
    STORE_PATTERN = enum.auto()
    """It is the pattern of a computed name that is set."""


Details = defaultdict[int, list[tuple[Any, ...]]]
"""Those of the notes about one name, by their kind."""


class Row(NamedTuple):
    table: str
    key: str
    value: Any


def details_of(notes: Iterable[Note]) -> Details:
    details: Details = defaultdict(list)
    for note in notes:
        details[note[1]].append(note[2:])
    return details
