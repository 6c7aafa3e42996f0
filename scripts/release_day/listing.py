"""The part of the list that comes from comparing two releases."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bridges import hearing
from unlisted import unlisted_in
from vllm_compat._bridges.addresses import moved_names
from vllm_compat._shims.common.declaration import Shim
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.check.model.knowledge.meanings import MEANINGS

from . import imitations, interfaces, tables
from .items import Item, Sections, merged
from .step import Step
from .usage import usage_in

_LIBRARY = "compat/vllm_compat"


def unlisted(step: Step, shims: Sequence[Shim]) -> Iterator[Item]:
    found = unlisted_in(step.lineages, shims, step.new, step.source_of(step.new))
    for symbol, users in sorted(found.items()):
        yield Item(f"{symbol.name} is in no list of {', '.join(users)}", step.shows(symbol))


def sections(step: Step, root: Path) -> Sections:
    shims = list(SHIMS.values())
    folders = {"_shims": f"{_LIBRARY}/_shims", "verify": f"{_LIBRARY}/_tools/verify"}
    folders |= {"examples": "examples", "tests/vllm": "tests/vllm"}
    usages = {name: usage_in(root / folder) for name, folder in folders.items()}
    heard = hearing.load(hearing.FILE.read_text(encoding="utf-8")).get(step.release, {})
    found = {
        "New fields and switches. Put each into a list:": [*unlisted(step, shims)],
        "Changes to what the shims bridge or read. Add a shape for each new drift:": [
            *interfaces.bridged(step, shims),
            *interfaces.fields(step, shims, usages["_shims"]),
            *interfaces.hooks(step, shims),
        ],
        "Changes to the code that the shims imitate. Follow each that changes a result:": [
            *imitations.imitated(step, shims)
        ],
        "Names whose use may now fail:": [*interfaces.broken_uses(step, usages)],
        "Changes where a meaning has changed before. See that its row still holds:": [
            *tables.anchors(step, MEANINGS)
        ],
        "Renames and moves. Add a lead to derive/leads.py for each that was missed:": [
            *tables.renames(step, heard),
            *tables.lost_places(step, moved_names()),
        ],
    }
    return merged(found)
