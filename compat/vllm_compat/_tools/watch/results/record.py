"""What is kept of a run, and its JSON. It has only names from the source, and sizes.

Each fact comes with the occasions on which it was seen. In JSON those are a hexadecimal number,
with a bit for each of the record's `occasions`.
"""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...._core.errors import UsageError
from ..model.roots import Roots, root_of

FORMAT = 1
_UNFINISHED = "?"  # stands for the occasions that a stored record has no bit for
Occasions = set[str]
Sightings = dict[str, Occasions]
"""By what was seen."""


@dataclass
class FunctionRecord:
    has_served: bool = False
    is_compiled: bool = False
    called: Occasions = field(default_factory=set)
    """By vLLM."""
    within: set[str] = field(default_factory=set)
    """The nearest functions further up that vLLM also called. An empty key stands for none."""
    arguments: dict[str, Sightings] = field(default_factory=dict)


@dataclass
class GuardRecord:
    tried: Occasions = field(default_factory=set)
    fired: Sightings = field(default_factory=dict)


@dataclass
class Record:
    finished: Occasions = field(default_factory=set)
    """Those that ran to their end."""
    plugins: set[str] = field(default_factory=set)
    functions: dict[str, FunctionRecord] = field(default_factory=dict)
    guards: dict[str, GuardRecord] = field(default_factory=dict)
    settings: dict[str, Sightings] = field(default_factory=dict)

    def of(self, roots: Roots) -> "Record":
        """Without any other code."""
        names = {each.name for each in roots.places}
        return dataclasses.replace(
            self,
            functions={key: e for key, e in self.functions.items() if root_of(key) in names},
            guards={key: e for key, e in self.guards.items() if root_of(key) in names},
        )


def as_json(record: Record) -> dict[str, Any]:
    """Of an occasion that didn't finish, it keeps what was seen, but not the name."""
    names = sorted(record.finished)
    bits = {name: 1 << number for number, name in enumerate(names)}

    def mask(occasions: Occasions) -> str:
        return f"{sum(bits.get(each, 0) for each in occasions):x}"

    def masks(sightings: Sightings) -> dict[str, str]:
        return {seen: mask(sightings[seen]) for seen in sorted(sightings)}

    def function(each: FunctionRecord) -> dict[str, object]:
        parts = {
            "served": each.has_served,
            "compiled": each.is_compiled,
            "called": each.called and mask(each.called),
            "within": sorted(each.within) if any(each.within) else None,
            "arguments": {name: masks(each.arguments[name]) for name in sorted(each.arguments)},
        }
        return {name: part for name, part in parts.items() if part}

    return {
        "format": FORMAT,
        "occasions": names,
        "plugins": sorted(record.plugins),
        "functions": {key: function(record.functions[key]) for key in sorted(record.functions)},
        "imports": {
            key: {"tried": mask(each.tried), "fired": masks(each.fired)}
            for key, each in sorted(record.guards.items())
        },
        "settings": {name: masks(record.settings[name]) for name in sorted(record.settings)},
    }


def from_json(document: Any, source: str) -> Record:
    """`source` names it in an error."""
    try:
        if document["format"] > FORMAT:
            raise UsageError(f"{source} has format {document['format']}. Upgrade vllm-compat.")
        return _read(document)
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError(f"{source} is not a record of what vllm-compat watched.") from None


def _read(document: Mapping[str, Any]) -> Record:
    names = list(map(str, document["occasions"]))

    def occasions(mask: str) -> Occasions:
        bits = int(mask, 16)
        return {name for number, name in enumerate(names) if bits >> number & 1} or {_UNFINISHED}

    def sightings(masks: Mapping[str, str]) -> Sightings:
        return {seen: occasions(mask) for seen, mask in masks.items()}

    def function(each: Mapping[str, Any]) -> FunctionRecord:
        return FunctionRecord(
            has_served=each.get("served") is True,
            is_compiled=each.get("compiled") is True,
            called=occasions(each["called"]) if "called" in each else set(),
            within=set(map(str, each.get("within", [""] if "called" in each else []))),
            arguments={name: sightings(s) for name, s in each.get("arguments", {}).items()},
        )

    return Record(
        finished=set(names),
        plugins=set(map(str, document["plugins"])),
        functions={key: function(each) for key, each in document["functions"].items()},
        guards={
            key: GuardRecord(occasions(each["tried"]), sightings(each["fired"]))
            for key, each in document["imports"].items()
        },
        settings={name: sightings(each) for name, each in document["settings"].items()},
    )


def as_text(record: Record) -> str:
    """JSON with a line for each function, guard and setting, so that its diffs can be read."""
    parts = []
    for name, part in as_json(record).items():
        text = json.dumps(part)
        if isinstance(part, dict) and part:
            lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
            text = "{\n" + ",\n".join(lines) + "\n }"
        parts.append(f' "{name}": {text}')
    return "{\n" + ",\n".join(parts) + "\n}\n"
