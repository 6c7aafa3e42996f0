"""The file that `verify --record` writes, and `verify --against` reads."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...._core.errors import UsageError
from ...base.writing import write_atomically
from ...watch.results import record as watch
from ..checkpoint.manifest import Manifest
from .identity import Identity, digest_of
from .scores import Scores

FORMAT = 1
_KIND = "vllm-compat verify record"
_LARGEST_BYTES = 16 << 20


@dataclass(frozen=True)
class Checkpoint:
    """All that is needed to write the same tiny checkpoint again."""

    config: dict[str, Any]
    manifest: Manifest


@dataclass(frozen=True, kw_only=True)
class Record:
    release: str
    identity: Identity
    checkpoint: Checkpoint | None
    scores: Mapping[str, Sequence[Scores]]
    """By model. The one that the user chose has the key `OWN_MODEL`."""
    statuses: Mapping[str, str]
    kept: Mapping[str, object]
    """By scenario, what it asked to keep."""
    watched: watch.Record = field(default_factory=watch.Record)


OWN_MODEL = "model"


def check_destination(path: Path) -> None:
    """Before the run, which takes minutes."""
    if path.exists() and not (path.is_file() and _may_be_replaced(path)):
        raise UsageError(f"{path} is there already, and is no record. Name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _may_be_replaced(path: Path) -> bool:
    """Also a record that is damaged, as by a merge's conflict."""
    with path.open("rb") as file:
        content = file.read(_LARGEST_BYTES)
    text = content.decode(json.detect_encoding(content), errors="replace").strip()
    return not text or (text.startswith("{") and bool(re.search(rf'"kind":\s*"{_KIND}"', text)))


def write_record(record: Record, path: Path) -> None:
    checkpoint = record.checkpoint
    parts = {
        "kind": _KIND,
        "format": FORMAT,
        "vllm": record.release,
        "model": record.identity.model,
        "settings": record.identity.settings,
        "statuses": record.statuses,
        "kept": record.kept,
        "config": checkpoint and checkpoint.config,
        "manifest": checkpoint and checkpoint.manifest.as_json(),
        "scores": {name: list(map(vars, each)) for name, each in record.scores.items()},
        "watched": watch.as_json(record.watched),
    }
    parts["checksum"] = _checksum(parts)
    write_atomically(path.resolve(), f"{_laid_out(parts, depth=3)}\n".encode())


def _checksum(parts: Mapping[str, object]) -> str:
    """Of the values, which a formatter may order and spell otherwise."""
    others = {name: part for name, part in parts.items() if name != "checksum"}
    return digest_of(json.loads(json.dumps(others), parse_int=float))


def _laid_out(value: object, depth: int, indent: str = "") -> str:
    """One line for each entry of the outer tables: short to commit, and a diff still says where."""
    if not depth or not isinstance(value, dict) or not value:
        return json.dumps(value, separators=(",", ":"))
    inner = f"{indent}  "
    lines = [f"{inner}{json.dumps(k)}: {_laid_out(v, depth - 1, inner)}" for k, v in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def read_record(path: Path) -> Record:
    if not path.is_file():
        raise UsageError(f"There is no record {path}. `vllm-compat verify --record` makes one.")
    if path.stat().st_size > _LARGEST_BYTES:
        raise UsageError(f"{path} is no record: it has more than {_LARGEST_BYTES >> 20} MB.")
    try:
        parts = json.loads(path.read_bytes())
        if parts["kind"] != _KIND:
            raise ValueError
        if parts["format"] > FORMAT:
            raise UsageError(f"{path} has format {parts['format']}. Upgrade vllm-compat.")
        if parts["checksum"] != _checksum(parts):  # a part that is lost would go unchecked
            raise UsageError(f"{path} was edited or damaged. Restore it, or record again.")
        return _record(parts, path)
    except UsageError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UsageError(f"{path} is no record of `vllm-compat verify`, or is damaged.") from None


def _record(parts: dict[str, Any], path: Path) -> Record:
    checkpoint = None
    if parts["config"] is not None:
        checkpoint = Checkpoint(dict(parts["config"]), Manifest.from_json(parts["manifest"]))
    return Record(
        release=str(parts["vllm"]),
        identity=Identity(str(parts["model"]), dict(parts["settings"])),
        checkpoint=checkpoint,
        scores={name: list(map(_scores, each)) for name, each in parts["scores"].items()},
        statuses=dict(parts["statuses"]),
        kept=dict(parts["kept"]),
        watched=watch.from_json(parts["watched"], str(path)),
    )


def _scores(parts: dict[str, Any]) -> Scores:
    rows = [{int(token): float(logit) for token, logit in row.items()} for row in parts["rows"]]
    return Scores(int(parts["length"]), rows)
