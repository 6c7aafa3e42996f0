"""The architectures of vLLM's registry, and the names by which a model tells vLLM about itself."""

import ast
from collections.abc import Iterator

from ..model.entries import Entries, VariableEntry
from ..model.facts import HOOKS
from .areas import MODELS, is_a_model, is_vendored
from .blocks import assignments
from .notes import Details, Kind, Note, Row
from .usage import Usage

_REGISTRY = f"{MODELS}registry"


def architectures_in(module: str, tree: ast.Module) -> dict[str, str]:
    """The address of each one's class. As in vLLM, a later table overrides an earlier."""
    found = {}
    for statement in tree.body if module == _REGISTRY else ():
        for _, _, table in assignments(statement):
            rows = zip(table.keys, table.values, strict=True) if type(table) is ast.Dict else ()
            for row in rows:
                match row:
                    case ast.Constant(str(name)), ast.Tuple(
                        [ast.Constant(str(home)), ast.Constant(str(cls))]
                    ):
                        found[name] = f"{'' if home.startswith('vllm.') else MODELS}{home}:{cls}"
    return found


def hook_notes(module: str, entries: Entries, usage: Usage) -> Iterator[Note]:
    if is_vendored(module):
        return
    for name in usage.named:
        yield name, Kind.HOOK.value
    for key, entry in entries.items() if is_a_model(module) else ():
        if "." in key and isinstance(entry, VariableEntry) and entry.default is not None:
            yield key.rpartition(".")[2], Kind.HOOK.value


def hook_rows(name: str, details: Details) -> Iterator[Row]:
    if details[Kind.HOOK] and not all(is_foreign for (is_foreign,) in details[Kind.READ]):
        yield Row(HOOKS, name, 1)
