"""Attributes that a module, class, instance or container lacks."""

import builtins
import functools
from collections.abc import Iterator

from ...index.extract.calls import words
from ...index.facts import STORES
from ...index.names import UNKNOWN, Symbol, is_vllm
from ..findings import ERROR, Problem
from ..model import CONTAINERS, Value
from ..project import Project
from ..terms import Term, text_of
from ..uses import ScannedModule
from .common import Question, label
from .imports import missing_name

# The members of the other libraries' classes that vLLM derives from. Any other base may have any.
_FOREIGN_MEMBERS = {
    "Module": {
        *("forward", "training", "to", "eval", "train", "apply", "type", "compile", "cpu", "cuda"),
        *("modules", "named_modules", "children", "named_children", "parameters", "buffers"),
        *("named_parameters", "named_buffers", "state_dict", "load_state_dict", "extra_repr"),
    },
    "BaseModel": {"dict", "json", "copy", "schema", "validate"},
    "NamedTuple": {"count", "index"},
    "Struct": set[str](),
    **{name: {"name", "value"} for name in ("Enum", "IntEnum")},
}


_LIST_METHODS = ("append", "extend", "insert", "pop", "remove")


def questions(project: Project, module: ScannedModule) -> Iterator[Question]:
    for owner, key, _, place in module.indexings:
        if name := text_of(key):
            yield Question([place], functools.partial(_read_by_key, project, owner, name))
    for call in module.calls:
        if call.spelling.endswith("getattr_first") and not call.keywords and not call.is_partial:
            terms = [each.value for each in call.positional]
            if len(terms) > 1:
                yield Question([call.place], functools.partial(_read_first, project, *terms))
    for use, places in module.attributes.items():
        owner, name = use.args
        if owner.op == "super":
            # An override that vLLM doesn't call is told as that, and its call to super() with it.
            places = [
                place
                for place in places
                if name in project.called or not place.site.unit.name.endswith(f".{name}")
            ]
        if not name.startswith("__"):
            yield Question(places, functools.partial(_read, project, owner, name))


def _read_first(project: Project, owner: Term, *names: Term) -> Iterator[Problem]:
    texts = map(text_of, names)
    problems = [next(_read(project, owner, text), None) if text else None for text in texts]
    if all(problems) and problems[0]:
        yield problems[0]


def _read_by_key(project: Project, owner: Term, name: str) -> Iterator[Problem]:
    found = project.value(owner)
    if (
        found
        and found.kind == "ref"
        and project.kind(found.symbol) == "class"
        and project.is_enum(found.symbol)
    ):
        yield from _read(project, owner, name)


def _read(project: Project, owner_term: Term, name: str) -> Iterator[Problem]:
    owner = project.value(owner_term)
    if owner is None or owner.kind == "method":
        return
    symbol = owner.symbol
    if owner.kind in ("builtin", "foreign"):
        yield from _of_container(
            project, owner_term, symbol.name if owner.kind == "builtin" else "tensor or array", name
        )
    elif not symbol.name:
        is_ours = is_vllm(symbol.module) or symbol.module == "vllm_compat.moves"
        if (
            is_ours
            and project.find(symbol.child(name)) is None
            and not is_set(project, owner, owner_term, name)
        ):
            yield missing_name(project, symbol.child(name))
    elif project.kind(symbol) == "def":
        if is_vllm(symbol.module) and project.history(symbol.child(name)):
            message = f"{label(symbol)} is a function, not a class, so it has no {name}."
            yield Problem("not-a-class", ERROR, name, message, symbol)
    elif lacks(project, owner, name) and not is_set(project, owner, owner_term, name):
        yield from _of_class(project, owner, name)


def _of_class(project: Project, owner: Value, name: str) -> Iterator[Problem]:
    cls, bases = owner.symbol, project.vllm_bases(owner.symbol)
    if not bases:
        return
    if project.is_enum(cls) and owner.kind == "ref":
        if name.isupper() or project.releases_with(cls, name):
            message = f"{label(cls)} has no member {name}."
            yield Problem("missing-enum-member", ERROR, name, message, bases[0].child(name))
        return
    # An instance may be of a subclass, so its attribute counts only if the class once had it.
    is_plain_config = (
        is_vllm(cls.module) and cls.name.endswith("Config") and project.record_kind(cls)
    )
    if project.releases_with(cls, name) or (
        is_plain_config and name not in project.stores and not project.fact(STORES, name)
    ):
        home = next((b for b in bases if project.history(b.child(name))), bases[0])
        message = f"{label(home)}.{name} doesn't exist."
        yield Problem("missing-attribute", ERROR, name, message, home.child(name))


def lacks(project: Project, owner: Value, name: str) -> bool:
    """Whether neither the class nor its bases can have the attribute."""
    found = project.member_of(owner, name)
    if found is not None:
        return not project.is_member(found)
    classes = project.classes_of(owner)
    for base in classes:
        if not project.covers(base.module):
            known = _FOREIGN_MEMBERS.get(base.last_name)
            if base == UNKNOWN or known is None or name in known or name.startswith("model_dump"):
                return False
        elif project.about(base, "open") and not is_vllm(base.module):
            return False  # vLLM's own computed names are only those of weights
        # A platform's only forwards to torch's device module, and otherwise gives None.
        is_dynamic = project.about(base.child("__getattr__"), "k") and base.name != "Platform"
        if is_dynamic and owner.kind in ("self", "instance"):
            return False
    return bool(classes)


def is_set(project: Project, owner: Value, owner_term: Term, name: str) -> bool:
    """Whether the backend, or vLLM from outside the class, gives the object this attribute."""
    cls, spelling = owner.symbol, owner_term.args[1] if owner_term.op == "attr" else None
    related = project.mro(cls) if project.kind(cls) == "class" else (cls,)
    telling = [base for base in related if base.name not in ("CustomOp", "PluggableLayer")]
    class_words = {word for base in telling for word in words(base.last_name)}

    def is_named_like(variable: str) -> bool:
        return bool(words(variable) - {"config"}) and words(variable) <= class_words

    for store in project.stores.get(name, ()):
        if store.is_update:
            continue
        target = project.value(store.owner)
        if target is None:
            is_alike = store.spelling == spelling or is_named_like(store.spelling)
            if is_alike or (owner.kind == "instance" and spelling is None):
                return True
        elif target.symbol in related or cls in project.classes_of(target):
            return True
    if owner.kind == "super" or not cls.name:
        return False
    if any(map(is_named_like, project.fact(STORES, name) or ())):
        return True
    return project.subclass_defines(cls, name) or (
        owner.kind == "instance" and _is_in_a_subclass(project, cls, name)
    )


def _is_in_a_subclass(project: Project, cls: Symbol, name: str) -> bool:
    keys = project.index.keys(cls.module) if is_vllm(cls.module) else ()
    siblings = (
        Symbol(cls.module, key.partition(".")[0]) for key in keys if key.endswith(f".{name}")
    )
    return any(
        project.about(each.child(name), "k") and cls in project.mro(each)[1:] for each in siblings
    )


def _of_container(project: Project, owner: Term, kind: str, name: str) -> Iterator[Problem]:
    def has_it() -> bool:
        other = project.value(owner)
        if other is None or other.kind != "builtin":
            return other is not None and not (other.kind == "foreign" and name in _LIST_METHODS)
        return hasattr(getattr(builtins, other.symbol.name, None), name)

    is_lacking = kind in (*CONTAINERS, "float", "int", "tensor or array") and not has_it()
    if is_lacking and project.where(has_it):
        source = origin(project, owner)
        message = f"{label(source) if source else 'This'} is a {kind}, which has no {name}."
        yield Problem("changed-shape", ERROR, name, message, source)


def origin(project: Project, value: Term) -> Symbol | None:
    """The vLLM variable or function that a value comes from."""
    while value.op in ("call", "index", "item"):
        value = value.args[0]
    if value.op == "global" and value.args[0] in project.modules:
        value = project.modules[value.args[0]].names.get(value.args[1], value)
    if value.op == "import":
        return project.find(value.args[0])
    owner = project.value(value.args[0]) if value.op == "attr" else None
    if owner is None:
        return None
    name = value.args[1]
    return (
        project.member_of(owner, name)
        if owner.symbol.name
        else project.find(owner.symbol.child(name))
    )
