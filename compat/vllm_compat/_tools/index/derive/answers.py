"""What vLLM's files were found to say, each answer under the hashes of the files that it is of."""

import functools
import hashlib
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar, cast

Answer = TypeVar("Answer")
Known = Mapping[Hashable, Any]


class Answers:
    """They only save time, since an answer rests on nothing but its question and its files."""

    def __init__(self, known: Known | None = None) -> None:
        self._known = known or {}
        self._digest = functools.cache(lambda source: hashlib.sha256(source).digest())
        self.used: dict[Hashable, Any] = {}
        """Those that were asked for, which the next run is likely to ask for too."""

    def to(self, question: Hashable, work: Callable[..., Answer], *sources: bytes) -> Answer:
        """`work(*sources)`, which must not be changed. `question` holds all else that it reads."""
        key = (question, *map(self._digest, sources))
        if key not in self.used:
            self.used[key] = self._known[key] if key in self._known else work(*sources)
        return cast(Answer, self.used[key])
