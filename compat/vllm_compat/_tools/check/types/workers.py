"""The classes that the backend names to vLLM as a worker or as a worker's extension."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..model.knowledge.roles import (
    EXTENSION_SETTING,
    WORKER_CALL,
    WORKER_CALL_PARAMETERS,
    WORKER_SETTING,
)
from ..model.knowledge.vllm import GPU_WORKER
from ..model.terms import UNREAD, Defined, Term
from ..model.uses import CallUse, ScannedModule, Site, TableRow
from .backend import Backend
from .lookup import TypeLookup
from .origins import Origins


class Naming(NamedTuple):
    cls: Symbol
    site: Site


def settings_named(module: ScannedModule, name: str) -> list[TableRow]:
    """The values that a module gives to a keyword, key, flag or attribute of this name."""
    stored = [TableRow(name, each.value, each.place) for each in module.stores.get(name, ())]
    return stored + [each for each in module.settings if each.key == name]


def worker_calls(backend: Backend, module: ScannedModule) -> list[CallUse]:
    """Those that have each worker run a method or a function."""
    found = backend.calls_in(module.name, WORKER_CALL) if WORKER_CALL in module.called else ()
    return [call for _, calls in found for call in calls]


def call_argument(call: CallUse, name: str) -> Term | None:
    """Of such a call."""
    given = dict(zip(WORKER_CALL_PARAMETERS, call.positional, strict=False)) | call.keywords
    return given[name].value if name in given else None


class Workers:
    def __init__(self, backend: Backend, types: TypeLookup) -> None:
        self._backend, self._types = backend, types
        self._named = backend.tables.gathered("workers", self._named_in)
        self._sent = backend.tables.gathered("sent", self._sent_in)

    def extensions(self) -> Sequence[Naming]:
        return self._named().get(EXTENSION_SETTING, ())

    def classes(self) -> list[Symbol]:
        """The backend's own workers, or else the one that vLLM takes by default."""
        own = dict.fromkeys(each.cls for each in self._named().get(WORKER_SETTING, ()))
        return list(own) or [GPU_WORKER]

    def extended_by(self, cls: Symbol) -> Symbol | None:
        """The worker that `self` is in the methods of an extension, or of an extension's base."""
        mro = self._types.api.names.mro
        if not any(cls in mro(each.cls) for each in self.extensions()):
            return None
        return self._common_base()

    def given_to(self, function: Symbol) -> Symbol | None:
        """The worker that a function gets as its first argument, if it is sent to the workers."""
        return self._common_base() if function in self._sent() else None

    def _common_base(self) -> Symbol | None:
        mro = self._types.api.names.mro
        first, *others = self.classes()
        return next((base for base in mro(first) if all(base in mro(o) for o in others)), None)

    def _named_in(self, module: ScannedModule) -> Iterator[tuple[str, Naming]]:
        for name in (EXTENSION_SETTING, WORKER_SETTING):
            for _, value, place in settings_named(module, name):
                # vLLM takes only a string. Other frameworks have a `worker_cls` that is a class.
                if name == EXTENSION_SETTING or Origins(self._backend).texts(value):
                    for naming in self._classes(value, place.site):
                        yield name, naming

    def _sent_in(self, module: ScannedModule) -> Iterator[tuple[Symbol, str]]:
        for call in worker_calls(self._backend, module):
            for term, _ in Origins(self._backend).of(call_argument(call, "method") or UNREAD):
                if isinstance(term, Defined) and "." not in term.symbol.name:
                    yield term.symbol, module.name

    def _classes(self, value: Term, site: Site) -> Iterator[Naming]:
        for term, guard in Origins(self._backend).of(value):
            if isinstance(term, Defined) and self._backend.definition(term.symbol):
                yield Naming(term.symbol, site.under(*guard))
