"""What vLLM reads and calls on values whose class it declares, and on models."""

import ast
import math
from collections.abc import Iterator
from typing import NamedTuple

from ..model.entries import ClassEntry, Entries, FunctionEntry, VariableEntry
from ..model.facts import USES
from ..model.roles import ALIAS, ANY_MODEL, BUILDING, CALLING, ONLY_HOME
from .annotations import Declared, declared
from .areas import handles_models, is_a_model, is_core
from .expressions import annotation_text, dotted, last_name
from .functions import Function
from .notes import Details, Kind, Note, Row
from .origins import ModuleOrigins, Origin, Origins, annotation_of
from .sites import Sites, Way, is_caught
from .usage import call_shape

_MODEL_CLASSES = ("model_cls", "model_class")
_READ = ""
"""In place of a call's shape."""


class _Use(NamedTuple):
    receiver: ast.expr
    member: str
    """Empty where the receiver itself is called."""
    shape: str
    is_conditional: bool
    is_guarded: bool = False


def role_notes(module: str, entries: Entries, scopes: list[Sites]) -> Iterator[Note]:
    if not is_core(module) and not handles_models(module):
        return
    origins = ModuleOrigins(module, entries, scopes)
    surest: dict[Note, tuple[bool, str]] = {}
    for function in origins.functions:
        user = f"{module}:{function.scope.name}"
        for note, is_conditional in _function_notes(origins, function):
            surest[note] = min(surest.get(note, (True, user)), (is_conditional, user))
    for note, sureness in surest.items():
        yield (*note, *sureness)
        if note[0] == ANY_MODEL:
            yield note[3], Kind.HOOK.value
    if not is_a_model(module):
        yield from _declarations(origins)


def _function_notes(module: ModuleOrigins, function: Origins) -> Iterator[tuple[Note, bool]]:
    """Each without its last two details, and with the first of those."""
    keeps_types = not is_a_model(module.name)
    for use in _uses(function):
        if model := _as_a_model(use):
            yield _use_note(model, use.member, use.shape), use.is_conditional or use.is_guarded
        origin = function.of(use.receiver) if keeps_types and not use.is_guarded else None
        if origin and (note := _origin_note(origin, use.member, use.shape)):
            yield note, use.is_conditional
    for annotation, call, way in _constructions(function) if keeps_types else ():
        cls = declared(module.annotated(annotation_text(annotation)).annotation, "")
        if cls and not cls.is_class:
            yield _use_note(cls, BUILDING, call_shape(call)), bool(way)


def _as_a_model(use: _Use) -> Declared | None:
    name = last_name(use.receiver)
    if name in _MODEL_CLASSES:
        return Declared(ANY_MODEL, "", is_class=True)
    # In `load_model()` a function is called, and no model.
    is_model = name == "model" or (name.endswith("_model") and use.member)
    return Declared(ANY_MODEL, "", is_class=False) if is_model else None


def _origin_note(origin: Origin, member: str, shape: str) -> Note | None:
    if origin.annotation:
        cls = declared(origin.annotation, origin.steps)
        return cls and _use_note(cls, member, shape)
    return origin.name, Kind.VALUE_USE.value, origin.owner, origin.steps, member, shape


def _use_note(cls: Declared, member: str, shape: str, *, is_inferred: bool = False) -> Note:
    member = member or (BUILDING if cls.is_class else CALLING)
    return cls.name, Kind.TYPE_USE.value, cls.home, member, shape, is_inferred


def _uses(function: Origins) -> Iterator[_Use]:
    scope = function.scope
    exits = scope.outside_inner_functions(ast.Return, ast.Continue)
    first_exit = min((statement.end_lineno for statement, _ in exits), default=math.inf)
    probed: set[str] = set()
    narrowed = set()
    calls = {}
    for call, way in scope.calls:
        calls[call.func] = call
        match call:
            case ast.Call(ast.Name("getattr" | "hasattr"), [owner, ast.Constant(str(name)), *_]):
                if name.isidentifier():
                    probed.add(name)
                    yield _Use(owner, name, _READ, is_conditional=True, is_guarded=True)
            case ast.Call(ast.Name("isinstance" | "issubclass"), [value, _]):
                narrowed.add(dotted(value) or "")
            case _:
                yield _Use(call.func, "", call_shape(call), bool(way) or call.lineno > first_exit)
    for node, way in scope.attributes:
        if type(node.ctx) is not ast.Load or getattr(node.value, "id", "") == function.own:
            continue
        if node.attr.startswith("__"):
            continue
        is_guarded = (
            node.attr in probed
            or (bool(narrowed) and dotted(node.value) in narrowed)
            or is_caught("AttributeError", way)
        )
        shape = call_shape(calls[node]) if node in calls else _READ
        yield _Use(node.value, node.attr, shape, bool(way) or node.lineno > first_exit, is_guarded)


def _constructions(function: Origins) -> Iterator[tuple[ast.expr, ast.Call, Way]]:
    """Each call of a local variable whose result has an annotation, as a factory's has."""
    scope = function.scope
    assert isinstance(scope.node, Function)
    for statement, way in scope.outside_inner_functions(ast.Return, ast.AnnAssign):
        annotation = scope.node.returns if type(statement) is ast.Return else statement.annotation
        match statement.value:
            case ast.Call(func=ast.Name(id=name)) as call if annotation:
                if name != function.own and function.is_local(name):
                    yield annotation, call, way


def _declarations(module: ModuleOrigins) -> Iterator[Note]:
    for key, entry in module.entries.items():
        outer, _, name = key.rpartition(".")
        if isinstance(entry, ClassEntry):
            bases = {base.rpartition(".")[2] for base in entry.bases}
            if bases & {"ABC", "Protocol"} or entry.metaclass == "ABCMeta":
                yield name, Kind.INTERFACE.value
        elif isinstance(entry, FunctionEntry | VariableEntry):
            if annotation := annotation_of(entry):
                text, owner = module.annotated(annotation).annotation, outer.rpartition(".")[2]
                yield name, Kind.DECLARATION.value, owner, text, _is_abstract(entry)
            elif not outer and isinstance(entry, VariableEntry) and _is_alias(name, entry.value):
                yield name, Kind.ALIAS.value, entry.value


def _is_abstract(entry: FunctionEntry | VariableEntry) -> bool:
    if isinstance(entry, VariableEntry):
        return False
    return entry.is_stub or "abstractmethod" in entry.decorators


def _is_alias(name: str, value: str | None) -> bool:
    return all(
        each and each.isidentifier() and each[0].isupper() and not each.isupper()
        for each in (name, value)
    ) and value not in ("None", "Any")


def uses_through(details: Details) -> Iterator[Note]:
    """The uses of the value that a name gives, as notes about the class that is declared for it."""
    if not details[Kind.DECLARATION]:
        return
    classes: dict[tuple[str, str], tuple[Declared | None, bool]] = {}
    for owner, steps, member, shape, is_conditional, user in details[Kind.VALUE_USE]:
        if (owner, steps) not in classes:
            classes[owner, steps] = _class_given(details, owner, steps)
        cls, is_inferred = classes[owner, steps]
        if cls:
            yield (*_use_note(cls, member, shape, is_inferred=is_inferred), is_conditional, user)


def _class_given(details: Details, owner: str, steps: str) -> tuple[Declared | None, bool]:
    """With whether it is inferred. An override may narrow what an abstract method declares."""
    alike = [each for each in details[Kind.DECLARATION] if bool(each[0]) == bool(owner)]
    own = {text for each, text, _ in alike if each == owner}
    abstract = {text for _, text, is_abstract in alike if is_abstract}
    for texts in [own] if own else [{text for _, text, _ in alike}, abstract]:
        found = [declared(text, steps) for text in sorted(texts)]
        if len({each and (each.name, each.is_class) for each in found}) == 1:
            return found[0], not own
    return None, False


def role_rows(name: str, details: Details) -> Iterator[Row]:
    """Only for a class that others stand in for, so that the table stays small."""
    uses = details[Kind.TYPE_USE]
    is_role = details[Kind.HEIR] or details[Kind.INTERFACE] or details[Kind.ALIAS]
    if not uses or not (is_role or name == ANY_MODEL):
        return
    for (target,) in details[Kind.ALIAS]:
        yield Row(USES, f"{target} {ALIAS} {name}", 1)
    is_ambiguous = len(details[Kind.HOME]) > 1
    surest: dict[str, tuple[bool, bool, str]] = {}
    for home, member, shape, is_inferred, is_conditional, user in uses:
        if home or not is_ambiguous:
            key = f"{name} {home if is_ambiguous else ONLY_HOME} {member} {shape}".rstrip()
            sureness = (is_conditional, is_inferred, user)
            surest[key] = min(surest.get(key, sureness), sureness)
    for key, (is_conditional, is_inferred, user) in surest.items():
        yield Row(USES, key, [int(is_conditional), int(is_inferred), user])
