"""Mark each test that compares a shim with vLLM's own code under some feature of vLLM's.

    @compares("lora_loading", "a rank or alpha for each module", refused="<0.32")

The test is collected only on the `releases` whose vLLM has the feature. On those that `refused`
names, it must end in an `UnsupportedError` that names the feature. `scripts/from_specs.py` reads
the refusals from the source, for the docs, so write such a mark with literals.
"""

from typing import NamedTuple

import pytest


class Cell(NamedTuple):
    shim: str
    feature: str
    releases: str
    refused: str | None


CLAIMED = set()


def compares(shim, *features, releases=">=0.11", refused=None):
    """A mark for a test, or for one `pytest.param` of it."""
    cells = [Cell(shim, feature, releases, refused) for feature in features]
    CLAIMED.update(cells)
    return pytest.mark.compares(cells=cells)


def cells_of(item):
    return [cell for mark in item.iter_markers("compares") for cell in mark.kwargs["cells"]]
