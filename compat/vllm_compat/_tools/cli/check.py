"""`vllm-compat check`."""

import argparse
from pathlib import Path

from ..._core.errors import UsageError
from ..index.releases import NO_RELEASES, Releases
from .options import AddParser, add_source_option, chosen_releases, load_index, with_source
from .output import add_format_option, show_progress


def add_parser(add: AddParser) -> None:
    parser = add("check", help="on which releases a backend breaks, and what mends it")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="folders or Python files")
    parser.add_argument(
        "--vllm", help="a release, a list or a range; by default the project's own range, or all"
    )
    parser.add_argument("--since", metavar="RELEASE", help="leave out what is broken there already")
    add_source_option(parser, "check against")
    add_format_option(parser, "github")
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor write the cache of scanned files"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from pathspec import GitIgnoreSpec

    from ..check.cache import ScanCache, cache_folder
    from ..check.files import find_files
    from ..check.problems import ERROR
    from ..check.run import Selection, check
    from ..check.settings import read_settings
    from ..index.fetch.trees import versions_of
    from .report import REPORTS

    if "" in options.paths:
        raise UsageError("A path is empty.")
    paths = list(map(Path, options.paths))
    settings = read_settings(paths[0])
    try:
        excluded = GitIgnoreSpec.from_lines(settings.exclude)
    except ValueError as error:
        raise UsageError(f"Can't read `exclude` in [tool.vllm-compat]: {error}") from None
    files = find_files(paths, ((settings.root, excluded),))
    wanted = settings.vllm if options.vllm is None else options.vllm
    index, releases = load_index(wanted, options.since), NO_RELEASES
    if options.vllm_source:
        index, position = with_source(index, options.vllm_source)
        releases = Releases.only(position)
    if options.vllm is not None or not releases:
        releases |= chosen_releases(index, wanted)
    since = NO_RELEASES
    if options.since is not None:
        since = Releases.only(index.position(options.since))
    selection = Selection(index, versions_of(index, options.vllm_source), releases, since)
    cache = None if options.no_cache else ScanCache(cache_folder())
    findings = check(files, selection, ignored=settings.ignore, cache=cache, progress=show_progress)
    REPORTS[options.format](findings, selection, sum(file.is_reported for file in files))
    return int(any(finding.problem.severity == ERROR for finding in findings))
