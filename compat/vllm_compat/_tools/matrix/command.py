"""From the options of `matrix` to its releases, and then to a configuration or a table."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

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
from ..verify.settings import TINY_MODELS, VerifySettings
from ..verify.stored import Column, read_report
from . import running
from .configs import Verifying, github_workflow, tox_file
from .daily import base_of, daily_workflow
from .pinned import Pin, advice_to_widen, default_pin
from .proving import Fallback, Proof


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
    host: bool = False
    model: str | None = None
    plugin: Sequence[str] | None = None
    scenario: Sequence[str] | None = None
    pinned: str | None = None
    record: str | None = None
    against: str | None = None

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
        if self.against is not None and (self.pinned is not None or self.record is not None):
            raise UsageError("--against records nothing, so it takes no --pinned or --record.")

    @property
    def verify_flags(self) -> list[str]:
        """Those that say what to verify."""
        flags = ["--host"] if self.host else []
        if self.model is not None:
            flags += ["--model", self.model]
        for name in self.plugin or ():
            flags += ["--plugin", name]
        for name in self.scenario or ():
            flags += ["--scenario", name]
        return flags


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
    if not any(Path(name).is_file() for name in ("pyproject.toml", "setup.py")):
        raise UsageError("--run installs the project in this folder, and there is none.")
    settings = _checked_settings(options)
    running.find_uv()
    chosen, fallback = chosen_environments(options, tell), Fallback.LEAVE_OUT
    if settings.against is None:
        chosen, fallback = _in_order(chosen, options, settings, tell)
    else:
        tell(f"Holding each release to the record {os.path.relpath(settings.against)}.")
    with tempfile.TemporaryDirectory() as temporary:
        proof = Proof(
            environments=chosen,
            project=[*_project(options), own_requirement()],
            flags=options.verify_flags,
            reports=Path(options.reports or temporary).absolute(),
            tell=tell,
        )
        if settings.against is None:
            kept = Path(options.record) if options.record else None
            columns = proof.recorded_on_the_first(kept, fallback)
        else:
            columns = proof.against(Path(settings.against).absolute())
    passed = [Version(e.release) for e, c in zip(chosen, columns, strict=True) if c.is_passed]
    if advice := advice_to_widen(Path(), passed):
        tell(advice)
    if not options.reports and not all(each.is_passed for each in columns):
        tell("The logs are gone with the environments. --reports FOLDER keeps them.")
    return columns


def _checked_settings(options: MatrixOptions) -> VerifySettings:
    """A misuse shows now, and not after each install."""
    from ..verify.command import VerifyOptions, chosen_scenarios, chosen_settings
    from ..verify.record.file import check_destination, read_record
    from ..verify.record.identity import identity_of

    given = VerifyOptions(
        host=options.host or None,
        model=options.model,
        plugin=options.plugin,
        scenario=options.scenario,
        against=options.against,
    )
    settings = chosen_settings(given)
    if options.pinned is not None or options.record is not None:
        settings = replace(settings, against=None)
    chosen_scenarios(settings)
    if settings.is_from_a_config and not Path(settings.model).is_file():
        raise UsageError(f"There is no file {settings.model}.")
    if options.record is not None:
        check_destination(Path(options.record))
    if settings.against is not None:
        record = read_record(Path(settings.against))
        # Only an environment with vLLM can find a downloaded model.
        if settings.model in TINY_MODELS or Path(settings.model).exists():
            identity_of(settings).require(record.identity, Path(settings.against))
    return settings


def _in_order(
    chosen: list[Environment], options: MatrixOptions, settings: VerifySettings, tell: Tell
) -> tuple[list[Environment], Fallback]:
    """The release to record on comes first."""
    index = load_index(tell=tell)
    known = [each for each in index.versions() if each >= OLDEST_SUPPORTED]
    if options.pinned is None:
        pin = default_pin(Path(), known, [Version(each.release) for each in chosen])
    elif is_range(options.pinned):
        raise UsageError("--pinned takes one release, such as 0.29.0.")
    else:
        pin = Pin(Version(index.releases[index.position(options.pinned)]), "as --pinned says")
    if pin.release not in known:
        raise UsageError(f"Lean environments start at vLLM {OLDEST_SUPPORTED}.")

    # transformers judges a backend's tokens, so its results mean something without a record.
    is_backend = not settings.host and not settings.is_from_a_config
    if is_backend and pin.is_guess and not settings.asks_for_quantisation:
        tell("Recording on the newest release that passes, since the project pins none.")
        return chosen[::-1], Fallback.NEXT_RECORDS
    advice = " If the code was written for another, name it with --pinned." if pin.is_guess else ""
    tell(f"Recording on vLLM {pin.release}, {pin.reason}.{advice}")
    [first] = environments(index, chosen_releases(index, str(pin.release)), options.python)
    ordered = [first, *(each for each in chosen if each != first)]
    return ordered, Fallback.RUN_UNPROVED if is_backend else Fallback.LEAVE_OUT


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
    from ..verify.command import VerifyOptions, chosen_settings

    settings = chosen_settings(VerifyOptions(model=options.model, against=options.against))
    if settings.is_from_a_config and settings.against is None:
        raise UsageError(
            "Only a record can judge a config.json, and the file that --verify writes makes none. "
            "Make one with --run --record FILE, and pass --against FILE."
        )
    has_tests = Path("tests").is_dir() or Path("test").is_dir()
    flags = options.verify_flags
    if options.against is not None:
        flags += ["--against", options.against]
    for word in flags:
        if set(word) & set("{}\\") or not word.isprintable():
            raise UsageError(f"{word!r} has a character that tox or GitHub would act on.")
    return Verifying(library=own_requirement(), has_tests=has_tests, flags=flags)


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
