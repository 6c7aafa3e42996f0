"""Each file here is one rule, found by its `RULE`. docs/developers/checker.md has the recipe."""

import importlib
import pkgutil

from ..ask import Rule

RULES: list[Rule] = [
    importlib.import_module(f"{__name__}.{file.name}").RULE
    for file in pkgutil.iter_modules(__path__)
]
