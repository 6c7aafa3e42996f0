"""From the options of `matrix` to its releases, and then to a configuration or a table."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..._core.errors import UsageError
from ..._core.ranges import is_range
from ..base.feedback import Tell
from ..base.origin import own_requirement
from ..index.fetch.choosing import chosen_releases, load_index
from ..index.model.releases import Releases
from ..index.storage.index import Index
from ..project.environments import OLDEST_SUPPORTED, Environment, environments, last_patches
from ..project.manifests import read_toml
from ..project.settings import read_settings, stated_range
from ..verify.stored import Column, read_report
from .configs import Verifying, github_workflow, tox_file
from .daily import base_of, daily_workflow


@dataclass(frozen=True, kw_only=True)
class MatrixOptions:
    """Each field is the command's flag of that name."""

    vllm: str | None = None
    cover: Sequence[str] | None = None
    python: str | None = None
    extra: Sequence[str] = ()
    verify: bool = False
    reports: str | None = None
    daily: Sequence[str] | None = None
    since: str | None = None

    def __post_init__(self) -> None:
        if self.python is not None and not re.fullmatch(r"3\.\d+", self.python):
            raise UsageError(f"{self.python!r} is not a Python version such as 3.12.")
        for extra in self.extra:
            if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", extra):
                raise UsageError(f"{extra!r} is not the name of an extra.")
        if self.daily is None and self.since is not None:
            raise UsageError("--since goes with --daily.")
        if self.daily is not None and (self.cover is not None or self.python or self.extra):
            raise UsageError(
                "--daily installs no vLLM, so it takes no --cover, --python or --extra."
            )


def for_tox(options: MatrixOptions, tell: Tell) -> str:
    text = tox_file(chosen_environments(options, tell), _project(options), _verifying(options))
    if rival := _other_tox_file():
        tell(f"tox reads {rival} before a tox.toml. Run `tox -c tox.toml` to use this one.")
    return text


def for_github(options: MatrixOptions, tell: Tell) -> str:
    chosen, verifying = chosen_environments(options, tell), _verifying(options)
    if verifying:
        _warn_if_local(verifying.library, tell)
    return github_workflow(chosen, _project(options), verifying)


def for_each_day(options: MatrixOptions, tell: Tell) -> str:
    paths, library = options.daily or ["."], own_requirement()
    since = base_of(options.since, stated_range(options.vllm, tell, Path(paths[0])))
    workflow = daily_workflow(paths=paths, since=since, library=library)
    _warn_if_local(library, tell)
    return workflow


def _warn_if_local(library: str, tell: Tell) -> None:
    if " @ file:" in library:
        tell("The workflow installs vllm-compat from a path of this machine. Put its URL there.")


def ran(options: MatrixOptions, tell: Tell) -> list[Column]:
    from ..verify.command import chosen_scenarios, project_settings
    from .running import find_uv, verified_on

    if not any(Path(name).is_file() for name in ("pyproject.toml", "setup.py")):
        raise UsageError("--run installs the project in this folder, and there is none.")
    chosen_scenarios(project_settings())  # a misuse shows now, and not after each install
    find_uv()
    chosen, project = chosen_environments(options, tell), [*_project(options), own_requirement()]
    with tempfile.TemporaryDirectory() as temporary:
        reports = Path(options.reports or temporary).absolute()
        reports.mkdir(parents=True, exist_ok=True)
        for each in chosen:  # all now, so that a run which is cut short leaves no earlier one's
            (reports / f"{each.release}.json").write_bytes(b"")
        columns = []
        for number, each in enumerate(chosen, 1):
            tell(f"Building vLLM {each.release} ({number} of {len(chosen)})...")
            columns.append(verified_on(each, project, reports))
    if not options.reports and not all(each.is_passed for each in columns):
        tell("The logs are gone with the environments. --reports FOLDER keeps them.")
    return columns


def stored_columns(paths: Sequence[str]) -> list[Column]:
    files = []
    for path in map(Path, paths):
        found = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path} holds no report.")
        files += found
    return list(map(read_report, dict.fromkeys(files)))


def _verifying(options: MatrixOptions) -> Verifying | None:
    if not options.verify:
        return None
    has_tests = Path("tests").is_dir() or Path("test").is_dir()
    return Verifying(library=own_requirement(), has_tests=has_tests)


def _project(options: MatrixOptions) -> list[str]:
    return ["-e", f".[{','.join(options.extra)}]" if options.extra else "."]


def chosen_environments(options: MatrixOptions, tell: Tell) -> list[Environment]:
    wanted = stated_range(options.vllm, tell)
    index = load_index(wanted, tell=tell)
    releases, oldest = chosen_releases(index, wanted), index.position(str(OLDEST_SUPPORTED))
    if local := [name for name in index.names(releases) if "+" in name]:
        raise UsageError(f"A lean environment can't install {local[0]}, which PyPI doesn't have.")
    if wanted is None or is_range(wanted):
        is_whole = options.cover is not None  # an earlier patch may be the only one of its kind
        releases = releases.since(oldest) if is_whole else last_patches(index, releases)
    if not releases or releases.before(oldest):
        raise UsageError(f"Lean environments start at vLLM {OLDEST_SUPPORTED}.")
    if options.cover is not None:
        releases = _covering(index, releases, list(map(Path, options.cover or ["."])), tell)
    return environments(index, releases, options.python)


def _covering(index: Index, releases: Releases, paths: list[Path], tell: Tell) -> Releases:
    from ..project.files import find_files
    from .cover import fewest, ways_for

    settings = read_settings(paths[0])
    sources = find_files(paths, settings.excluded).sources
    if not sources:
        raise UsageError("--cover found no Python file to read.")
    chosen = fewest(ways_for(index, sources, releases))
    tell(f"{len(chosen)} of {len(releases)} releases cover how vLLM differs for this code.")
    return chosen


def _other_tox_file() -> str | None:
    if Path("tox.ini").is_file():
        return "tox.ini"
    if Path("setup.cfg").is_file() and b"[tox:tox]" in Path("setup.cfg").read_bytes():
        return "setup.cfg"
    project = Path("pyproject.toml")
    try:
        has_table = project.is_file() and "tox" in read_toml(project).get("tool", {})
    except (ValueError, TypeError) as error:
        raise UsageError(f"Can't read {project}: {error}") from None
    return "[tool.tox] in pyproject.toml" if has_table else None
