"""The hints that an author gives to an adapter."""

from collections.abc import Iterable


def name_set(names: Iterable[str]) -> frozenset[str]:
    """A lone string is one name, not its letters."""
    return frozenset([names] if isinstance(names, str) else names)
