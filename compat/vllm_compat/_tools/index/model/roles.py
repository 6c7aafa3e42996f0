"""How vLLM uses a value of a declared class, and a method's result."""

from typing import NamedTuple

from .facts import Call
from .symbols import Symbol

ANY_MODEL = "(model)"
"""Stands for the class of a value that is named as a model. They share no base."""
ALIAS = "="
"""The second word of a key whose third is another name for the class."""
ONLY_HOME = "-"
"""Stands for the module, where a single one defines a class of that name."""
BUILDING, CALLING = "__init__", "__call__"


class TypeUse(NamedTuple):
    member: str
    call: Call | None
    """None if the member is only read."""
    user: Symbol
    """Of the functions that use it so, the one that does most surely."""
    is_conditional: bool
    """It is in a branch or a `try`, or follows a `return` or a `continue`."""
    is_inferred: bool
    """The value's owner isn't known, but the definitions of that name agree on the class."""


class ResultUse(NamedTuple):
    dropper: Symbol
    """A function in which the call is a statement of its own."""
    taker: Symbol | None
    """One that uses the result, if any does."""
