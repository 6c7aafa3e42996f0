"""The calls that vLLM makes from code that the backend has replaced."""

from ...index.mentions import SELF, Action
from ...index.query.reader import remembered
from ...index.symbols import Symbol, is_vllm
from .inherited import calls_its_base
from .memo import once
from .overrides import Override, overridden, overrides_in
from .project import Project

_LONGEST_CHAIN = 3


@remembered(in_a_cycle=False)
def is_called_from_replaced_code(project: Project, method: Symbol) -> bool:
    """Whether one of vLLM's methods that the backend replaces leads to a call of this one."""
    api, name = project.api, method.last_name
    cls = Symbol(method.module, method.name.rpartition(".")[0])
    replaced = (
        overridden(project, each.cls, each.method.last_name) for each in _replacing(project)
    )
    pending = {each for each in replaced if each and each != method}
    for _ in range(_LONGEST_CHAIN):
        following = set[Symbol | None]()
        for function in pending:
            for action, path, _ in api.bodies.mentions(function):
                if action is not Action.CALL:
                    continue
                if len(path) == 1:
                    following.add(api.names.lookup(function.module, path[0]))
                elif path[:-1] != (SELF,) or function.name.startswith(f"{cls.name}."):
                    if path[-1] == name:
                        return True
                    following.add(api.names.member(cls, path[-1]))
        pending = {each for each in following if each and is_vllm(each.module)}
    return False


@once
def _replacing(project: Project) -> list[Override]:
    modules = project.backend.modules.values()
    overrides = (each for module in modules for each in overrides_in(project, module))
    return [each for each in overrides if not calls_its_base(project, each.method)]
