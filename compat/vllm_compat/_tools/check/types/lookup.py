"""What the parts of `Types` ask of it in turn."""

from typing import Protocol

from ...index.model.symbols import Symbol
from ...index.query.api import Api
from ...index.query.reader import Reader
from ..model.terms import Term
from .several import Held
from .values import Value


class TypeLookup(Protocol):
    api: Api
    reader: Reader

    def possible(self, term: Term) -> tuple[Value | None, ...]: ...

    def value(self, term: Term) -> Value | None: ...

    def held(self, term: Term) -> Held: ...

    def classes_of(self, owner: Value) -> tuple[Symbol, ...]: ...

    def member_of(self, owner: Value, name: str) -> Symbol | None: ...

    def moved(self, address: Symbol) -> Symbol | None: ...
