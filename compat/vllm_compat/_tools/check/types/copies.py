"""The backend's copies of vLLM's modules, each of which gives way to the original where that is."""

from collections.abc import Iterator, Sequence

from ...index.model.symbols import Symbol, is_vllm
from ...index.query.api import Api
from ..model.knowledge.calls import Known
from ..model.terms import text_of
from ..model.uses import ScannedModule
from .backend import Backend


class Copies:
    def __init__(self, backend: Backend, api: Api) -> None:
        self._backend, self._api = backend, api
        self._wanted = backend.tables.gathered("copies", self._wanted_in)

    def _wanted_in(self, package: ScannedModule) -> Iterator[tuple[str, Symbol]]:
        """Under the copy's module, what the original has to have."""
        for call in package.known_calls.get(Known.PREFER_VLLM.name, ()):
            for text in filter(None, (text_of(each.value) for each in call.positional[1:])):
                address = Symbol.parse(text)
                copy = package.name + address.module.removeprefix("vllm")
                if is_vllm(address.module) and copy in self._backend.modules:
                    yield copy, address

    def of(self, original: str) -> str | None:
        return next((copy for copy in self._wanted() if self.original(copy) == original), None)

    def original(self, module: str) -> str | None:
        wanted = self._wanted().get(module)
        return wanted[0].module if wanted else None

    def is_upstream(self, module: str) -> bool:
        """Whether its code is vLLM's, be it in vLLM or in a copy."""
        return is_vllm(module) or module in self._wanted()

    def wanted(self, module: str) -> Sequence[Symbol]:
        return self._wanted().get(module, [])

    def is_whole(self, module: str) -> bool:
        return any(not each.name for each in self.wanted(module))

    def is_replaced(self, module: str) -> bool:
        """Whether importing it gives vLLM's own, on the release being asked about."""
        wanted = self._wanted().get(module)
        return wanted is not None and all(map(self._api.names.find, wanted))
