"""The hints that an author gives to an adapter."""

from collections.abc import Iterable, Mapping


def name_set(names: Iterable[str]) -> frozenset[str]:
    """A lone string is one name, not its letters."""
    return frozenset([names] if isinstance(names, str) else names)


def local_spellings(renamed: Mapping[str, str], taken: frozenset[str]) -> dict[str, str]:
    """For each pair of spellings, the one that isn't taken here mapped to the one that is."""
    pairs = [*renamed.items(), *((second, first) for first, second in renamed.items())]
    return {other: local for other, local in pairs if local in taken and other not in taken}
