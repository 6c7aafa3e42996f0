"""Whose code ran in a run of `verify`, and what vLLM did otherwise with it than in a record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..installed.plugins import Plugin, installed_plugins
from ..project.settings import read_settings
from ..watch.declared import declared_plugins
from ..watch.model.board import Board
from ..watch.model.packages import packages_of, places_of
from ..watch.model.roots import Roots
from ..watch.results.comparing import Difference, differences
from ..watch.results.gathering import gathered
from ..watch.results.record import Record
from ..watch.results.verdicts import Verdict, loaded_plugins, served_classes, verdict
from .host import HOST_PLUGIN
from .settings import VerifySettings

_ARGUMENTS_THAT_NAME_CODE = (
    "worker_cls",
    "worker_extension_cls",
    "scheduler_cls",
    "logits_processors",
    "kv_connector_module_path",
)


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


def users_code(
    settings: VerifySettings, plugins: Sequence[Plugin], required: Sequence[str]
) -> list[Path]:
    """The plugins' packages, those that come with a required one, and what the settings name."""
    packages = {each.package for each in plugins} - {"vllm"}
    packages |= packages_of([*_named(settings), *(e for e in plugins if e.name in required)])
    places = [place for package in sorted(packages) for place in places_of(package)]
    return [*places, *(settings.parsers.plugin_files if settings.parsers else ())]


def _named(settings: VerifySettings) -> list[Plugin]:
    """Code that an engine argument names needs no entry point."""
    arguments = dict(settings.engine_args)
    if isinstance(transfer := arguments.get("kv_transfer_config"), dict):
        arguments.update(transfer)
    values = [arguments.get(each) for each in _ARGUMENTS_THAT_NAME_CODE]
    names = [name for each in values for name in (each if isinstance(each, list) else [each])]
    return [Plugin("", "", each) for each in names if isinstance(each, str)]


def watched_so_far(
    board: Board, required: Sequence[str], then: Record | None, *, is_hosted: bool
) -> Watched:
    seen, installed = gathered([board]), installed_plugins()
    # The host is no subject, nor is a plugin that is only installed beside the required ones.
    others = {each.package for each in installed} if required else set()
    others |= {HOST_PLUGIN} if is_hosted else set()
    others -= {each.package for each in installed if each.name in required}
    subject = Roots(each for each in board.roots.places if each.stem not in others)
    return Watched(
        loaded=loaded_plugins(seen),
        served=served_classes(seen),
        required=[verdict(name, installed, seen) for name in required],
        record=seen.record.of(subject),
        differences=differences(then, seen.record, subject) if then else (),
    )
