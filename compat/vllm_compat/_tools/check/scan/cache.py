"""Scans and findings kept on disk, each under a hash of all that it depends on."""

import functools
import hashlib
import os
import sys
from pathlib import Path
from typing import TypeVar

from ...base.cache import BoundedCache
from ...index.storage import store
from . import storing

Record = TypeVar("Record")

_PACKAGE = Path(__file__).parents[3]


def cache_folder() -> Path:
    return store.cache_folder().with_name("scans")


def key_for(circumstances: object, content: bytes = b"") -> str:
    """It covers this package and Python too, so no other version's file is ever opened."""
    text = ascii([_package_digest(), sys.version, circumstances])
    return hashlib.sha256(text.encode() + content).hexdigest()


class Cache(BoundedCache):
    """It saves what `storing.dumps` gives. A backend of 360 files takes about 15 MiB."""

    def load(self, key: str, kind: type[Record], *more_records: type) -> Record | None:
        if (data := self.read(key)) is None:
            return None
        try:
            record = storing.loads(data, *more_records)
        except Exception:  # bytes that we didn't write may raise any
            return None
        return record if isinstance(record, kind) else None


@functools.cache
def _package_digest() -> str:
    """Of its code and tables. The index's files are left to `Index.digest`."""
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(_PACKAGE):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for name in sorted(names):
            if not name.startswith(".") and not name.endswith(store.SUFFIX):
                digest.update(hashlib.sha256(Path(folder, name).read_bytes()).digest())
    return digest.hexdigest()
