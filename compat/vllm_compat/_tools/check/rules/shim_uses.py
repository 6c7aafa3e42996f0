"""Uses of this library's shims that raise on some release."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ...._shims.common.declaration import Shim
from ..ask import (
    LIBRARY,
    SHIM_BY_EXPORT,
    UNREAD,
    WARNING,
    CallUse,
    Code,
    Parameter,
    Problem,
    Project,
    Question,
    Ref,
    Rule,
    ScannedModule,
    Symbol,
    Term,
    When,
    literal_of,
    own_parameters,
    unavailable_shape,
)
from .call_mismatches import MaybeRefused, Refused

UNAVAILABLE_SHIM = Code(
    "unavailable-shim",
    meaning="One of this library's shims has nothing to work with on a release, and raises",
    remedy="Use it only on the other releases. `vllm-compat shims` lists them.",
)


@dataclass(frozen=True, kw_only=True)
class UnavailableShim(Problem):
    code = UNAVAILABLE_SHIM
    reason: str

    def message(self) -> str:
        return f"{LIBRARY}.{self.name} is unavailable, since vLLM has {self.reason}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for function, calls in module.calls:
        for name in _exports_behind(project, function):
            for call in calls:
                yield from _of_call(project, name, call)


def _exports_behind(project: Project, function: Term) -> set[str]:
    """The shim's function that it is, or the shim's classes that it derives from."""
    symbols = [each.symbol for each in project.types.possible(function) if isinstance(each, Ref)]
    for cls in filter(project.backend.definition, symbols.copy()):
        symbols += project.api.names.mro(cls)
    return {name for module, name in symbols if module == LIBRARY and name in SHIM_BY_EXPORT}


def _of_call(project: Project, name: str, call: CallUse) -> Iterator[Question]:
    place = call.place
    if when := call.keywords.get("when"):
        place = place._replace(site=place.site.under(When(when.value)))
    yield Question([place], partial(_available, project, name))
    if name in SHIM_BY_EXPORT[name].builds and "output_cls" not in call.keywords:
        yield Question([place], partial(_built, project, SHIM_BY_EXPORT[name], name, call))


def _available(project: Project, name: str) -> Iterator[Problem]:
    if shape := unavailable_shape(project, SHIM_BY_EXPORT[name]):
        yield UnavailableShim(name=name, reason=shape.description)


def _built(project: Project, shim: Shim, builder: str, call: CallUse) -> Iterator[Problem]:
    """A builder passes its other keywords on, and drops only None."""
    record = project.types.moved(Symbol.parse(shim.builds[builder]))
    callee = project.callees.constructor(project.api.names.mro(record), True) if record else None
    if callee is None:
        return
    symbol = callee.symbol.child("__init__")
    for name, argument in call.keywords.items():
        if name in own_parameters(builder) or name in callee.signature.names:
            continue
        value = argument.value
        literal = literal_of(value.default if isinstance(value, Parameter) else value)
        if literal is UNREAD:
            yield MaybeRefused(name=name, symbol=symbol, callee=callee.symbol, severity=WARNING)
        elif literal is not None:
            yield Refused(name=name, symbol=symbol, callee=callee.symbol)


RULE = Rule([UNAVAILABLE_SHIM], questions)
