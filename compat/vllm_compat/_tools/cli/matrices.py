"""From the options of `matrix` to its releases, and then to a configuration or a table."""

import argparse
import sys
import tempfile
from pathlib import Path

from ..._core.errors import UsageError
from ..._core.ranges import is_range
from ..base.origin import own_requirement
from ..index.fetch.choosing import chosen_releases, load_index
from ..index.model.releases import Releases
from ..index.storage.index import Index
from ..matrix.configs import Verifying, github_workflow, tox_file
from ..project.environments import OLDEST_SUPPORTED, Environment, environments, last_patches
from ..project.manifests import read_toml
from ..verify.stored import read_report
from .options import stated_range
from .output import print_json
from .reports.table import show_table


def configured(options: argparse.Namespace) -> int:
    chosen, project = _environments(options), _project(options)
    if options.format == "json":
        print_json({"include": [vars(each) for each in chosen]})
        return 0
    verifying = None
    if options.verify:
        has_tests = Path("tests").is_dir() or Path("test").is_dir()
        verifying = Verifying(library=own_requirement(), has_tests=has_tests)
    if options.format == "tox":
        print(tox_file(chosen, project, verifying), end="")
        if rival := _other_tox_file():
            _tell(f"tox reads {rival} before a tox.toml. Run `tox -c tox.toml` to use this one.")
    else:
        print(github_workflow(chosen, project, verifying), end="")
        if verifying and " @ file:" in verifying.library:
            _tell(
                "The workflow installs vllm-compat from a path of this machine. Put its URL there."
            )
    return 0


def ran(options: argparse.Namespace) -> int:
    from ..matrix.running import find_uv, verified_on
    from .verifying import chosen_scenarios, project_settings

    if not any(Path(name).is_file() for name in ("pyproject.toml", "setup.py")):
        raise UsageError("--run installs the project in this folder, and there is none.")
    chosen_scenarios(project_settings())  # a misuse shows now, and not after each install
    find_uv()
    chosen, project = _environments(options), [*_project(options), own_requirement()]
    with tempfile.TemporaryDirectory() as temporary:
        reports = Path(options.reports or temporary).absolute()
        reports.mkdir(parents=True, exist_ok=True)
        for each in chosen:  # all now, so that a run which is cut short leaves no earlier one's
            (reports / f"{each.release}.json").write_bytes(b"")
        columns = []
        for number, each in enumerate(chosen, 1):
            _tell(f"Building vLLM {each.release} ({number} of {len(chosen)})...")
            columns.append(verified_on(each, project, reports))
    if not options.reports and not all(each.is_passed for each in columns):
        _tell("The logs are gone with the environments. --reports FOLDER keeps them.")
    return show_table(columns, options.format)


def summed(options: argparse.Namespace) -> int:
    files = []
    for path in map(Path, options.summary):
        found = sorted(path.rglob("*.json")) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path} holds no report.")
        files += found
    return show_table(list(map(read_report, dict.fromkeys(files))), options.format)


def _project(options: argparse.Namespace) -> list[str]:
    return ["-e", f".[{','.join(options.extra)}]" if options.extra else "."]


def _environments(options: argparse.Namespace) -> list[Environment]:
    wanted = stated_range(options.vllm)
    index = load_index(wanted, tell=_tell)
    releases, oldest = chosen_releases(index, wanted), index.position(str(OLDEST_SUPPORTED))
    if local := [name for name in index.names(releases) if "+" in name]:
        raise UsageError(f"A lean environment can't install {local[0]}, which PyPI doesn't have.")
    if wanted is None or is_range(wanted):
        is_whole = options.cover is not None  # an earlier patch may be the only one of its kind
        releases = releases.since(oldest) if is_whole else last_patches(index, releases)
    if not releases or releases.before(oldest):
        raise UsageError(f"Lean environments start at vLLM {OLDEST_SUPPORTED}.")
    if options.cover is not None:
        releases = _covering(index, releases, list(map(Path, options.cover or ["."])))
    return environments(index, releases, options.python)


def _covering(index: Index, releases: Releases, paths: list[Path]) -> Releases:
    from ..matrix.cover import fewest, ways_for
    from ..project.files import find_files
    from ..project.settings import read_settings

    settings = read_settings(paths[0])
    sources = find_files(paths, settings.excluded).sources
    if not sources:
        raise UsageError("--cover found no Python file to read.")
    chosen = fewest(ways_for(index, sources, releases))
    _tell(f"{len(chosen)} of {len(releases)} releases cover how vLLM differs for this code.")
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


def _tell(text: str) -> None:
    print(f"vllm-compat: {text}", file=sys.stderr)
