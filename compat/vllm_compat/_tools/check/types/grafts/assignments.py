"""What an assignment that is spelt out binds or mixes in."""

from collections.abc import Iterator

from ...model.terms import Attr, Call, Defined, Display, Global, Import, Self, Term, last_name_of
from ...model.uses import Store
from .loops import is_a_target
from .members import Copy, grafts_of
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


def bound_in(term: Term) -> tuple[Term, Term] | None:
    """The function and the object in `MethodType(function, object)` and the like."""
    match term:
        case Call(Attr(function, "__get__"), (receiver, *_)):
            return function, receiver
        case Call(binder, (function, receiver)) if last_name_of(binder) == "MethodType":
            return function, receiver
    return None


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
            yield Copy(cls, target, assignment.site, with_inherited=True)
