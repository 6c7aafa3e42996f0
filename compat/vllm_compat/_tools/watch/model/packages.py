"""Which code is a plugin's."""

import importlib.util
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from ...installed.plugins import Plugin


def packages_of(plugins: Iterable[Plugin]) -> set[str]:
    """Their own, and their distributions' others, but for any that another entry point is in.

    An entry point may be in a small module of its own, which only names the classes that serve.
    """
    wanted = set(plugins)
    packages = {each.package for each in wanted}
    for distribution in metadata.distributions():
        points = {Plugin(each.group, each.name, each.value) for each in distribution.entry_points}
        if points & wanted:
            taken = {each.package for each in points if each.group.startswith("vllm.")}
            packages |= _top_level(distribution) - taken
    return packages - {"vllm"}


def places_of(package: str) -> list[Path]:
    """A namespace package may have several."""
    spec = importlib.util.find_spec(package) if package.isidentifier() else None
    if spec is None:
        return []
    return list(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))


def _top_level(distribution: metadata.Distribution) -> set[str]:
    listed = (distribution.read_text("top_level.txt") or "").split()
    files = [each for each in distribution.files or () if each.suffix == ".py"]
    names = listed or [each.parts[0].removesuffix(".py") for each in files]
    return {each for each in names if each.isidentifier() and not each.startswith("__")}
