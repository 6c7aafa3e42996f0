"""What a parameter of one of the backend's functions holds."""

from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ..model.terms import UNREAD, Annotated, Inherited, Parameter, Term, Unread
from .callers import Callers
from .grafts.hosts import Hosts
from .kept import Kept
from .lookup import TypeLookup
from .several import Held, one_of, options_of
from .values import NONE, Instance, SelfInstance, Value
from .workers import Workers


class Parameters:
    def __init__(
        self, types: TypeLookup, callers: Callers, kept: Kept, hosts: Hosts, workers: Workers
    ) -> None:
        self._types, self._callers, self._kept = types, callers, kept
        self._hosts, self._workers = hosts, workers

    def held_by(self, parameter: Parameter) -> Held:
        match parameter.value:
            case Unread():
                return self._passed(parameter)
            case Annotated(module) if is_vllm(module):
                return self._named(parameter)
            case Inherited():
                return self._types.value(parameter.value) or self._passed_to_a_method(parameter)
        return self._types.held(parameter.value) or self._defaulted(parameter)

    def _passed(self, parameter: Parameter) -> Held:
        """What the calls give a parameter with no annotation."""
        if parameter.position == 0 and (host := self._hosts.first_argument(parameter.function)):
            return host
        if parameter.position == 0 and (worker := self._workers.given_to(parameter.function)):
            return Instance(worker)
        passed = self._callers.passed(parameter)
        if not passed:
            return self._defaulted(parameter)
        found = one_of(*(self._types.held(each.value) for each in passed))
        if self._kept.is_function(found):
            return found
        return one_of(*map(_as_an_instance, options_of(found)))

    def _passed_to_a_method(self, parameter: Parameter) -> Held:
        """vLLM may call any method other than a constructor with anything."""
        if parameter.function.last_name == "__init__":
            return self._passed(parameter)
        return self._defaulted(parameter)

    def _defaulted(self, parameter: Parameter) -> Value | None:
        """The function that a parameter's default saves, unless a call passes another."""
        found = self._types.value(parameter.default)
        if not self._kept.is_function(found):
            return None
        passed = self._callers.passed(parameter)
        return found if all(each.value is parameter.default for each in passed) else None

    def _named(self, parameter: Parameter) -> Value | None:
        """The class that a parameter's name suggests, unless every call gives it something else."""
        suggested = self._types.value(parameter.value)
        if suggested is self._types.value(declared_by_a_base(parameter)):
            return suggested
        passed = self._callers.passed(parameter)
        is_refuted = passed and all(self.is_unlike(each.value, suggested) for each in passed)
        return None if is_refuted else suggested

    def is_unlike(self, term: Term, wanted: Value | None) -> bool:
        """Whether the term is known to be no object of that class, nor None."""
        given = self._types.value(term)
        if given is None or given is NONE or wanted is None:
            return False
        classes = self._types.classes_of(given)
        return wanted.symbol not in classes and UNKNOWN not in classes


def declared_by_a_base(parameter: Parameter) -> Term:
    owner, _, method = parameter.function.name.rpartition(".")
    if not owner or method == "__init__":  # a constructor needn't take what its base's takes
        return UNREAD
    return Inherited(Symbol(parameter.function.module, owner), method, parameter.name)


def _as_an_instance(value: Value) -> Value | None:
    return Instance(value.symbol) if isinstance(value, Instance | SelfInstance) else None
