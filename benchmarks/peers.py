"""What the hand-written sides of the benchmarks share."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from vllm_compat import vllm_version_matches


class Pair(NamedTuple):
    subject: str
    ours: Callable[[], object]
    by_hand: Callable[[], object]


@functools.cache
def is_in(spec: str) -> bool:
    """A version branch at its cheapest."""
    return vllm_version_matches(spec)
