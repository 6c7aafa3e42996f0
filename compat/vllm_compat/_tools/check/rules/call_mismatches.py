"""Calls that don't bind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...._bridges.drift import Verdict
from ..ask import (
    UNREAD,
    WARNING,
    Argument,
    Attr,
    Call,
    CallUse,
    Code,
    Doubt,
    Global,
    Instance,
    Known,
    Method,
    ParameterProblem,
    Problem,
    Project,
    Question,
    Ref,
    Rule,
    ScannedModule,
    SelfInstance,
    SignatureProblem,
    SilentProblem,
    Symbol,
    Table,
    Term,
    is_neutral,
    is_relayed,
    label,
    literal_of,
    new_names,
    text_of,
)
from ..calls.adaptation import Fate
from ..calls.callees import Callee
from ..fix.calls import mend_call
from ..model.terms import Defined, sure_keys

CALL_MISMATCH = Code(
    "call-mismatch",
    meaning="A call, constructor or `dataclasses.replace` doesn't bind, or pydantic silently "
    "drops a keyword",
    remedy="Find out from vLLM's change what the call has to pass.",
    raises=("TypeError",),
)


@dataclass(frozen=True, kw_only=True)
class _Unbound(ParameterProblem):
    code = CALL_MISMATCH
    callee: Symbol


class MissingArgument(_Unbound):
    def general_remedy(self) -> str:
        return f"Find a value for {self.names}, and pass it on the releases that take it."

    def message(self) -> str:
        return f"{label(self.callee)}() requires {self.names}."


class _Lacked(_Unbound):
    def general_remedy(self) -> str:
        return (
            f"Nothing is known to stand in for {self.names}. Find out how vLLM now gets its value, "
            "or whether it needs none."
        )


class UnknownKeyword(_Lacked):
    def message(self) -> str:
        return f"{label(self.callee)}() has no parameter {self.names}."


class Refused(_Lacked):
    def message(self) -> str:
        return f"{label(self.callee)}() has no parameter {self.names}, and can't do without it."


class MaybeRefused(_Lacked):
    def message(self) -> str:
        lack = f"{label(self.callee)}() has no parameter {self.names}"
        return f"{lack}, so this raises unless the value asks for nothing."


class DroppedKeyword(_Lacked, SilentProblem):
    def message(self) -> str:
        return f"{label(self.callee)}() has no field {self.names}, and silently drops it."


class RepeatedArgument(_Unbound):
    def message(self) -> str:
        return f"{label(self.callee)}() gets {self.names} twice."


class UnknownField(_Unbound):
    def message(self) -> str:
        return f"{label(self.callee)} has no field {self.names} to replace."


class DroppedField(UnknownField, SilentProblem):
    pass


@dataclass(frozen=True, kw_only=True)
class SurplusArguments(SignatureProblem):
    code = CALL_MISMATCH
    name: str = "surplus"
    callee: Symbol
    taken: int
    given: int

    def message(self) -> str:
        return f"{label(self.callee)}() takes {self.taken} positional arguments, not {self.given}."


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for function, calls in module.calls:
        callees = project.callees.possible(function)
        if project.types.may_be_several(function):
            yield from _of_several(project, function, calls)
        for written in calls if callees else ():
            call = completed(project, written)
            fits = [not callee.misfits(call) for callee in callees]
            if not all(fits) or any(callee.adaptation for callee in callees):
                ask = partial(_called, project, call, any(fits))
                yield Question([call.place], ask, mend=partial(mend_call, written, call))
    for call in project.calls_of(module, Known.REPLACE_FIELDS):
        if call.positional:
            yield Question([call.place], partial(_replaced, project, call))


def _of_several(project: Project, function: Term, calls: Sequence[CallUse]) -> Iterator[Question]:
    """Where the options have one callee, it is asked about as any other."""
    callees = {
        callee
        for option in project.types.possible_options(function)
        for _, callee in project.reader.across(
            project.index.everywhere, partial(project.callees.of_option, option)
        )
        if callee
    }
    for call in calls:
        fitting = frozenset(each.symbol for each in callees if not each.misfits(call))
        if any(each.misfits(call) for each in callees):
            yield Question([call.place], partial(_called_on_each, project, call, fitting))


def _called_on_each(
    project: Project, call: CallUse, fitting: frozenset[Symbol]
) -> Iterator[Problem]:
    """`fitting` are the callees that take the call on some release."""
    options, callees = project.types.options(call.function), project.callees
    if len(options) < 2 or callees.of(call.function):
        return
    every = callees.of_several(call.function)
    if every and all(each.misfits(call) for each in every):
        yield from _problems(project, call, every[0], bool(fitting))
        return
    # The call is written for whichever class is chosen, but this one may never be.
    for callee in (callees.of_option(each) for each in options if isinstance(each, Ref)):
        if callee and callee.symbol in fitting:
            problems = _problems(project, call, callee, True)
            yield from (replace(each, severity=WARNING) for each in problems)


def completed(project: Project, call: CallUse) -> CallUse:
    """With the keywords that are sure to come from each `**`."""
    arguments, is_partial = list(call.arguments), False
    for each in call.unpacked:
        result = _result_of_a_helper(project, each)
        if isinstance(result, Table):
            pairs = list(result.pairs())
        else:
            pairs, is_partial = [(key, UNREAD) for key in sure_keys(result)], True
        arguments += (Argument(text_of(key), value, "", call.place.span) for key, value in pairs)
    if not call.unpacked:
        return call
    return call._replace(arguments=tuple(arguments), is_partial=is_partial)


def _result_of_a_helper(project: Project, term: Term) -> Term:
    """Any other term than a call of one of the backend's functions stays as it is."""
    helper = project.types.possible(term.function) if isinstance(term, Call) else ()
    if len(helper) == 1 and isinstance(helper[0], Ref):
        return project.backend.term_of(helper[0].symbol)
    return term


def _called(project: Project, call: CallUse, fits_some_release: bool) -> Iterator[Problem]:
    callee = project.callees.of(call.function)
    if callee is not None and not is_relayed(project, call):
        yield from _problems(project, call, callee, fits_some_release)


def _problems(
    project: Project, call: CallUse, callee: Callee, fits_some_release: bool
) -> Iterator[Problem]:
    function, upstream = callee.symbol, project.callees.upstream_of(callee)
    for name, fate in callee.adaptation.fates(call).items() if callee.adaptation else ():
        if fate is Fate.DOUBTFUL:
            span = call.keywords[name].span
            yield MaybeRefused(
                name=name, symbol=upstream, severity=WARNING, span=span, callee=function
            )
    misfits = callee.misfits(call)
    if not misfits or _a_subclass_may_take(project, call, callee, fits_some_release):
        return
    for name in _left_out(callee, call, [name for kind, name in misfits if kind == "missing"]):
        yield MissingArgument(name=name, symbol=upstream, callee=function)
    for kind, name in misfits:
        if kind == "surplus":
            taken, given = len(callee.signature.positional), len(call.positional)
            yield SurplusArguments(symbol=upstream, callee=function, taken=taken, given=given)
        elif kind != "missing":
            span = call.keywords[name].span
            if kind == "twice":
                yield RepeatedArgument(name=name, symbol=upstream, span=span, callee=function)
            elif callee.adaptation:
                yield Refused(name=name, symbol=upstream, span=span, callee=function)
            else:
                yield lacked(project, call, callee, name)


def lacked(project: Project, call: CallUse, callee: Callee, name: str) -> Problem:
    """Of a keyword of the call's that the callee has no parameter for."""
    function, upstream = callee.symbol, project.callees.upstream_of(callee)
    span = call.keywords[name].span
    if not _ignores_keywords(project, function):
        return UnknownKeyword(name=name, symbol=upstream, span=span, callee=function)
    dropped = DroppedKeyword(name=name, symbol=upstream, span=span, callee=function)
    return dropped.unless(_doubt_about_dropping(project, function, call, name))


def _a_subclass_may_take(
    project: Project, call: CallUse, callee: Callee, fits_some_release: bool
) -> bool:
    for found in project.types.options(call.function):
        if isinstance(found, Ref) and _is_the_own_class(call.function, call.place.site.unit):
            heirs = map(project.api.names.mro, project.hierarchy.subclasses(found.symbol))
            if any(project.callees.constructor(each, True) != callee for each in heirs):
                return True
        if not isinstance(found, Method) or not isinstance(found.receiver, Instance | SelfInstance):
            continue
        if not fits_some_release or _an_heir_takes(project, call, found):
            return True
    return False


def _is_the_own_class(function: Term, unit: Symbol) -> bool:
    """Whether it is `cls`, `type(self)` or `self.__class__`, and so may be a subclass."""
    match function:
        case Defined():
            return bool(unit.name)
        case Attr(_, "__class__") | Call(Global(_, "type")):
            return True
    return False


def _an_heir_takes(project: Project, call: CallUse, method: Method) -> bool:
    """An override that takes anything is left out: it passes that on."""
    if not isinstance(call.function, Attr):
        return False
    owner, name = call.function.owner, call.function.name
    for override in project.callees.heirs.members(method.receiver, owner, name):
        taken = project.callees.signature_of(override, is_bound=True)
        if taken and not taken.takes_kwargs and not Callee(override, taken).misfits(call):
            return True
    return False


def _left_out(callee: Callee, call: CallUse, unfilled: list[str]) -> list[str]:
    """If the arguments are named like parameters, the names tell which ones were left out."""
    taken, spelt = callee.signature, {argument.spelling for argument in call.positional}
    if not unfilled or not spelt <= set(taken.names):
        return unfilled
    left_out = taken.required - spelt - call.keywords.keys()
    return [name for name in taken.names if name in left_out]


def _ignores_keywords(project: Project, cls: Symbol) -> bool:
    """As pydantic's dataclasses do, unless vLLM's own `@config` has made them."""
    if "dataclass" not in project.api.facts.decorators(cls):
        return False
    decorator = project.api.names.lookup(cls.module, "dataclass")
    return decorator is not None and decorator.module.startswith("pydantic")


def _doubt_about_dropping(project: Project, cls: Symbol, call: CallUse, name: str) -> Doubt | None:
    if not new_names(project, cls.child(name)).isdisjoint(call.keywords):
        return Doubt.PORTED
    value = literal_of(call.keywords[name].value)
    row = project.bridges.members(project.api.names.mro(cls)).if_lacking(name)
    is_default = row and row.verdict is Verdict.DEFAULT and is_neutral(value, row.literal)
    return Doubt.NEUTRAL if value is None or is_default else None


def _replaced(project: Project, call: CallUse) -> Iterator[Problem]:
    record = project.types.value(call.positional[0].value)
    if not isinstance(record, Instance):
        return
    cls, hierarchy = record.symbol, project.hierarchy
    callee = project.callees.constructor(project.types.classes_of(record), True)
    if callee is None:
        return
    for name, argument in call.keywords.items():
        is_taken = name in callee.signature.names or hierarchy.subclass_defines(cls, name)
        if is_taken or not hierarchy.releases_with(cls, name):
            continue
        field, span = cls.child(name), argument.span
        if _ignores_keywords(project, callee.symbol):
            dropped = DroppedField(name=name, symbol=field, span=span, callee=cls)
            yield dropped.unless(_doubt_about_dropping(project, cls, call, name))
        else:
            yield UnknownField(name=name, symbol=field, span=span, callee=cls)


RULE = Rule([CALL_MISMATCH], questions)
