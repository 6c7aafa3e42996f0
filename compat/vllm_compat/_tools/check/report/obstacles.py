"""What keeps a use of vLLM from being followed, on the release being asked about.

Each function gives None only where the index bears the use out, or where the use isn't vLLM's.
So whatever a rule leaves unjudged has an obstacle here, without that rule's help.
"""

import sys

from ...index.model.symbols import UNKNOWN, Symbol, is_vllm
from ..ask.overrides import Override, overridden, override_fit
from ..ask.patches import Replacement
from ..ask.project import Project
from ..calls.callees import Callee
from ..model.knowledge.python import FOREIGN_MEMBERS
from ..model.terms import Term, variable_of
from ..model.uses import CallUse, ClassDefinition, Store
from ..rules.call_mismatches import completed
from ..types.values import Method, Owner, Ref, Value, label
from .trails import may_have_vllms_members, source_of


def to_an_import(project: Project, address: Symbol) -> str | None:
    names = project.api.names
    if address.name and names.module(address.module) is None:
        return None  # the import of its module tells of that
    found = names.find(address)
    if found is None:
        return f"vLLM lacks {label(address)}, but the backend may supply it."
    if found == UNKNOWN and not project.api.facts.has(address):
        return f"{address.module} makes names as it runs, so {address.name} isn't checked."
    return None


def to_an_attribute(project: Project, owner_term: Term, name: str) -> str | None:
    options = project.types.options(owner_term)
    if not options:
        source = source_of(project, owner_term) or ""
        if source[:1].isupper() and source.isidentifier():
            return (
                f"The object isn't sure to be of the class {source}, so its {name} isn't checked."
            )
        return f"The type of {source} isn't known, so its {name} isn't checked."
    return next(filter(None, (_to_a_member(project, each, name) for each in options)), None)


def _to_a_member(project: Project, owner: Value, name: str) -> str | None:
    if not may_have_vllms_members(project, owner) or name.startswith("__"):
        return None
    symbol = owner.symbol
    if not symbol.name:
        return to_an_import(project, symbol.child(name))
    found = project.types.member_of(owner, name)
    if (found and project.api.classes.is_member(found)) or _is_not_vllms(project, owner, name):
        return None
    if _has_an_unknown_base(project, symbol):
        return f"A base of {label(symbol)} is unknown, so its {name} isn't checked."
    return f"{label(symbol)} declares no {name}, but a subclass or other code may supply it."


def to_a_probe(project: Project, owner_term: Term, name: str) -> str | None:
    """`hasattr`, or `getattr` with a default. That the name is missing is an answer too."""
    owner = project.types.value(owner_term)
    if isinstance(owner, Owner):
        is_in_a_module = not owner.symbol.name
        if is_in_a_module and project.api.names.find(owner.symbol.child(name)) is None:
            return None
        if not is_in_a_module and project.members.lacks(owner, name):
            return None
    return to_an_attribute(project, owner_term, name)


def to_a_store(project: Project, owner_term: Term, name: str) -> str | None:
    """A name that no release has is the backend's own addition."""
    owner = project.types.value(owner_term)
    if owner is None or not may_have_vllms_members(project, owner):
        return to_an_attribute(project, owner_term, name)
    symbol, facts = owner.symbol, project.api.facts
    if symbol.name:
        bases = project.hierarchy.vllm_bases(symbol) if facts.kind(symbol) == "class" else ()
        is_there = any(facts.has(base.child(name)) for base in bases)
        is_vllms = name in project.hierarchy.inheritable(symbol)
    else:
        is_there = to_an_import(project, symbol.child(name)) is None
        is_vllms = bool(project.history.releases_with(symbol.child(name)))
    if is_vllms and not is_there:
        return f"{label(symbol)} isn't seen to have {name}, so setting it may have no effect."
    return None


def to_a_call(project: Project, call: CallUse) -> str | None:
    one = project.callees.of(call.function)
    if callees := [one] if one else project.callees.of_several(call.function):
        whole = completed(project, call)
        return next(filter(None, (_to_binding(each, whole) for each in callees)), None)
    function = project.types.value(call.function)
    if function is None:
        name = variable_of(call.function) or source_of(project, call.function)
        return f"The type of {name} isn't known, so its call isn't checked."
    if _may_run_vllms_code(project, function):
        return f"The parameters of {label(function.symbol)}() aren't known."
    return None


def to_a_class(project: Project, definition: ClassDefinition) -> str | None:
    if _has_an_unknown_base(project, definition.symbol):
        name = label(definition.symbol)
        return f"A base of {name} is unknown, so what it inherits isn't checked."
    return None


def to_an_override(project: Project, override: Override) -> str | None:
    if override_fit(project, override):
        return None
    cls, name = override.cls, label(override.method)
    if overridden(project, cls, override.method.last_name):
        return f"{name}() can't be held against the parameters of vLLM's method."
    if _has_an_unknown_base(project, cls):
        return f"A base of {label(cls)} is unknown, so {name}() isn't checked."
    return f"{name}() overrides nothing of vLLM's on some release, but other code may call it."


def to_a_replacement(project: Project, replacement: Replacement) -> str | None:
    target, fit = replacement.target(), replacement.fit()
    is_compared = fit is not None and project.api.facts.covers(fit.own.module)
    return None if target is None or is_compared else _to_replacing(project, target)


def to_an_unknown_replacement(project: Project, store: Store) -> str | None:
    owner = project.types.value(store.owner)
    if not isinstance(owner, Ref) or project.types.value(store.value):
        return None
    return _to_replacing(project, owner.symbol.child(store.name))


def _to_replacing(project: Project, target: Symbol) -> str | None:
    original = project.api.names.find(target)
    if not original or not is_vllm(original.module) or project.api.facts.kind(original) != "def":
        return None
    return f"What replaces {label(original)}() can't be held against its parameters."


def _to_binding(callee: Callee, call: CallUse) -> str | None:
    name, taken = label(callee.symbol), callee.signature
    if call.is_partial:
        return f"The arguments that are unpacked into {name}() aren't known."
    if callee.misfits(call):
        return f"The call doesn't fit {name}(), but other code may run in its place."
    unnamed = [each for each in call.keywords if each not in taken.keywords]
    if taken.takes_kwargs and unnamed:
        return f"{name}() takes any keyword, so {', '.join(unnamed)} may go unchecked."
    if taken.takes_args and len(call.positional) > len(taken.positional):
        return f"{name}() takes any number of arguments, so these aren't checked."
    return None


def _may_run_vllms_code(project: Project, function: Value) -> bool:
    symbol = function.symbol
    if is_vllm(symbol.module):
        return True
    if isinstance(function, Method) or not may_have_vllms_members(project, function):
        return False
    own = project.types.member_of(function, "__init__" if isinstance(function, Ref) else "forward")
    return own is None or is_vllm(own.module)


def _is_not_vllms(project: Project, owner: Value, name: str) -> bool:
    """Whether the attribute is the backend's own, or that of a base such as `nn.Module`."""
    if name in project.hierarchy.inheritable(owner.symbol):
        return False
    if name in project.backend.stored_names or project.hierarchy.subclass_defines(
        owner.symbol, name
    ):
        return True
    return any(_may_have(base, name) for base in project.types.classes_of(owner))


def _may_have(base: Symbol, name: str) -> bool:
    if base.last_name in FOREIGN_MEMBERS:
        return name in FOREIGN_MEMBERS[base.last_name]
    return base.module.partition(".")[0] in sys.stdlib_module_names


def _has_an_unknown_base(project: Project, cls: Symbol) -> bool:
    names = project.api.names
    bases = names.mro(cls) if project.api.facts.kind(cls) == "class" else ()
    return any(base == UNKNOWN or names.may_override(base) for base in bases)
