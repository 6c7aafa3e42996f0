"""The calls that vLLM makes from code that the backend has replaced."""

from typing import NamedTuple

from ...index.model.mentions import SELF, Action
from ...index.model.symbols import Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.memo import once
from .inherited import calls_its_base
from .overrides import Override, overridden, overrides_in
from .project import Project

_LONGEST_CHAIN = 3


class _Calls(NamedTuple):
    """What one of vLLM's functions calls."""

    functions: frozenset[Symbol]
    on_self: frozenset[str]
    on_others: frozenset[str]


@remembered(in_a_cycle=False)
def is_called_from_replaced_code(project: Project, method: Symbol) -> bool:
    """Whether one of vLLM's methods that the backend replaces leads to a call of this one."""
    cls = Symbol(method.module, method.name.rpartition(".")[0])
    members = {name for base in project.api.names.mro(cls) for name in project.index.members(base)}
    pending = _replaced(project) - {method}
    for _ in range(_LONGEST_CHAIN):
        following, names = set[Symbol](), set[str]()
        for function in pending:
            calls = _calls_in(project, function)
            following |= calls.functions
            names |= calls.on_others
            if function.name.startswith(f"{cls.name}."):
                names |= calls.on_self
        if method.last_name in names:
            return True
        found = (project.api.names.member(cls, name) for name in names & members)
        pending = following | {each for each in found if each and is_vllm(each.module)}
    return False


@remembered(in_a_cycle=None)
def _calls_in(project: Project, function: Symbol) -> _Calls:
    api = project.api
    paths = [each.path for each in api.bodies.mentions(function) if each.action is Action.CALL]
    named = (api.names.lookup(function.module, path[0]) for path in paths if len(path) == 1)
    return _Calls(
        frozenset(each for each in named if each and is_vllm(each.module)),
        frozenset(path[-1] for path in paths if path[:-1] == (SELF,)),
        frozenset(path[-1] for path in paths if path[:-1] not in ((), (SELF,))),
    )


@remembered(in_a_cycle=None)
def _replaced(project: Project) -> set[Symbol]:
    found = (overridden(project, each.cls, each.method.last_name) for each in _replacing(project))
    return set(filter(None, found))


@once
def _replacing(project: Project) -> list[Override]:
    modules = project.backend.modules.values()
    overrides = (each for module in modules for each in overrides_in(project, module))
    return [each for each in overrides if not calls_its_base(project, each.method)]
