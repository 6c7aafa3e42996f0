"""How one definition differs between two releases."""

from typing import NamedTuple

from ..model.signatures import parameter_name, without_annotation
from ..model.symbols import Symbol
from .api import Api
from .results import result_shape

KINDS = {"class": "class", "def": "function", "var": "variable", "module": "module"}


class Form(NamedTuple):
    """What callers depend on. Annotations are left out, since they are respelt all the time."""

    kind: str
    parameters: tuple[str, ...] | None = None
    fields: tuple[str, ...] | None = None
    result: str | None = None


def form_of(api: Api, symbol: Symbol) -> Form:
    kind, classes = api.facts.kind(symbol) or "var", api.classes
    if kind != "class":
        params = api.facts.params(symbol)
        result = result_shape(api, symbol) if kind == "def" else None
        return Form(KINDS[kind], params and tuple(map(without_annotation, params)), result=result)
    fields = None
    if classes.is_enum(symbol):
        fields = classes.enum_members(symbol)
    elif classes.record_kind(symbol) or "TypedDict" in classes.foreign_bases(symbol):
        fields = classes.fields(symbol)
    params = classes.constructor(symbol)
    return Form(KINDS[kind], params and tuple(map(without_annotation, params[1:])), fields)


def differences(old: Form, new: Form) -> list[str]:
    if old.kind != new.kind:
        return [f"was a {old.kind}, is a {new.kind}"]
    changes = []
    if old.parameters is not None and new.parameters is not None:
        changes = _list_differences(old.parameters, new.parameters)
    told = {change.split()[1].partition("=")[0] for change in changes}
    if old.fields is not None and new.fields is not None:
        changes += [f"loses {name}" for name in old.fields if name not in {*new.fields, *told}]
        changes += [f"gains {name}" for name in new.fields if name not in {*old.fields, *told}]
    if old.result and new.result and old.result != new.result:
        changes.append(f"returns {new.result} in place of {old.result}")
    return changes


def _list_differences(old: tuple[str, ...], new: tuple[str, ...]) -> list[str]:
    before, after = ({parameter_name(text): text for text in each} for each in (old, new))
    markers = {"*": "keyword-only marker", "/": "positional-only marker"}
    changes = [f"loses {markers.get(name, name)}" for name in before if name not in after]
    kept = [name for name in after if name in before]
    for place, (name, text) in enumerate(after.items()):
        if name not in before:
            following = list(after)[place + 1 :]
            is_positional = not any(each.startswith("*") for each in list(after)[: place + 1])
            shifted = next((each for each in following if each in before), "*")
            where = f" before {shifted}" if is_positional and shifted.isidentifier() else ""
            changes.append(f"gains {markers.get(name, text)}{where}")
        elif text != before[name]:
            changes.append(f"changes {before[name]} to {text}")
    if kept != [name for name in before if name in after]:
        changes.append("reorders its parameters")
    return changes
