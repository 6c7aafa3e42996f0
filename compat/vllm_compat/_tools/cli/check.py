"""`vllm-compat check`."""

import argparse
import importlib
import sys

from ..._core.errors import UsageError
from .options import AddParser, add_source_option, as_record
from .output import FEEDBACK, add_format_option, printable, show_diff


def add_parser(add: AddParser) -> None:
    parser = add("check", help="on which releases a backend breaks, and what mends it")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="folders or Python files")
    parser.add_argument(
        "--vllm", help="a release, a list or a range; by default the project's own range, or all"
    )
    parser.add_argument(
        "--since",
        metavar="RELEASE",
        help="leave out what is broken there already, and list what to review; "
        "with a git checkout, also one of its revisions",
    )
    add_source_option(parser, "check against")
    parser.add_argument(
        "--by-commit", action="store_true", help="group the report by the commits of that checkout"
    )
    parser.add_argument(
        "--fetch", action="store_true", help="download the releases that the index lacks"
    )
    add_format_option(parser, "github", "sarif", "markdown")
    parser.add_argument(
        "--verbose", action="store_true", help="list every finding, and each use not followed"
    )
    parser.add_argument(
        "--changed",
        action="store_true",
        help="the paths are changed files: one that declares the range stands for its project",
    )
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--fix", action="store_true", help="mend what can be mended mechanically")
    parser.add_argument("--diff", action="store_true", help="show those edits, and write nothing")
    parser.add_argument(
        "--unsafe-fixes", action="store_true", help="also make fixes that may change behaviour"
    )
    parser.add_argument(
        "--prune",
        action="store_true",
        help="as --fix, and remove the version branches and shims that the range doesn't need",
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="leave out the findings in this file")
    baseline.add_argument("--write-baseline", metavar="FILE", help="accept today's findings there")
    baseline.add_argument("--no-baseline", action="store_true", help="use none, though one is set")
    parser.add_argument(
        "--no-cache", action="store_true", help="use no cache of scanned files or of source trees"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..check.run.command import checked
    from ..check.run.options import CheckOptions

    options.fix = options.fix or options.diff or options.prune
    if options.unsafe_fixes and not options.fix:
        raise UsageError("--unsafe-fixes needs --fix or --diff.")
    if options.diff and (options.write_baseline or options.format not in ("text", "json")):
        raise UsageError("--diff writes no baseline, and has only the formats text and json.")

    report = checked(as_record(CheckOptions, options), FEEDBACK)
    if report.fixed and options.diff and options.format == "text":
        show_diff(report.fixed.diff)
    else:
        importlib.import_module(f"{__package__}.reports.{options.format}").show(report)
    if report.fixed and (options.diff or options.format in ("github", "sarif")):
        print("\n".join(map(printable, report.fixed.lines)), file=sys.stderr)
    if report.fixed and (report.fixed.skipped or (options.diff and report.fixed.paths)):
        return 1
    return int(report.is_failure)
