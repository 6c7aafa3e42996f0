"""What vLLM does with a class or object that it is given, and whether a class has that."""

from collections.abc import Iterator

from ...index.model.roles import TypeUse
from ...index.model.symbols import Symbol, is_vllm
from ...index.query.reader import remembered
from ..model.knowledge.python import FOREIGN_MEMBERS
from ..model.knowledge.roles import ENGINE, WORKERS
from ..model.knowledge.vllm import GPU_WORKER
from ..model.memo import once
from .project import Project
from .replaced import is_patched_over, replaced_methods
from .roles import Expected, Role, Way


def is_a_look_alike(project: Project, cls: Symbol) -> bool:
    return not project.hierarchy.possible_vllm_bases(cls)


def lacks(project: Project, cls: Symbol, name: str) -> bool:
    """Whether one of the backend's classes, which has no base of vLLM's, can't have the member."""
    api, backend = project.api, project.backend
    if any(name in FOREIGN_MEMBERS.get(base, {name}) for base in api.classes.foreign_bases(cls)):
        return False
    if api.names.member(cls, name) or api.names.member(cls, "__getattr__"):
        return False
    if name in backend.stored_names or project.hierarchy.subclass_defines(cls, name):
        return False
    # A decorator, or a computed name, may copy members from any other class.
    is_open = api.facts.is_open(cls) or set(api.facts.decorators(cls)) - {"dataclass"}
    return not (is_open and backend.definers(name))


@remembered(in_a_cycle=())
def typed_uses(project: Project, original: Symbol) -> tuple[TypeUse, ...]:
    """Of the class's own members. vLLM also uses those of subclasses, where it knows better."""
    api = project.api
    bases = [base for base in api.names.mro(original) if is_vllm(base.module)]
    uses = (use for base in bases for use in api.roles.uses_of(base) or ())
    return tuple(
        use for use in uses if use.member == "__init__" or api.names.member(original, use.member)
    )


def uses_as(project: Project, expected: Expected) -> Iterator[TypeUse]:
    """Those that may meet what is handed over in this way. Building it is none of them."""
    for use in typed_uses(project, expected.original):
        is_elsewhere = expected.way is Way.PASSED and use.user != expected.callee
        if use.member != "__init__" and not is_elsewhere:
            yield use


def is_sure(project: Project, role: Role, expected: Expected, use: TypeUse) -> bool:
    """Whether the use meets this very class whenever its function runs."""
    if use.is_conditional or use.is_inferred or not is_as_written(project, role):
        return False
    if expected.way is Way.PASSED:
        return True
    user = use.user.module
    if user != expected.original.module and not user.startswith(ENGINE):
        return False  # such as one of the connectors, which only some deployments run
    has_own_worker = project.types.workers.classes() != [GPU_WORKER]
    if expected.way is not Way.NAMED or (has_own_worker and user.startswith(WORKERS)):
        return False
    if use.user in replaced_methods(project) or is_patched_over(project, use.user):
        return False
    return _was_whole(project, role.cls, expected.original)


def is_as_written(project: Project, role: Role) -> bool:
    """Whether nothing can have given the class other members than those that can be read."""
    facts = project.api.facts
    return not any(
        facts.is_open(base)
        or facts.metaclass(base) not in (None, "ABCMeta")
        or set(facts.decorators(base)) - {"dataclass", role.through}
        for base in project.api.names.mro(role.cls)
    )


@once
def _was_whole(project: Project, cls: Symbol, original: Symbol) -> bool:
    """Whether some release surely uses nothing that the class lacks.

    A class that has always done without such a member is kept from that code in some way.
    """

    def is_whole() -> bool:
        found = project.types.followed(original)
        uses = list(uses_as(project, Expected(found, Way.NAMED))) if found else []
        sure = {use.member for use in uses if not use.is_conditional and not use.is_inferred}
        return bool(sure) and not any(lacks(project, cls, name) for name in sure)

    return bool(project.reader.where(is_whole))
