"""The bridge table, as run time would read it on the release being asked about."""

from collections.abc import Sequence

from ...._bridges.bridge import Bridge
from ...._bridges.drift import Rows, rows_at
from ...._bridges.members import Members
from ...._bridges.verdicts import Taker, confirmed_bridge
from ...index.model.signatures import Signature
from ...index.model.symbols import Symbol, is_vllm
from ...index.query.api import Api
from ...index.query.reader import remembered
from ..types.versions import Versions


class Bridges:
    def __init__(self, api: Api, versions: Versions) -> None:
        self.reader, self._facts, self._holds = api.reader, api.facts, versions.holds

    @remembered(in_a_cycle=None)
    def of_function(self, function: Symbol, signature: Signature) -> Bridge:
        return self._confirmed(rows_at(f"{function}()"), signature)

    @remembered(in_a_cycle=None)
    def of_method(self, classes: tuple[Symbol, ...], name: str, signature: Signature) -> Bridge:
        """For the method that these classes give, in this order."""
        rows: Rows = {}
        for cls in classes:
            if is_vllm(cls.module):
                rows = {**rows_at(f"{cls.child(name)}()"), **rows}
            is_generated = name == "__init__" and bool(self._facts.own_fields(cls))
            if self._facts.has(cls.child(name)) or is_generated:
                break
        return self._confirmed(rows, signature)

    def members(self, classes: Sequence[Symbol]) -> Members:
        return Members([str(cls) for cls in classes if is_vllm(cls.module)], self._holds)

    def live_name(self, classes: Sequence[Symbol], name: str) -> str:
        """What the release calls a member of these classes."""

        def has(spelling: str) -> bool:
            return any(self._facts.has(cls.child(spelling)) for cls in classes)

        return self.members(classes).live_name(name, has)

    def _confirmed(self, rows: Rows, signature: Signature) -> Bridge:
        taker = Taker(
            taken=frozenset(signature.names),
            required=signature.required,
            is_closed=not signature.takes_kwargs,
            ignores_kwargs=False,
            reads=lambda name: False,  # the table has read only the last release with it
        )
        return confirmed_bridge(rows, taker, self._holds)
