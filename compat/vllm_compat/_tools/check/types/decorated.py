"""The members that vLLM's decorators give a class, as their bodies tell."""

from ...index.model.mentions import Action
from ...index.model.symbols import Symbol
from ...index.query.api import Api
from ...index.query.reader import remembered
from ..model.knowledge.python import PLAIN_CLASS_DECORATORS
from ..model.knowledge.vllm import DECORATING_METHODS


class Decorated:
    def __init__(self, api: Api) -> None:
        self.reader, self._api = api.reader, api

    def gives(self, cls: Symbol, name: str) -> bool:
        """Whether one of the class's own decorators sets the member, or adds a base that has it."""
        decorators = self._api.facts.decorators(cls)
        return any(self._gives(decorator, name) for decorator in decorators)

    def is_readable(self, cls: Symbol) -> bool:
        """Whether all its decorators are Python's or vLLM's. Any other may add anything."""
        decorators = set(self._api.facts.decorators(cls)) - PLAIN_CLASS_DECORATORS
        return all(map(self._functions, decorators))

    @remembered(in_a_cycle=False)
    def _gives(self, decorator: str, name: str) -> bool:
        api = self._api
        for function in self._functions(decorator):
            mentions = api.bodies.mentions(function)
            written = {each.name for each in mentions if each.action is Action.SET}
            if name in written:
                return True
            if "__bases__" in written:
                named = (api.names.lookup(function.module, each.path[0]) for each in mentions)
                classes = (each for each in named if each and api.facts.kind(each) == "class")
                if any(api.names.member(each, name) for each in classes):
                    return True
        return False

    @remembered(in_a_cycle=())
    def _functions(self, decorator: str) -> tuple[Symbol, ...]:
        """vLLM's functions of this name, with those of the same module that they call."""
        api = self._api
        homes = [Symbol(module, decorator) for module in api.index.homes(decorator)]
        homes += (each for each in DECORATING_METHODS if each.last_name == decorator)
        found = [each for each in homes if api.facts.kind(each) == "def"]
        called = [
            Symbol(function.module, mention.path[0])
            for function in found
            for mention in api.bodies.mentions(function)
            if mention.action is Action.CALL
        ]
        return (*found, *(each for each in called if api.facts.kind(each) == "def"))
