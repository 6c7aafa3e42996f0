"""vLLM's source at one release or commit."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..._core.errors import UsageError
from ..check.ask.document import Document
from ..index.fetch.snapshots import Snapshot
from ..index.model.symbols import Symbol
from .definitions import Definition, definitions_in, with_inner
from .resemblance import Vocabulary

_MOST_PARSED = 48  # modules, whose trees take about 2 MB each


class Original(NamedTuple):
    address: Symbol
    definition: Definition
    package: str
    """That in which its module's relative imports start."""

    @property
    def cls(self) -> Symbol | None:
        """A class itself, or a method's."""
        holder = self.definition if self.definition.is_class else self.definition.owner
        return Symbol(self.address.module, holder.name) if holder else None


class Upstream:
    """Nothing is read, or downloaded, until it is needed."""

    def __init__(self, label: str, snapshot: Callable[[], Snapshot]) -> None:
        self.label = label
        """As a mark gives it."""
        self._take_snapshot = snapshot
        self._parsed = lru_cache(_MOST_PARSED)(self._read)

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self._take_snapshot()

    @cached_property
    def vocabulary(self) -> Vocabulary:
        paths = [each for each in self._snapshot.hashes if each.endswith(".py")]
        return Vocabulary(self._snapshot.read(paths))

    def originals(self, address: Symbol, own: Definition) -> list[Original]:
        """Those at the address that are of the same kind as `own`. Branches may hold several."""
        return [
            each
            for each in self._parsed(address.module)
            if each.address == address
            and (each.definition.is_class, each.definition.role) == (own.is_class, own.role)
        ]

    def _read(self, module: str) -> list[Original]:
        stem = module.replace(".", "/")
        packages = {f"{stem}.py": module.rpartition(".")[0], f"{stem}/__init__.py": module}
        path = next((each for each in packages if each in self._snapshot.hashes), None)
        if path is None:
            return []
        try:
            outermost = definitions_in(Document(self._snapshot.read([path])[path]))
        except (SyntaxError, ValueError):
            raise UsageError(f"This Python can't parse {path} of vLLM {self.label}.") from None
        return [
            Original(Symbol(module, each.name), each, packages[path])
            for each in with_inner(outermost)
        ]
