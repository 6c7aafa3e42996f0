"""From the options of `verify` to a run of its scenarios."""

import dataclasses
import gc
import importlib.util
import json
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._core.detection import package_directory
from ..._core.errors import UsageError
from ..base.feedback import Progress
from ..installed.plugins import installed_plugins
from ..project.settings import read_settings
from .hosting import on_the_host
from .scenarios import BASIC, SCENARIOS
from .scenarios.scenario import Scenario
from .settings import VerifySettings, from_table

Announcing = Callable[[Sequence[Scenario]], AbstractContextManager[Callable[[Scenario], None]]]
"""Open while these scenarios run. What it gives is called as each one starts."""


@dataclass(frozen=True, kw_only=True)
class VerifyOptions:
    """Each field is the command's flag of that name. None leaves it to the project's settings."""

    scenario: Sequence[str] | None = None
    skip: Sequence[str] | None = None
    model: str | None = None
    dtype: str | None = None
    tolerance: float | None = None
    timeout: float | None = None
    engine_arg: Sequence[str] = ()
    host: bool | None = None
    plugin: Sequence[str] | None = None
    record: str | None = None
    against: str | None = None
    report: str | None = None
    logs: str | None = None

    def __post_init__(self) -> None:
        if self.record and self.against:
            raise UsageError("One run takes --record or --against, and not both.")


def verified(options: VerifyOptions, progress: Progress, announcing: Announcing) -> dict[str, Any]:
    """The report, as `--report` stores it."""
    settings = chosen_settings(options)
    scenarios = chosen_scenarios(settings)
    if package_directory() is None:
        raise UsageError("vLLM is not installed. Run verify where vLLM and your backend are.")
    for name in ("torch", "transformers", "psutil"):
        if importlib.util.find_spec(name) is None:
            raise UsageError(f"{name} is not installed, though vLLM needs it.")
    _require_separate_files(options, settings)
    os.environ.update(settings.env)  # it may choose the plugins
    with on_the_host() if settings.host else nullcontext():
        return _report(options, settings, scenarios, progress, announcing)


def _report(
    options: VerifyOptions,
    settings: VerifySettings,
    scenarios: Sequence[Scenario],
    progress: Progress,
    announcing: Announcing,
) -> dict[str, Any]:
    logs = Path(options.logs).absolute() if options.logs else None
    if logs:
        logs.mkdir(parents=True, exist_ok=True)
    if options.report:  # now, so that neither a bad path nor an old report outlasts the run
        Path(options.report).parent.mkdir(parents=True, exist_ok=True)
        Path(options.report).write_bytes(b"")

    from .as_json import as_json
    from .explaining import Explainer
    from .recording import Recording
    from .run import Plan, prepare_this_process, verify
    from .watching import required_plugins

    gc.enable()  # this command runs for minutes, with torch
    prepare_this_process(settings)
    recording = Recording(settings, options.record)
    plan = Plan(
        scenarios=scenarios,
        settings=settings,
        plugins=[each for each in installed_plugins() if not each.is_filtered_out],
        required=required_plugins(settings),
        against=recording.against,
        is_recording=options.record is not None,
        logs=logs,
    )
    with announcing(scenarios) as announce:
        verification = verify(plan, announce)
    report = as_json(verification, settings, Explainer(plan.own_code, progress))
    report.update(recording.finish(verification, report["vllm"]))
    if options.report:
        Path(options.report).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report


def _require_separate_files(options: VerifyOptions, settings: VerifySettings) -> None:
    others = filter(None, [options.record, settings.against, settings.model])
    if options.report and Path(options.report).resolve() in {Path(e).resolve() for e in others}:
        raise UsageError("--report needs a file of its own. It would replace another of this run.")


def project_settings() -> VerifySettings:
    """Those of the project in the working folder. Their paths are from the project's folder."""
    project = read_settings(Path())
    where = f"[tool.vllm-compat.verify] in {project.root / 'pyproject.toml'}"
    settings = from_table(project.verify, where, project.root)
    is_a_folder = "/" in settings.model and (project.root / settings.model).is_dir()
    if is_a_folder or settings.is_from_a_config:
        settings = dataclasses.replace(settings, model=str(project.root / settings.model))
    if settings.against is not None:
        settings = dataclasses.replace(settings, against=str(project.root / settings.against))
    return settings


def chosen_settings(options: VerifyOptions) -> VerifySettings:
    settings = project_settings()
    given = {
        name: value
        for name in ("model", "dtype", "tolerance", "timeout", "host", "against")
        if (value := getattr(options, name)) is not None
    }
    if options.record is not None:
        given["against"] = None
    if options.plugin is not None:
        given["plugins"] = _names(options.plugin)
    if options.scenario is not None:
        given.update(scenarios=_names(options.scenario), skip=())
    if options.skip is not None:
        given["skip"] = [*given.get("skip", settings.skip), *_names(options.skip)]
    arguments = {**settings.engine_args, **dict(map(_engine_argument, options.engine_arg))}
    return dataclasses.replace(settings, **given, engine_args=arguments)


def _names(texts: Sequence[str]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",")]


def _engine_argument(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    name = name.replace("-", "_")
    if not equals or not name.isidentifier():
        raise UsageError("--engine-arg takes NAME=VALUE, such as enforce_eager=true.")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value


def chosen_scenarios(settings: VerifySettings) -> list[Scenario]:
    for name in (*settings.scenarios, *settings.skip):
        if name not in SCENARIOS:
            raise UsageError(f"{name!r} is none of the scenarios {', '.join(SCENARIOS)}.")
    if BASIC.name in settings.skip:
        raise UsageError("The basic scenario can't be skipped, since the others build on it.")
    defaults = [name for name, each in SCENARIOS.items() if each.applies(settings)]
    wanted = {BASIC.name, *(settings.scenarios or defaults)} - {*settings.skip}
    return [each for name, each in SCENARIOS.items() if name in wanted]
