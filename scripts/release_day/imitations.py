"""Changes to the bodies of the functions that a shim imitates or bridges."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from vllm_compat._shims.common.declaration import Shim
from vllm_compat._tools.index.model.facts import bodies_table
from vllm_compat._tools.index.model.symbols import Symbol

from .items import Item, some
from .step import Places, Step

_MOST_FUNCTIONS = 12


def imitated(step: Step, shims: Sequence[Shim]) -> Iterator[Item]:
    # The shims inherit these classes' code, so only their members concern them.
    bases = {step.places(Symbol.parse(base.upstream)) for shim in shims for base in shim.bases}
    users: dict[Places, list[str]] = defaultdict(list)
    for shim in shims:
        bridged = (step.places(Symbol.parse(each)) for each in shim.upstream)
        copied = (step.places(Symbol.parse(each)) for each in shim.switches.stands_in_for)
        for places in (*copied, *(each for each in bridged if each not in bases)):
            users[places].append(shim.name)
    for (old, new), names in users.items():
        if not old or not new or any(_is_inside(new, other.new) for other in users):
            continue
        if change := body_changes(step, old, new):
            names += [name for each in users if _is_inside(each.new, new) for name in users[each]]
            yield Item(f"{new.name or new.module} {change}", step.shows(new), tuple(names))


def _is_inside(part: Symbol | None, whole: Symbol | None) -> bool:
    if not part or not whole or part == whole or part.module != whole.module:
        return False
    return not whole.name or part.name.startswith(f"{whole.name}.")


def body_changes(step: Step, old: Symbol, new: Symbol) -> str:
    """For a function, a class or a module. It is empty if no function in there changed."""
    before, after = _hashes(step, old, step.old), _hashes(step, new, step.new)
    if before == after:
        return ""
    if "" in after:
        return "has another body"
    groups = {
        "gains": [name for name in after if name not in before],
        "loses": [name for name in before if name not in after],
        "changes": [name for name in after if before.get(name, after[name]) != after[name]],
    }
    parts = (f"{verb} {some(names, _MOST_FUNCTIONS)}" for verb, names in groups.items() if names)
    return "; ".join(parts)


def _hashes(step: Step, owner: Symbol, position: int) -> dict[str, str]:
    """By the name within the owner, which is empty for the owner itself."""
    table = step.index.table(position, bodies_table(owner.module))
    if not owner.name:
        return dict(table)
    inside = (name for name in table if f"{name}.".startswith(f"{owner.name}."))
    return {name[len(owner.name) + 1 :]: table[name] for name in inside}
