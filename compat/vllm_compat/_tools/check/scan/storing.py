"""A `ScannedModule` as JSON, and back.

A record is an array of its fields. An interned record, such as a term, is written once in a table
and referred to by its row. Reading goes by the records' annotations, and builds nothing but those
records: the data names no code.
"""

import functools
import json
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ...index.model import entries
from ..model.interned import Interned
from ..model.terms import Term
from ..model.uses import ScannedModule, Site

_ROW_CLASSES: dict[str, type[Interned]] = {
    cls.__name__: cls for cls in (Site, *typing.get_args(Term))
}


def dumps(module: ScannedModule) -> bytes:
    numbers: dict[Interned, int] = {}
    pending: list[Interned] = []

    def plain(value: Any) -> object:
        if isinstance(value, Interned):
            if value not in numbers:
                numbers[value] = len(numbers)
                pending.append(value)
            return numbers[value]
        if isinstance(value, frozenset):
            return sorted(value)
        return entries.encode(value)

    encode = json.JSONEncoder(
        default=plain, separators=(",", ":"), ensure_ascii=False, check_circular=False
    ).encode
    head, rows = encode(module), []
    while pending:  # writing rows brings up the records that those refer to
        batch = [[type(record).__name__, *record.fields()] for record in pending]
        pending.clear()
        rows.append(encode(batch)[1:-1])
    return f"[{head},[{','.join(rows)}]]".encode(errors="surrogatepass")


def loads(data: bytes) -> ScannedModule:
    head, rows = json.loads(data.decode(errors="surrogatepass"))
    module: ScannedModule = _reader(ScannedModule)(head, _Table(rows))
    return module


class _Table(dict[int, Interned]):
    """Builds each interned record when it is first needed."""

    def __init__(self, rows: list[list[Any]]) -> None:
        self._rows = rows

    def __missing__(self, number: int) -> Interned:
        name, *fields = self._rows[number]
        cls, readers = _row_readers(name)
        for position, read in readers:
            fields[position] = read(fields[position], self)
        record = self[number] = cls(*fields)
        return record


Reader = Callable[[Any, _Table], Any]


class _LazySequence(Sequence[Any]):
    __slots__ = ("_items", "_read", "_table")

    def __init__(self, read: Reader, items: list[Any], table: _Table) -> None:
        self._read, self._items = read, items
        self._table: _Table | None = table

    def _built(self) -> list[Any]:
        if self._table is not None:
            self._items = [self._read(item, self._table) for item in self._items]
            self._table = None
        return self._items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._built())

    def __getitem__(self, position: Any) -> Any:
        return self._built()[position]


class _LazyMapping(Mapping[str, Any]):
    def __init__(self, read: Reader, items: dict[str, Any], table: _Table) -> None:
        self._read, self._items, self._table = read, items, table
        self._built: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __contains__(self, key: object) -> bool:
        return key in self._items

    def __getitem__(self, key: str) -> Any:
        if key not in self._built:
            self._built[key] = self._read(self._items[key], self._table)
        return self._built[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self._items else default


def _as_it_is(value: object, _: _Table) -> object:
    return value


def _interned(number: int, table: _Table) -> Interned:
    return table[number]


@functools.cache
def _reader(hint: Any) -> Reader:
    """The function that builds a value of this type from what JSON gives."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is Sequence:
        return functools.partial(_LazySequence, _reader(parts[0]))
    if origin is Mapping:
        return functools.partial(_LazyMapping, _reader(parts[1]))
    if origin in (tuple, frozenset):
        read = _reader(parts[0])
        if read is _as_it_is:
            return lambda items, _: origin(items)
        return lambda items, table: origin([read(item, table) for item in items])
    if origin is typing.Literal or hint in (str, int, float, bool):
        return _as_it_is
    if parts:  # a union, whose members must all be read in one way
        [read] = {_reader(part) for part in parts if part is not type(None)}
        if read is _as_it_is or type(None) not in parts:
            return read
        return lambda value, table: None if value is None else read(value, table)
    if issubclass(hint, Interned):
        return _interned
    if issubclass(hint, entries.Entry):
        return _entry
    return _record_reader(hint)


def _entry(plain: entries.Plain, _: _Table) -> entries.Entry:
    return entries.decode(plain)


def _record_reader(cls: Any) -> Reader:
    readers = _field_readers(cls, cls._fields)

    def read_record(fields: list[Any], table: _Table) -> object:
        for position, read in readers:
            fields[position] = read(fields[position], table)
        return tuple.__new__(cls, fields)

    return read_record


@functools.cache
def _row_readers(name: str) -> tuple[type[Interned], list[tuple[int, Reader]]]:
    cls = _ROW_CLASSES[name]
    return cls, _field_readers(cls, cls.field_names)


def _field_readers(cls: type, names: Sequence[str]) -> list[tuple[int, Reader]]:
    """By position, for the fields that JSON doesn't give as they are."""
    hints = typing.get_type_hints(cls)
    readers = (_reader(hints[name]) for name in names)
    return [(position, read) for position, read in enumerate(readers) if read is not _as_it_is]
