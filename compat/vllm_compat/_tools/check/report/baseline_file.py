"""What a baseline's file holds: how often each cause was found in each file, on each release."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...._core.errors import UsageError
from ...base.writing import write_atomically
from ...project.keys import STRING, STRINGS, Kind

FORMAT = 2
_COUNT = Kind("a whole number", lambda value: type(value) is int and value >= 0)
_SUBJECT = Kind("a string or null", lambda value: value is None or isinstance(value, str))


class Entry(NamedTuple):
    path: str
    """From the baseline's folder."""
    code: str
    severity: str
    name: str
    subject: str | None
    """The address of what has changed. None if it is from format 1, and so stands for any."""


Accepted = Counter[tuple[Entry, str]]
"""By entry and release."""


def read(path: Path, known: Sequence[str]) -> Accepted:
    """Format 1 names no releases, so its entries get all the known ones."""
    accepted = Accepted()
    try:
        document = json.loads(path.read_bytes())
        version = _field(document, "format", _COUNT)
        if version not in (1, FORMAT):
            raise UsageError(f"{path} has format {version}. Upgrade vllm-compat.")
        for row in _field(document, "findings", Kind("a list", lambda v: isinstance(v, list))):
            entry = Entry(
                path=_field(row, "path", STRING),
                code=_field(row, "code", STRING),
                severity=_field(row, "severity", STRING),
                name=_field(row, "name", STRING),
                subject=None if version == 1 else _field(row, "subject", _SUBJECT),
            )
            count = _field(row, "count", _COUNT)
            for release in known if version == 1 else _field(row, "releases", STRINGS):
                accepted[entry, release] += count
    except OSError as error:
        raise UsageError(f"Can't read the baseline {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a baseline: {error}.") from None
    return accepted


def _field(row: object, key: str, kind: Kind) -> Any:
    if not isinstance(row, dict) or key not in row:
        raise ValueError(f"it lacks the key {key!r}")
    if not kind.accepts(row[key]):
        raise ValueError(f"{key} must be {kind.in_words}, and is {json.dumps(row[key])[:60]}")
    return row[key]


def write(path: Path, accepted: Accepted, releases: Sequence[str]) -> None:
    """A row to a line, in a fixed order, so that it merges well. `releases` are in order of age."""
    ages = {release: age for age, release in enumerate(releases)}
    grouped: dict[tuple[Entry, int], list[str]] = defaultdict(list)
    for entry, release in sorted(+accepted, key=lambda key: (ages.get(key[1], len(ages)), key[1])):
        grouped[entry, accepted[entry, release]].append(release)
    rows = sorted(
        json.dumps({**entry._asdict(), "count": count, "releases": names})
        for (entry, count), names in grouped.items()
    )
    text = f'{{"format": {FORMAT}, "findings": [\n' + ",\n".join(rows) + "\n]}\n"
    try:
        write_atomically(Path(os.path.realpath(path)), text.encode())
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}.") from None
