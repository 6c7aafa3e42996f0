"""Changes to the signatures, fields and hooks that the shims, the examples and the tests meet."""

import ast
import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from vllm_compat._shims.common.declaration import Shim
from vllm_compat._shims.common.switch_reads import code_at
from vllm_compat._tools.index.derive.successors import successor_of
from vllm_compat._tools.index.model.symbols import Symbol
from vllm_compat._tools.index.query.changes import differences, form_of

from .items import Item
from .step import Step
from .usage import Usage

_LONGEST_QUOTE = 120
_NEW = "is new"
# What `differences` says of a change after which every call still binds.
_HARMLESS_TO_CALLERS = re.compile(r"gains (\w+=|\*)|changes .* to \w+=")


def changes_of(step: Step, address: Symbol) -> list[str]:
    """All that happened to a definition, apart from its body and a proven move."""
    old, new = step.places(address)
    if old is None:
        return [_NEW] if new else []
    if new is None:
        return [_absence(step, old)]
    form = functools.partial(form_of, step.api)
    changes = differences(step.before(form, old), step.after(form, new))
    before, after = _declared(step, old, step.old), _declared(step, new, step.new)
    for label in sorted(before.keys() & after.keys()):
        if before[label] != after[label]:
            quoted = f"has the {label} `{after[label]}` in place of `{before[label]}`"
            changes.append(quoted if len(quoted) <= _LONGEST_QUOTE else f"has another {label}")
    return changes


def _declared(step: Step, symbol: Symbol, position: int) -> dict[str, str | None]:
    facts = step.api.facts
    aspects = {"type": facts.annotation, "default": facts.default, "result": facts.returns}
    found = {
        label: step.api.reader.at(position, functools.partial(ask, symbol))
        for label, ask in aspects.items()
    }
    if found["default"] == "...":  # the index keeps only the simple ones
        found["default"] = _written_default(step, symbol, position)
    return found


def _written_default(step: Step, variable: Symbol, position: int) -> str:
    owner = Symbol(variable.module, variable.name.rpartition(".")[0])
    for statement in getattr(code_at(str(owner), step.source_of(position)), "body", ()):
        match statement:
            case ast.AnnAssign(ast.Name(name), value=value) | ast.Assign([ast.Name(name)], value):
                if value and name == variable.last_name:
                    return ast.unparse(value)
    return "..."


def _absence(step: Step, symbol: Symbol) -> str:
    successor = successor_of(step.lineages, symbol, step.new)
    return f"has no proven place, and {successor}" if successor else "has no proven place"


def _item(step: Step, address: Symbol, changes: Iterable[str], users: Iterable[str]) -> Item:
    old, new = step.places(address)
    place = new or old or address
    text = f"{place.name or place.module} {', '.join(changes)}"
    return Item(text, step.shows(address), tuple(users))


def bridged(step: Step, shims: Sequence[Shim]) -> Iterator[Item]:
    """Any change to what a spec names as its upstream, or builds."""
    users = defaultdict(list)
    for shim in shims:
        for address in map(Symbol.parse, (*shim.upstream, *shim.builds.values())):
            users[address].append(shim.name)
    for address, names in users.items():
        if changes := changes_of(step, address):
            yield _item(step, address, changes, names)


def hooks(step: Step, shims: Sequence[Shim]) -> Iterator[Item]:
    """The public members of each class that a shim's base class stands for."""
    users = {Symbol.parse(base.upstream): shim.name for shim in shims for base in shim.bases}
    for cls, user in users.items():
        names = {name for home in step.places(cls) if home for name in step.index.members(home)}
        members = defaultdict(list)
        for name in sorted(names):
            if not name.startswith("_") and (found := changes_of(step, cls.child(name))):
                members[", ".join(found)].append(name)
        changes = [f"gains {', '.join(members.pop(_NEW))}"] if _NEW in members else []
        changes += [f"its {' and '.join(each)} {change}" for change, each in members.items()]
        if changes:
            yield _item(step, cls, changes, [user])


def fields(step: Step, shims: Sequence[Shim], usage: Usage) -> Iterator[Item]:
    """Those that a shim lists as read, and those of vLLM's configs that its code names."""
    read: dict[Symbol, list[str]] = defaultdict(list)
    for shim in shims:
        for record in shim.records:
            for name in record.read:
                read[Symbol.parse(record.address).child(name)].append(shim.name)
    for setting in _settings(step):
        if setting.last_name in usage.attributes:
            read[setting] += usage.attributes[setting.last_name]
    for address, users in read.items():
        if step.places(address).old and (changes := changes_of(step, address)):
            yield _item(step, address, changes, users)


def _settings(step: Step) -> Iterator[Symbol]:
    for module in step.index.modules():
        if module.split(".")[:2] == ["vllm", "config"]:
            names = step.index.entries(step.old, module)
            yield from (Symbol(module, name) for name in names if name.count(".") == 1)


def broken_uses(step: Step, usages: Mapping[str, Usage]) -> Iterator[Item]:
    """Names that are gone, imports that now fail, and calls that may. The keys name the users."""
    for part, usage in usages.items():
        for address, files in [*usage.addresses.items(), *usage.imports.items()]:
            if step.places(address).old is None:
                continue
            changes = changes_of(step, address)
            changes = [each for each in changes if not _HARMLESS_TO_CALLERS.match(each)]
            if address in usage.imports and _has_left(step, address):
                changes.append(f"can't be imported from {address.module}")
            if changes:
                yield _item(step, address, changes, (f"{part}/{name}" for name in files))


def _has_left(step: Step, address: Symbol) -> bool:
    find = step.api.names.find
    return step.before(find, address) is not None and step.after(find, address) is None
