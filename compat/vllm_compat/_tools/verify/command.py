"""From the options of `verify` to a run of its scenarios."""

import dataclasses
import gc
import importlib.util
import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._core.detection import package_directory
from ..._core.errors import UsageError
from ..base.feedback import Progress
from ..installed.plugins import installed_plugins
from ..project.settings import read_settings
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
    report: str | None = None
    logs: str | None = None


def verified(options: VerifyOptions, progress: Progress, announcing: Announcing) -> dict[str, Any]:
    """The report, as `--report` stores it."""
    settings = chosen_settings(options)
    scenarios = chosen_scenarios(settings)
    if package_directory() is None:
        raise UsageError("vLLM is not installed. Run verify where vLLM and your backend are.")
    for name in ("torch", "transformers", "psutil"):
        if importlib.util.find_spec(name) is None:
            raise UsageError(f"{name} is not installed, though vLLM needs it.")
    logs = Path(options.logs).absolute() if options.logs else None
    if logs:
        logs.mkdir(parents=True, exist_ok=True)
    if options.report:  # now, so that neither a bad path nor an old report outlasts the run
        Path(options.report).parent.mkdir(parents=True, exist_ok=True)
        Path(options.report).write_bytes(b"")

    from .as_json import as_json
    from .explaining import Explainer
    from .run import prepare_this_process, verify

    gc.enable()  # this command runs for minutes, with torch
    prepare_this_process(settings)
    plugins = [each for each in installed_plugins() if not each.is_filtered_out]
    with announcing(scenarios) as announce:
        verification = verify(scenarios, settings, plugins, logs=logs, announce=announce)
    backend = [place for each in plugins if (place := each.location())]
    report = as_json(verification, settings, Explainer(backend, progress))
    if options.report:
        Path(options.report).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report


def project_settings() -> VerifySettings:
    """Those of the project in the working folder. A model's folder is from the project's."""
    project = read_settings(Path())
    where = f"[tool.vllm-compat.verify] in {project.root / 'pyproject.toml'}"
    settings = from_table(project.verify, where)
    if "/" in settings.model and (project.root / settings.model).is_dir():
        return dataclasses.replace(settings, model=str(project.root / settings.model))
    return settings


def chosen_settings(options: VerifyOptions) -> VerifySettings:
    settings = project_settings()
    given = {
        name: value
        for name in ("model", "dtype", "tolerance", "timeout")
        if (value := getattr(options, name)) is not None
    }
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
    wanted = {BASIC.name, *(settings.scenarios or SCENARIOS)} - {*settings.skip}
    return [each for name, each in SCENARIOS.items() if name in wanted]
