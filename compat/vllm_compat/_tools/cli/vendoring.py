"""From the options of `vendor` to the copies, and the account of them."""

import argparse
from pathlib import Path

from packaging.version import Version

from ..check.ask.problems import ERROR
from ..check.run.fixing import dependency_notice, fix_lines
from ..check.run.report import details, plural
from ..check.types.history import History
from ..index.fetch.choosing import chosen_releases, load_index
from ..index.fetch.sources import checked_sources
from ..index.model.releases import Releases
from ..index.model.symbols import Symbol
from ..index.storage.index import Index
from ..project.files import find_files, module_of
from ..project.ignores import from_settings
from ..project.settings import read_settings
from ..vendor.closure import Closure
from ..vendor.copying import Copied, copy
from ..vendor.folder import copied_earlier, require_own
from ..vendor.layout import Planned, planned_files
from .output import print_json, print_line, show_progress, tell
from .reports.json import finding_as_json


def vendored(options: argparse.Namespace, folder: Path) -> int:
    settings = read_settings(folder)
    if options.vllm is None and not options.dry_run:
        settings.require_certain_range()
    index = load_index(options.vllm, options.release, tell=tell)
    position = index.position(options.release)
    release = index.releases[position]
    releases = _releases(
        index, options.vllm, settings.vllm.text if settings.vllm else None, position
    )

    closure = Closure(History(index), position, releases)
    addresses = list(dict.fromkeys(map(Symbol.parse, options.modules)))
    needed = [each for each in addresses if closure.is_needed(each)]
    notes = [
        f"{each} is in all of vLLM {index.describe(releases)}, so it isn't copied."
        for each in addresses
        if each not in needed
    ]
    files, copied = list[Planned](), Copied([], [], [])
    if needed:
        require_own(folder, release)
        sources = checked_sources(Version(release), options.sha256, show_progress)
        originals = closure.originals(sources, needed, copied_earlier(folder))
        files = planned_files(folder, originals, release)
    if files and not options.dry_run:
        copied = copy(folder, files, index, releases, is_unsafe=options.unsafe_fixes)
        notes += fix_lines(copied.mended, copied.skipped, is_written=True)
        notes.append(f"`vllm-compat check --fix` now points your imports at {module_of(folder)}.")
        notes += dependency_notice(settings)
        notes += _ignored_by_git(folder, files)

    if options.format == "json":
        print_json(
            {
                "from": release,
                "releases": index.names(releases),
                "files": [_file_as_json(each) for each in files],
                "findings": [finding_as_json(index, each) for each in copied.left],
                "notes": notes,
            }
        )
    else:
        _show(index, files, copied, notes, is_dry=options.dry_run)
    return int(any(each.problem.severity == ERROR for each in copied.left))


def _releases(index: Index, given: str | None, declared: str | None, position: int) -> Releases:
    """A project that is being ported doesn't declare the later releases yet."""
    own = chosen_releases(index, declared) if declared else Releases.only(position)
    if given is not None:
        return chosen_releases(index, given) | own
    return own | chosen_releases(index, None).since(position)


def _ignored_by_git(folder: Path, files: list[Planned]) -> list[str]:
    """A rule for core dumps also matches vLLM's package `core`."""
    seen = {each.path for each in find_files([folder], from_settings(folder, [], "")).sources}
    return [
        f"A .gitignore matches {each.path}, so git and `check` pass it by. Exempt it there."
        for each in files
        if each.original and each.path not in seen
    ]


def _file_as_json(file: Planned) -> dict[str, object]:
    module = file.original.module if file.original else None
    return {"path": str(file.path), "module": module, "state": file.state}


def _show(
    index: Index, files: list[Planned], copied: Copied, notes: list[str], *, is_dry: bool
) -> None:
    for each in files:
        action = "Would write" if is_dry else "Wrote"
        if each.state == "edited":
            print_line(f"Left {each.path} alone, since it has been edited.")
        elif each.original:
            size = plural(each.original.data.count(b"\n"), "line")
            print_line(f"{action} {each.path}: {each.original.module}, {size}")
        else:
            print_line(f"{action} {each.path}")
    if copied.left:
        print_line()
        print_line(("Left to mend by hand:", "bold"))
    for finding in copied.left:
        problem, releases = finding.problem, index.describe(finding.releases)
        kind = f"{problem.severity}[{problem.code.name}]"
        print_line((f"{finding.path}:{finding.span.line}: ", "bold"), f"{kind} {problem.message()}")
        for title, text in {"on": releases, **details(finding)}.items():
            print_line((f"  {title + ':':<6}", "dim"), text)
    if files and notes:
        print_line()
    for note in notes:
        print_line(note)
