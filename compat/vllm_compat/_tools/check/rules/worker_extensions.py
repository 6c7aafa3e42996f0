"""Worker extensions, which become a base of the worker, and calls of workers' methods by name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from ...index.model.entries import Entry
from ...index.model.facts import Call
from ..ask import (
    ERROR,
    UNREAD,
    WARNING,
    ArrivalProblem,
    CallUse,
    Code,
    Display,
    FunctionEntry,
    Instance,
    Origins,
    Place,
    Problem,
    Project,
    Question,
    Read,
    Rule,
    ScannedModule,
    Self,
    SignatureProblem,
    Symbol,
    Table,
    VariableEntry,
    is_a_look_alike,
    is_vllm,
    label,
    lacks,
    misfits,
    reads_in,
    text_of,
)
from ..model.knowledge.roles import WORKER_WRAPPER
from ..types.workers import call_argument, worker_calls
from .call_mismatches import CALL_MISMATCH
from .missing_attributes import MISSING_ATTRIBUTE

EXTENSION_CLASH = Code(
    "extension-clash",
    meaning="A worker extension has a name that the worker has too, so vLLM refuses to start",
    remedy="Rename it, along with the collective_rpc() calls that name it. If vLLM's own does the "
    "same, define yours only for the releases that lack that.",
)


@dataclass(frozen=True, kw_only=True)
class Clash(ArrivalProblem):
    code = EXTENSION_CLASH
    extension: Symbol
    worker: Symbol

    def message(self) -> str:
        both = f"{label(self.extension)} and {label(self.worker)} both have {self.names}"
        return f"{both}, so vLLM refuses the extension."


@dataclass(frozen=True, kw_only=True)
class MissingOnWorker(Problem):
    code = MISSING_ATTRIBUTE
    worker: Symbol

    def message(self) -> str:
        return f"{label(self.worker)}.{self.name} doesn't exist."


@dataclass(frozen=True, kw_only=True)
class UnboundOnWorker(SignatureProblem):
    code = CALL_MISMATCH
    is_listed = True
    symbol: Symbol
    kind: str
    """As `Signature.misfits` gives it."""

    def message(self) -> str:
        wording = {
            "surplus": "gets more arguments than it takes",
            "unknown": f"has no parameter {self.names}",
            "twice": f"gets {self.names} twice",
            "missing": f"requires {self.names}",
        }
        return f"{self.symbol.name}() {wording[self.kind]}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for extension, site in project.types.workers.extensions():
        if not is_a_look_alike(project, extension):
            continue
        for cls in project.api.names.mro(extension):
            if cls.module == module.name:
                for name, place in _class_members(module, cls):
                    # It counts where it is defined and the extension is named.
                    place = place._replace(site=site.under(*place.site.guard))
                    ask = partial(_clashing, project, extension, name)
                    yield Question([place], ask, only_drift=True)
                for read in reads_in(project, module.name):
                    if read.owner is Self(cls) and not read.fallbacks:
                        yield Question(read.places, partial(_read, project, cls, read))
    for call in worker_calls(project.backend, module):
        for name, guard in Origins(project.backend).texts(call_argument(call, "method") or UNREAD):
            place = call.place._replace(site=call.place.site.under(*guard))
            yield Question([place], partial(_called, project, call, name), only_drift=True)


def _class_members(module: ScannedModule, cls: Symbol) -> Iterator[tuple[str, Place]]:
    """Those of the class's own that `dir` lists, and that vLLM looks at."""
    members = [(each.symbol.last_name, each.place) for each in module.methods.get(cls.name, ())]
    members += module.class_variables.get(cls.name, ())
    return ((name, place) for name, place in members if not name.startswith("__"))


def _is_on_class(entry: Entry | None) -> bool:
    """An attribute that only `__init__` sets isn't."""
    if isinstance(entry, VariableEntry):
        return entry.default is not None
    return isinstance(entry, FunctionEntry) and not entry.is_typing_only


def _workers(project: Project) -> list[Symbol]:
    """Those that can be read on this release, and that are built on vLLM's."""
    classes = project.types.workers.classes()
    found = (project.types.followed(each) if is_vllm(each.module) else each for each in classes)
    return [each for each in found if each and project.hierarchy.vllm_bases(each)]


def _clashing(project: Project, extension: Symbol, name: str) -> Iterator[Problem | None]:
    api, workers = project.api, _workers(project)
    # vLLM leaves an extension alone that is a base of the worker already.
    workers = [each for each in workers if extension not in api.names.mro(each)]
    if not workers:
        yield None
    clashes = {
        worker: base.child(name)
        for worker in workers
        for base in reversed(api.names.mro(worker))
        if api.facts.read(base.child(name), _is_on_class)
    }
    for worker, member in list(clashes.items())[:1]:
        severity = ERROR if len(clashes) == len(workers) else WARNING
        yield Clash(name=name, symbol=member, severity=severity, extension=extension, worker=worker)


def _gone_from(project: Project, worker: Symbol, name: str) -> MissingOnWorker | None:
    """A worker may be of a subclass, so a name counts only if some release's worker has it."""
    hierarchy, instance = project.hierarchy, Instance(worker)
    if not hierarchy.releases_with(worker, name) or not project.members.lacks(instance, name):
        return None
    if any(not store.is_update for store in project.backend.stores(name)):
        return None
    home = hierarchy.home_of(worker, name)
    return MissingOnWorker(name=name, symbol=home.child(name), worker=home)


def _read(project: Project, cls: Symbol, read: Read) -> Iterator[Problem | None]:
    worker = project.types.workers.extended_by(cls)
    if worker and lacks(project, cls, read.name) and worker in _workers(project):
        yield _gone_from(project, worker, read.name)


def _called(project: Project, call: CallUse, name: str) -> Iterator[Problem | None]:
    api, workers = project.api, _workers(project)
    is_vllms = project.callees.of(call.function) is not None
    # Other engines have this call too, and an extension may be named where no scan sees it.
    is_own = bool(project.backend.definers(name))
    owners = [each.cls for each in project.types.workers.extensions()]
    owners += filter(None, [project.types.followed(WORKER_WRAPPER)])
    if not workers or (is_own and not is_vllms) or any(api.names.member(o, name) for o in owners):
        yield None
        return
    found = [list(_on_worker(project, worker, call, name)) for worker in workers]
    for problem in found[0] if all(found) else ():
        yield problem if is_vllms and not is_own else replace(problem, severity=WARNING)


def _on_worker(project: Project, worker: Symbol, call: CallUse, name: str) -> Iterator[Problem]:
    if gone := _gone_from(project, worker, name):
        yield gone
    method = project.api.names.member(worker, name)
    if method is None or not is_vllm(method.module) or name in project.backend.stored_names:
        return
    taken, passed = project.callees.signature_of(method, is_bound=True), _passed(call, name)
    for kind, parameter in misfits(taken, passed) if taken else ():
        yield UnboundOnWorker(name=parameter or kind, symbol=method, kind=kind)


def _passed(call: CallUse, name: str) -> Call:
    """The call that each worker gets."""
    args, kwargs = call_argument(call, "args"), call_argument(call, "kwargs")
    items = args.items if isinstance(args, Display) and args.kind == "tuple" else None
    keys = kwargs.keys if isinstance(kwargs, Table) else None
    is_unread = (args is not None and items is None) or (kwargs is not None and keys is None)
    keywords = tuple(text_of(key) or "" for key in keys or ())
    return Call(name, "", len(items or ()), keywords, is_unread or call.is_partial)


RULE = Rule([EXTENSION_CLASH], questions)
