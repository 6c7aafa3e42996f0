"""From the options of `verify` to a run of its scenarios."""

import argparse
import contextlib
import dataclasses
import gc
import importlib.util
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..._core.detection import package_directory
from ..._core.errors import UsageError
from ..installed.plugins import installed_plugins
from ..project.settings import read_settings
from ..verify.scenarios import BASIC, SCENARIOS
from ..verify.scenarios.scenario import Scenario
from ..verify.settings import VerifySettings, from_table
from .output import print_json, print_line, show_progress


def verified(options: argparse.Namespace) -> int:
    settings = _settings(options)
    scenarios = chosen_scenarios(settings)
    if options.list:
        _list(scenarios, is_json=options.format == "json")
        return 0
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

    from ..verify.explaining import Explainer
    from ..verify.run import prepare_this_process, verify
    from .reports.verification import as_json, show

    gc.enable()  # this command runs for minutes, with torch
    prepare_this_process(settings)
    plugins = [each for each in installed_plugins() if not each.is_filtered_out]
    with _progress(scenarios) as announce:
        verification = verify(scenarios, settings, plugins, logs=logs, announce=announce)
    backend = [place for each in plugins if (place := each.location())]
    report = as_json(verification, settings, Explainer(backend, show_progress))
    if options.report:
        Path(options.report).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    if options.format == "json":
        print_json(report)
    else:
        show(report, has_logs=logs is not None)
    return int(not verification.is_passed)


def project_settings() -> VerifySettings:
    """Those of the project in the working folder. A model's folder is from the project's."""
    project = read_settings(Path())
    where = f"[tool.vllm-compat.verify] in {project.root / 'pyproject.toml'}"
    settings = from_table(project.verify, where)
    if "/" in settings.model and (project.root / settings.model).is_dir():
        return dataclasses.replace(settings, model=str(project.root / settings.model))
    return settings


def _settings(options: argparse.Namespace) -> VerifySettings:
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


def _list(scenarios: Sequence[Scenario], *, is_json: bool) -> None:
    if is_json:
        print_json({"scenarios": [{"name": each.name, "proof": each.proof} for each in scenarios]})
        return
    for each in scenarios:
        print_line((f"{each.name:<19}", "bold"), f"{each.proof}.")


@contextlib.contextmanager
def _progress(scenarios: Sequence[Scenario]) -> Iterator[Callable[[Scenario], None]]:
    """A bar on a terminal, and otherwise a line for each scenario. Both go to stderr."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = [*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()]
    is_bar = sys.stderr.isatty()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, disable=not is_bar)
    task, announced = bar.add_task("", total=len(scenarios)), set()

    def announce(scenario: Scenario) -> None:
        done = scenarios.index(scenario)
        bar.update(task, description=f"{scenario.name:<18}", completed=done)
        if not is_bar and done not in announced:
            print(f"Running {scenario.name} ({done + 1} of {len(scenarios)})...", file=sys.stderr)
        announced.add(done)

    with bar if is_bar else contextlib.nullcontext():
        yield announce
