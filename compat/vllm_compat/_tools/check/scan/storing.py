"""Records as bytes, and back. The bytes can name no code but the classes of those records."""

import enum
import io
import pickle
import sys
import typing
from typing import Any

from ...index.model.entries import Entry
from ...index.model.releases import Releases
from ...index.model.signatures import Signature
from ..model.interned import Interned

_OUR_MODULES = f"{__name__.partition('.check.')[0]}."
_RECORDS = (tuple, enum.Enum, Interned, Releases, Signature, *typing.get_args(Entry))


def dumps(record: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(record)
    return file.getvalue()


def loads(data: bytes, *more_records: type) -> Any:
    """It builds the records of a scan, those of `more_records`, and their subclasses."""
    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.kinds = (*_RECORDS, *more_records)
    return unpickler.load()


class _Pickler(pickle.Pickler):
    def reducer_override(self, record: object) -> Any:
        """The commonest records, without pickle's slow search for how to take them apart."""
        if isinstance(record, tuple):  # a named one, since pickle doesn't ask about plain ones
            return type(record), tuple(record)
        if isinstance(record, enum.Enum):  # some Pythons would name `getattr`, which is no record
            return type(record), (record.value,)
        return record.__reduce__() if isinstance(record, Interned) else NotImplemented


class _Unpickler(pickle.Unpickler):
    kinds: tuple[type, ...]

    def find_class(self, module: str, name: str) -> type:
        """It imports nothing, and gives no function and no class of another package."""
        is_ours = module.startswith(_OUR_MODULES) and module in sys.modules
        found = vars(sys.modules[module]).get(name) if is_ours else None
        if isinstance(found, type) and found.__module__ == module and issubclass(found, self.kinds):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is no record.")
