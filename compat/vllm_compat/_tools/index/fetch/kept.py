"""The cache of what was read from vLLM's files. Releases, trees and commits all share it."""

import contextlib
import functools
import hashlib
import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from ...base.cache import BoundedCache
from ...base.unpickling import unpickled
from ..model.entries import ModuleEntry
from ..storage import store

Record = TypeVar("Record")

_LARGEST_BYTES = 512 * 1024 * 1024
_INDEX_CODE = Path(__file__).parents[1]
_stand_in: ContextVar[Path | None] = ContextVar("stand_in", default=None)


def open_cache() -> BoundedCache:
    return BoundedCache(_stand_in.get() or store.cache_folder().with_name("facts"), _LARGEST_BYTES)


@contextlib.contextmanager
def set_aside() -> Iterator[None]:
    """An empty cache stands in meanwhile, so that a run's trees and commits still share files."""
    with tempfile.TemporaryDirectory(prefix="vllm-compat-") as folder:
        token = _stand_in.set(Path(folder))
        try:
            yield
        finally:
            _stand_in.reset(token)


def key_for(*circumstances: str) -> str:
    """It covers the index's code and Python too, so no other extractor's file is ever opened."""
    text = ascii([_code_digest(), sys.version_info[:2], circumstances])
    return hashlib.sha256(text.encode()).hexdigest()


def as_bytes(record: object) -> bytes:
    return pickle.dumps(record, pickle.HIGHEST_PROTOCOL)


def from_bytes(data: bytes | None, kind: type[Record]) -> Record | None:
    """None unless they hold such a record."""
    try:
        record = data and unpickled(data, (tuple, ModuleEntry))
    except Exception:  # bytes that we didn't write may raise any
        return None
    return record if isinstance(record, kind) else None


@functools.cache
def _code_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(_INDEX_CODE.rglob("[!.]*.py")):
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
