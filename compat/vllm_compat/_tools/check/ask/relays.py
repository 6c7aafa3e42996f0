"""What a relay does for an override or a patch on one release, as it would at run time."""

import ast
import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from ...._bridges.bridge import Dropped
from ...._bridges.relay.plan import Ambiguous, make_plan
from ...._bridges.relay.sites import Site
from ...._core.signatures import Parameters, is_neutral
from ...index.model.facts import Call
from ...index.model.signatures import Signature, parameter_name
from ..calls.adaptation import Adaptation, Fate
from ..calls.hints import literal_of
from ..model.terms import UNREAD
from ..model.uses import Argument, CallUse
from .stand_ins import Gap, passed_by_vllm


class Relayed(NamedTuple):
    """A function of the backend's, behind a relay to the one that it stands in for."""

    own: Signature
    params: Sequence[str]
    """As the index writes them."""
    adaptation: Adaptation
    is_constructor: bool = False

    @property
    def undeclared(self) -> list[str]:
        declared = set(map(self.adaptation.spell, self.own.names))
        return [name for name in self.adaptation.signature.names if name not in declared]

    def has_drifted(self) -> bool:
        """Whether the table or a hint explains each difference. Only then is it adapted unasked."""
        adaptation, bridge = self.adaptation, self.adaptation.bridge
        required = map(adaptation.spell, self.own.required)
        differing = {*self.undeclared, *filter(adaptation.lacks, required)}
        differing.update(name for name in self.own.names if name in bridge.spellings)
        known = {*bridge.notes, *bridge.needless, *bridge.spellings}
        return bool(differing) and differing <= known

    def gaps(self, calls: Sequence[Call], *, passes_on: bool) -> dict[str, Gap]:
        """By parameter, why it raises on vLLM's calls."""
        adaptation, upstream = self.adaptation, self.adaptation.signature
        found = {}
        for name in self.own.names:
            if name in self.own.required and adaptation.lacks(name) and not self._is_given(name):
                found[name] = Gap.REQUIRES
        if passes_on or self.own.takes_kwargs or self.own.takes_args:
            return found
        passed = passed_by_vllm(upstream, calls)
        for name in self.undeclared:
            if adaptation.bridge.when_dropped(name) is Dropped.ALWAYS:
                continue
            if name in upstream.required and not adaptation.bridge.has_stand_in(name):
                found[name] = Gap.IGNORES
            elif name in passed or name in upstream.required:
                found[name] = Gap.MAY_IGNORE
        return found

    def misfits_of_super(self, call: CallUse, *, is_called_by_vllm: bool) -> list[tuple[str, str]]:
        """As `Signature.misfits`. Two more kinds are "ambiguous" and "doubtful"."""
        adaptation, upstream = self.adaptation, self.adaptation.signature
        reading = self._reading(call)
        if reading is None:
            return [("surplus", "")]
        if isinstance(reading, Ambiguous):
            return [("ambiguous", "")]
        given = dict(zip(reading, call.positional, strict=False))
        given.update({adaptation.spell(name): each for name, each in call.keywords.items()})

        found = []
        values = {name: each.value for name, each in given.items()}
        for name in filter(adaptation.lacks, given):
            if not self._holds_its_default(name, given[name]):
                fate = adaptation.fate(name, values)
                if fate is not Fate.DROPPED:
                    found.append(("unknown" if fate is Fate.REFUSED else "doubtful", name))
        if not call.is_partial:
            carried = self.undeclared if is_called_by_vllm else []
            missing = upstream.required.difference(given, carried, adaptation.bridge.suppliable)
            found += [("missing", name) for name in upstream.names if name in missing]
        return found

    def _is_given(self, name: str) -> bool:
        return name in self.adaptation.hints.supplied or self.adaptation.bridge.has_stand_in(name)

    def _holds_its_default(self, name: str, argument: Argument) -> bool:
        """As one of its own parameters does where vLLM has none of that name."""
        if name not in self.own.names:
            return False
        if argument.spelling == name and literal_of(argument.value) is UNREAD:
            return name not in self.own.required or self._is_given(name)
        return is_neutral(literal_of(argument.value), default_of(self.params, name))

    def _reading(self, call: CallUse) -> tuple[str, ...] | Ambiguous | None:
        """The parameters that the call's positional arguments are for."""
        own, inherited = self.own, self.adaptation.signature.positional
        plan = make_plan(
            Parameters(own.positional, 0, frozenset(own.names), {}, own.takes_args, False),
            inherited=inherited,
            callee=inherited,
            spellings=self.adaptation.bridge.spellings,
            sites=[Site(tuple(each.spelling or None for each in call.positional))],
            star_name=None,
            is_constructor=self.is_constructor,
        )
        count = len(call.positional)
        return plan.outgoing[count] if count < len(plan.outgoing) else None


def default_of(params: Sequence[str], name: str) -> object:
    """UNREAD if the parameter has none, or one that is no literal."""
    for text in params:
        if parameter_name(text) == name and " = " in text:
            with contextlib.suppress(ValueError, SyntaxError):
                default = ast.literal_eval(text.rpartition(" = ")[2])
                return UNREAD if default is ... else default
    return UNREAD
