"""Records as bytes, and back. The bytes can name no code but the classes of those records."""

import enum
import io
import pickle
import typing
from typing import Any

from ...base.unpickling import unpickled
from ...index.model.entries import Entry
from ...index.model.releases import Releases
from ...index.model.signatures import Signature
from ..model.interned import Interned

_RECORDS = (tuple, enum.Enum, Interned, Releases, Signature, *typing.get_args(Entry))


def dumps(record: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(record)
    return file.getvalue()


def loads(data: bytes, *more_records: type) -> Any:
    """It builds the records of a scan, those of `more_records`, and their subclasses."""
    return unpickled(data, (*_RECORDS, *more_records))


class _Pickler(pickle.Pickler):
    def reducer_override(self, record: object) -> Any:
        """The commonest records, without pickle's slow search for how to take them apart."""
        if isinstance(record, tuple):  # a named one, since pickle doesn't ask about plain ones
            return type(record), tuple(record)
        if isinstance(record, enum.Enum):  # some Pythons would name `getattr`, which is no record
            return type(record), (record.value,)
        return record.__reduce__() if isinstance(record, Interned) else NotImplemented
