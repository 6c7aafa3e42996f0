"""What an assignment that is spelt out binds or mixes in."""

from collections.abc import Iterator

from ....index.model.symbols import Symbol
from ...model.terms import Attr, Call, Defined, Display, Global, Import, Parameter, Self, Term
from ...model.uses import Store
from .loops import is_a_target
from .members import Copy, bound_in, grafts_of
from .names import Names, parts_of
from .records import Graft, Host, Rank
from .tracing import Traced, Tracer


def grafts_by(names: Names, store: Store) -> Iterator[Graft | Host]:
    if store.name in ("__bases__", "__class__"):
        written = Traced((store.owner, store.value), store.place.site)
        copies = _new_bases if store.name == "__bases__" else _new_class
        for each in Tracer(names).traced(written):
            for copy in copies(names, each):
                if is_a_target(copy.target):
                    yield from grafts_of(names, copy)
    elif bound := bound_in(store.value):
        if function := names.own_function(bound[0]):
            yield Host(function, bound[1], "")
    elif not isinstance(store.owner, Self):
        function = names.own_function(_getter_in(store.value))
        if function and is_a_target(store.owner):
            yield Host(function, store.owner, store.name)
        elif function and isinstance(store.owner, Parameter) and not store.place.site.guard:
            yield from _through_a_parameter(names, store, function)


def _through_a_parameter(names: Names, store: Store, function: Symbol) -> Iterator[Graft | Host]:
    """`cls.name = function`, in a helper that is given one of vLLM's classes or modules."""
    for each in Tracer(names).traced(Traced((store.owner,), store.place.site)):
        target = names.resolved(each.terms[0])
        if names.is_vllms(target):
            yield Graft(target, store.name, function, Rank.FIRST, each.site)
            yield Host(function, target, store.name)


def _getter_in(term: Term) -> Term:
    match term:
        case Call(Global(_, "property"), (getter, *_)):
            return getter
    return term


def _new_bases(names: Names, assignment: Traced) -> Iterator[Copy]:
    (target, bases), rank = assignment.terms, Rank.AFTER_OWN
    for base in bases.items if isinstance(bases, Display) else ():
        if cls := names.own_class(base):
            yield Copy(cls, names.resolved(target), assignment.site, rank, with_inherited=True)
        else:
            rank = Rank.LAST


def _new_class(names: Names, assignment: Traced) -> Iterator[Copy]:
    """The value may be a class that is made on the spot, of a mixin and the object's old class."""
    target, value = assignment.terms
    parts = (e for e in parts_of(value) if isinstance(e, Global | Import | Defined | Attr))
    within_target = parts_of(target)
    for cls in filter(None, (names.own_class(e) for e in parts if e not in within_target)):
        bases = (base for each in names.lineage(cls) for base in names.bases(each))
        if all(map(names.own_class, bases)):  # a subclass of vLLM's is checked as one
            yield Copy(cls, target, assignment.site, with_inherited=True, is_bound=True)
