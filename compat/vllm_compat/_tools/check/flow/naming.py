"""What the name of a module or function says about when it runs."""

import re

_NAMED_AFTER_A_RELEASE = re.compile(r"(?:^|[._])v?0_?\d")


def is_named_after_a_release(module: str) -> bool:
    return _NAMED_AFTER_A_RELEASE.search(module) is not None


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")
