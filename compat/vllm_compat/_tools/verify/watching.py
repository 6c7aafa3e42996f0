"""Whose code ran in a run of `verify`, and what vLLM did otherwise with it than in a record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..installed.plugins import Plugin, installed_plugins
from ..project.settings import read_settings
from ..watch.declared import declared_plugins
from ..watch.model.board import Board
from ..watch.model.roots import Roots
from ..watch.results.comparing import Difference, differences
from ..watch.results.gathering import gathered
from ..watch.results.record import Record
from ..watch.results.verdicts import Verdict, loaded_plugins, served_classes, verdict
from .settings import VerifySettings

_LIBRARY = Path(__file__).parents[2]


@dataclass(frozen=True, kw_only=True)
class Watched:
    loaded: Sequence[Plugin] = ()
    served: dict[str, list[str]] = field(default_factory=dict)
    required: Sequence[Verdict] = ()
    record: Record = field(default_factory=Record)
    differences: Sequence[Difference] = ()

    def as_json(self) -> dict[str, object]:
        """The report's keys."""
        return {
            "plugins": list(map(vars, self.loaded)),
            "served": self.served,
            "required": [
                {
                    "name": each.name,
                    "passed": each.is_passed,
                    "message": each.message,
                    "place": {"path": each.path, "line": each.line} if each.path else None,
                }
                for each in self.required
            ],
            "differences": list(map(vars, self.differences)),
        }


def required_plugins(settings: VerifySettings) -> list[str]:
    names = settings.plugins
    if names is None:
        names = [each.name for each in declared_plugins(read_settings(Path()).root)]
    return list(dict.fromkeys(names))


def watched_so_far(board: Board, required: Sequence[str], then: Record | None) -> Watched:
    seen, installed = gathered([board]), installed_plugins()
    subject = _subject(board.roots, installed, required)
    return Watched(
        loaded=loaded_plugins(installed, seen),
        served=served_classes(seen),
        required=[verdict(name, installed, seen) for name in required],
        record=seen.record.of(subject),
        differences=differences(then, seen.record, subject) if then else (),
    )


def _subject(roots: Roots, installed: Sequence[Plugin], required: Sequence[str]) -> Roots:
    """Without the host, nor the plugins that are only installed beside those that are required."""
    wanted = {each.location() for each in installed if each.name in required}
    others = {each.location() for each in installed} - wanted if required else set()
    return Roots(e for e in roots.places if e not in others and not e.is_relative_to(_LIBRARY))
