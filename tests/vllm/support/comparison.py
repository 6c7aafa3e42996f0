"""Tie each test that compares a shim with vLLM to its cell in the shim's spec.

On a release where the cell says "refused", the same test must end in an `UnsupportedError` that
names the feature. On a release whose vLLM lacks the feature there is no cell, and so no test.
"""

import pytest

from vllm_compat._shims.registry import SHIMS

CLAIMED = set()


def compares(shim, *features):
    """A mark for a test, or for one `pytest.param` of it."""
    declared = {cell.feature: cell for cell in SHIMS[shim].compared}
    CLAIMED.update((shim, feature) for feature in features)
    return pytest.mark.compares(cells=[declared[feature] for feature in features])


def cells_of(item):
    return [cell for mark in item.iter_markers("compares") for cell in mark.kwargs["cells"]]
