"""Calls that don't bind, or whose positional arguments land elsewhere."""

import functools
import re
from collections.abc import Iterator

from ...index.names import Symbol, is_vllm
from ...index.signatures import Signature, signature
from ..findings import ERROR, WARNING, Problem
from ..model import Value
from ..project import Project
from ..terms import UNREAD, Term
from ..uses import CallUse, ScannedModule
from .common import Question, label, signature_of


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for call in module.calls:
        if call.spelling in ("replace", "dataclasses.replace") and call.positional:
            yield Question([call.place], functools.partial(_replaced, project, call))
        elif call.function is not UNREAD and _is_ever_known(project, call.function):
            yield Question([call.place], functools.partial(_called, project, call))


def _is_ever_known(project: Project, function: Term) -> bool:
    return any(project.answers(lambda: callee(project, function)))


def callee(project: Project, function: Term) -> tuple[Symbol, Signature] | None:
    """What a call runs and its parameters, if those are vLLM's."""
    return project.remember(_callee, function)


def _callee(project: Project, function: Term) -> tuple[Symbol, Signature] | None:
    if function.op == "attr" and function.args[1] == "__init__":
        owner = project.value(function.args[0])
        if owner is None or owner.kind not in ("super", "ref"):
            return None
        return _constructor(project, project.classes_of(owner), is_bound=owner.kind == "super")
    found = project.value(function)
    if found is None or found.kind not in ("ref", "method"):
        return None
    symbol = found.symbol
    if _is_replaced(project, symbol):
        return None
    if project.kind(symbol) == "class":
        return _constructor(project, project.mro(symbol), is_bound=True)
    if not is_vllm(symbol.module):
        return None
    receiver = found.items[0] if found.items else None
    is_open = receiver is not None and receiver.kind == "instance"
    if receiver and is_open and project.subclass_defines(receiver.symbol, symbol.last_name):
        return None
    taken = signature_of(project, symbol, is_bound=receiver is not None and receiver.kind != "ref")
    return (symbol, taken) if taken else None


def _is_replaced(project: Project, symbol: Symbol) -> bool:
    """The backend patches it, so the parameters are the backend's own."""
    for store in project.stores.get(symbol.last_name, ()):
        owner = project.value(store.owner)
        if owner and owner.kind == "ref" and project.find(owner.symbol.child(store.name)) == symbol:
            return True
    return False


def _constructor(
    project: Project, classes: tuple[Symbol, ...], *, is_bound: bool
) -> tuple[Symbol, Signature] | None:
    for cls in classes:
        init = cls.child("__init__")
        decorators = set(project.about(cls, "decorators") or ())
        if "support_torch_compile" in decorators or _is_replaced(project, init):
            return None
        if project.about(init, "k"):
            is_readable = is_vllm(cls.module) and bool(signature_of(project, init, is_bound=True))
            break
        if not project.covers(cls.module) or project.record_kind(cls):
            is_readable = any(is_vllm(each.module) for each in classes)
            break
    else:
        return None
    params = project.constructor_among(classes) if is_readable else None
    return (cls, signature(params, skip_first=is_bound)) if params else None


def _called(project: Project, call: CallUse) -> Iterator[Problem]:
    found = callee(project, call.function)
    if found is None:
        return
    symbol, taken = found
    positional, keywords = call.positional, call.keywords
    problems = taken.misfits(len(positional), keywords, is_partial=call.is_partial)
    if problems and not _is_certain(project, call):
        return
    name, subject = f"{label(symbol)}()", _subject(project, symbol)
    spelt = [argument.spelling for argument in positional]
    if missing := [each for kind, each in problems if kind == "missing"]:
        if set(spelt) <= set(taken.names):  # then the names tell which one was left out
            missing = [n for n in taken.names if n in taken.required - {*spelt, *keywords}]
        for each in missing:
            yield Problem("call-mismatch", ERROR, each, f"{name} requires {each}.", subject)
    for kind, keyword in problems:
        if kind == "surplus":
            message = (
                f"{name} takes {len(taken.positional)} positional arguments, not {len(positional)}."
            )
            yield Problem("call-mismatch", ERROR, kind, message, subject)
        elif kind == "unknown" and _ignores_keywords(project, symbol):
            message = f"{name} has no field {keyword}, and silently drops it."
            yield Problem(
                "call-mismatch", WARNING, keyword, message, subject, keywords[keyword].line
            )
        elif kind != "missing":
            fault = f"has no parameter {keyword}" if kind == "unknown" else f"gets {keyword} twice"
            yield Problem(
                "call-mismatch", ERROR, keyword, f"{name} {fault}.", subject, keywords[keyword].line
            )
    if positional and not problems:
        yield from _shifted(project, call, symbol, taken)


def _subject(project: Project, symbol: Symbol) -> Symbol | None:
    if project.kind(symbol) != "class":
        return symbol
    return next((base.child("__init__") for base in project.vllm_bases(symbol)), None)


def _is_certain(project: Project, call: CallUse) -> bool:
    """A subclass's method may take other arguments, so such a call has to fit some release."""
    found = project.value(call.function)
    receiver = found.items[0] if found and found.items else None
    if receiver is None or receiver.kind in ("ref", "super"):
        return True

    def fits() -> bool:
        other = callee(project, call.function)
        count = len(call.positional)
        return bool(
            other and not other[1].misfits(count, call.keywords, is_partial=call.is_partial)
        )

    return bool(project.where(fits))


def _ignores_keywords(project: Project, cls: Symbol) -> bool:
    """As pydantic's dataclasses do, unless vLLM's own `@config` has made them."""
    if "dataclass" not in (project.about(cls, "decorators") or ()):
        return False
    decorator = project.lookup(cls.module, "dataclass", False)
    return decorator is not None and decorator.module.startswith("pydantic")


def _shifted(
    project: Project, call: CallUse, symbol: Symbol, taken: Signature
) -> Iterator[Problem]:
    spelt = [argument.spelling for argument in call.positional]
    count = len(spelt)
    orders = [
        (releases, other[1])
        for releases, other in project.across(
            project.index.everywhere, lambda: callee(project, call.function)
        )
        if other
        and len(other[1].positional) >= count
        and not other[1].misfits(count, call.keywords, is_partial=call.is_partial)
    ]
    if len({order.positional[:count] for _, order in orders}) < 2:
        return
    # The order that the call was written for is the one that its arguments are named like.
    # If the names don't tell, it is that of the oldest release being checked.
    _, meant = max(
        orders,
        key=lambda each: (
            sum(map(_likeness, spelt, each[1].positional)),
            -((each[0] & project.checked) & -(each[0] & project.checked) or 1 << 999),
        ),
    )
    for was, now in zip(meant.positional[:count], taken.positional, strict=False):
        if was != now and (was in taken.names or now in meant.names):
            message = f"The argument meant as {was} lands in {now} of {label(symbol)}()."
            yield Problem(
                "shifted-argument", WARNING, "shifted", message, _subject(project, symbol)
            )
            return


@functools.cache
def _likeness(argument: str, parameter: str) -> float:
    ours, theirs = (
        {word[:5] for word in re.findall(r"[a-z]+", name.lower())} for name in (argument, parameter)
    )
    return len(ours & theirs) / len(ours | theirs) if ours else 0


def _replaced(project: Project, call: CallUse) -> Iterator[Problem]:
    function, record = project.value(call.function), project.value(call.positional[0].value)
    if (
        function != Value("ref", Symbol("dataclasses", "replace"))
        or not record
        or record.kind != "instance"
    ):
        return
    cls = record.symbol
    found = _constructor(project, project.classes_of(record), is_bound=True)
    if found is None:
        return
    severity = WARNING if _ignores_keywords(project, found[0]) else ERROR
    for keyword, argument in call.keywords.items():
        is_taken = keyword in found[1].names or project.subclass_defines(cls, keyword)
        if not is_taken and project.releases_with(cls, keyword):
            message = f"{label(cls)} has no field {keyword} to replace."
            yield Problem(
                "call-mismatch", severity, keyword, message, cls.child(keyword), argument.line
            )
