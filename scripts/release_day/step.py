"""The step from one release to the next: where each has a definition, and what it holds."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from packaging.version import Version

from vllm_compat._shims.common.switch_reads import SourceOf
from vllm_compat._tools.index.derive.lineage import Lineages, home_at
from vllm_compat._tools.index.fetch.files import Files
from vllm_compat._tools.index.model.symbols import Symbol, is_vllm
from vllm_compat._tools.index.query.api import Api
from vllm_compat._tools.index.storage.index import Index

Answer = TypeVar("Answer")


class Places(NamedTuple):
    """Where each release defines it. None if it has no proven place there."""

    old: Symbol | None
    new: Symbol | None


class Step:
    def __init__(self, index: Index, release: str, files_of: Callable[[Version], Files]) -> None:
        self._files_of = functools.cache(files_of)
        self.index, self.api = index, Api(index)
        self.lineages = Lineages(self.api)
        self.new = index.position(release)
        self.old = index.previous[self.new] or 0
        self.release, self.previous = index.releases[self.new], index.releases[self.old]

    def before(self, ask: Callable[[Symbol], Answer], symbol: Symbol) -> Answer:
        return self.api.reader.at(self.old, functools.partial(ask, symbol))

    def after(self, ask: Callable[[Symbol], Answer], symbol: Symbol) -> Answer:
        return self.api.reader.at(self.new, functools.partial(ask, symbol))

    def source_of(self, position: int) -> SourceOf:
        files = self._files_of(Version(self.index.releases[position]))
        return lambda path: files.get(path, b"")

    def places(self, address: Symbol) -> Places:
        """For an address of any release, as `resolve` follows it."""
        return Places(self._place(address, self.old), self._place(address, self.new))

    def _place(self, address: Symbol, position: int) -> Symbol | None:
        head, dot, members = address.name.partition(".")
        lineages = self.lineages.meant_by(Symbol(address.module, head))
        home = next(filter(None, (home_at(each, position) for each in lineages)), None)
        if home is None:
            return None
        whole = Symbol(home.module, f"{home.name}{dot}{members}".removesuffix(".__init__"))
        found = self.api.reader.at(position, functools.partial(self.api.names.find, whole))
        return found if found and is_vllm(found.module) else None

    def shows(self, address: Symbol) -> str:
        """The command that shows how its text changed. For a variable, that is its owner's."""
        old, new = self.places(address)
        shown = new or old or address
        at_hand = self.after if new else self.before
        if at_hand(self.api.facts.kind, shown) == "var":
            shown = Symbol(shown.module, shown.name.rpartition(".")[0])
        return f"vllm-compat diff {self.previous} {self.release} {shown} --source"
