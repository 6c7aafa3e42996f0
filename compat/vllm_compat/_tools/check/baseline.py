"""A file of the findings that a project has accepted for now.

An entry has no line and no release, so it outlives edits elsewhere in its file, and new releases.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..._core.errors import UsageError
from .findings import Finding

FORMAT = 1


class Entry(NamedTuple):
    path: str
    """From the baseline's folder."""
    code: str
    severity: str
    name: str


class Baseline:
    def __init__(self, path: Path, *, may_be_absent: bool = False) -> None:
        self._path = path
        self._counts = Counter[Entry]() if may_be_absent and not path.exists() else _read(path)

    def new_among(self, findings: Sequence[Finding]) -> list[Finding]:
        """Where a file has more of one cause than before, there is no telling which is new."""
        grown = self._count(findings) - self._counts
        return [each for each in findings if any(e in grown for e in self._entries(each))]

    def write(self, findings: Sequence[Finding], checked: Iterable[Path]) -> None:
        """What it holds about other files stays."""
        replaced, counts = set(map(self._relative, checked)), self._count(findings)
        for entry, count in self._counts.items():
            if entry.path not in replaced and (self._path.parent / entry.path).exists():
                counts[entry] = count
        rows = [json.dumps({**each._asdict(), "count": counts[each]}) for each in sorted(counts)]
        text = f'{{"format": {FORMAT}, "findings": [\n' + ",\n".join(rows) + "\n]}\n"
        real = Path(os.path.realpath(self._path))
        partial = real.with_name(f".{real.name}.{os.getpid()}.part")
        try:
            partial.write_text(text, encoding="utf-8")
            partial.replace(real)
        except OSError as error:
            raise UsageError(f"Can't write {self._path}: {error.strerror}.") from None
        finally:
            partial.unlink(missing_ok=True)
        self._counts = counts

    def _count(self, findings: Iterable[Finding]) -> Counter[Entry]:
        return Counter(entry for each in findings for entry in self._entries(each))

    def _entries(self, finding: Finding) -> list[Entry]:
        path, problem = self._relative(Path(finding.path)), finding.problem
        names = (problem.name, *problem.more_names)
        return [Entry(path, problem.code.name, problem.severity, name) for name in names]

    def _relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._path.parent)).as_posix()


def _read(path: Path) -> Counter[Entry]:
    counts = Counter[Entry]()
    try:
        document = json.loads(path.read_bytes())
        if document["format"] != FORMAT:
            raise UsageError(f"{path} has format {document['format']}. Upgrade vllm-compat.")
        for row in document["findings"]:
            counts[Entry(*(str(row[key]) for key in Entry._fields))] += int(row["count"])
    except OSError as error:
        raise UsageError(f"Can't read the baseline {path}: {error.strerror}.") from None
    except KeyError as error:
        raise UsageError(f"{path} is not a baseline: it lacks the key {error}.") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"{path} is not a baseline: {error}.") from None
    return counts
