"""What a function does with its parameters, its own class and exceptions."""

from typing import NamedTuple, TypedDict


class Forwarding(NamedTuple):
    """The one call to which a function always hands its `**kwargs`."""

    callee: str
    """As an origin, such as `EngineArgs`, `super().__init__` or `self.other`."""
    taken: tuple[str, ...]
    """The keys that it may take out first."""


class StoredConduct(TypedDict, total=False):
    """Each value is a list of words. An empty one is left out."""

    raises: str
    catches: str
    conditional: str
    """Each method's name, with commas before the names that its conditions read."""
    ignores: str
    forwards: str
    """The callee, then the keys that are taken out."""
    rebuilds: str
    """Each call's count of positionals, with commas before its keywords."""
