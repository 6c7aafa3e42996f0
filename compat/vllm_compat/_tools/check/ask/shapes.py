"""The length and type of a value, and where in vLLM it comes from."""

from ...index.model.symbols import Symbol
from ..model.knowledge.python import CONTAINERS
from ..model.terms import Attr, Call, Global, Import, Item, Subscript, Term
from ..types.containers import NESTED_NUMBERS
from ..types.values import Builtin, Foreign, Instance, Value, label
from .project import Project

_ORDERED = {"list", "tuple", "Sequence"}


def describe(value: Value | None) -> str:
    if value is None:
        return "?"
    if isinstance(value, Builtin) and any(value.items):
        return f"{label(value.symbol)}[{', '.join(map(describe, value.items))}]"
    return label(value.symbol)


def with_article(noun: str) -> str:
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"


def length_of(project: Project, value: Value) -> int | None:
    """How many values it unpacks into. 0 if it can't be unpacked."""
    if isinstance(value, Builtin):
        if value.is_fixed_tuple:
            return len(value.items)
        return 0 if value.name in ("int", "float", "bool") else None
    if not isinstance(value, Instance):
        return None
    api, cls = project.api, value.symbol
    if api.classes.record_kind(cls) == "namedtuple":
        return len(api.classes.fields(cls))
    is_iterable = any(api.names.member(cls, name) for name in ("__iter__", "__getitem__"))
    return None if is_iterable or api.classes.foreign_bases(cls) - {"Struct"} else 0


def conflicts(given: Value | None, wanted: Value | None) -> bool:
    """Whether a container is given where another type is wanted."""
    if given is NESTED_NUMBERS:
        return isinstance(wanted, Foreign | Instance)
    if wanted is None or not isinstance(given, Builtin) or given.name not in CONTAINERS:
        return False
    if not isinstance(wanted, Builtin):
        return True
    names = {given.name, wanted.name}
    if len(names) > 1 and not names <= _ORDERED and "Iterable" not in names:
        return True
    if given.name == "list" and given.items and wanted.items:
        return conflicts(given.items[0], wanted.items[0])
    return False


def origin(project: Project, term: Term) -> Symbol | None:
    """The variable or function that a value comes from."""
    found = project.types.value(term)
    if found and project.types.kept.is_function(found):
        return found.symbol  # under whatever name it is saved
    match term:
        case Call(inner) | Subscript(inner) | Item(inner):
            return origin(project, inner)
        case Global(module, name) if module in project.backend.modules:
            term = project.backend.modules[module].names.get(name, term)
    match term:
        case Import(address):
            return project.api.names.find(address)
        case Attr(owner_term, name) if owner := project.types.value(owner_term):
            if owner.symbol.name:
                return project.types.member_of(owner, name)
            return project.api.names.find(owner.symbol.child(name))
    return None
