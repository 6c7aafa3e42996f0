"""Values that follow from a name alone, whatever the machine and its libraries.

Stored records depend on every bit of them, so a change here needs a new format of record.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any

import numpy

_TERMS = 4  # a sum of so many bytes is close to normal, and needs no logarithm or cosine
_SUM_MEAN = _TERMS * 255 / 2
_SUM_SPREAD = math.sqrt(_TERMS * (256**2 - 1) / 12)


def seeded_bytes(name: str, shape: Sequence[int]) -> Any:
    """A NumPy array of uniform bytes."""
    stream = hashlib.shake_128(name.encode()).digest(math.prod(shape))
    return numpy.frombuffer(stream, numpy.uint8).reshape(shape).copy()


def seeded_values(name: str, shape: Sequence[int], spread: float, mean: float = 0.0) -> Any:
    """A NumPy array of float32, bell-shaped, which bfloat16 holds exactly."""
    sums = seeded_bytes(name, (math.prod(shape), _TERMS)).sum(axis=1, dtype=numpy.float64)
    values = (sums - _SUM_MEAN) * (spread / _SUM_SPREAD) + mean
    bits = values.astype(numpy.float32).view(numpy.uint32)
    rounded = (bits + numpy.uint32(0x8000)) & numpy.uint32(0xFFFF0000)
    return rounded.view(numpy.float32).reshape(shape)
