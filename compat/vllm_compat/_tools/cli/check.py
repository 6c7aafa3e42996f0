"""`vllm-compat check`."""

import argparse
import importlib

from .options import AddParser, add_source_option
from .output import add_format_option


def add_parser(add: AddParser) -> None:
    parser = add("check", help="on which releases a backend breaks, and what mends it")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="folders or Python files")
    parser.add_argument(
        "--vllm", help="a release, a list or a range; by default the project's own range, or all"
    )
    parser.add_argument(
        "--since",
        metavar="RELEASE",
        help="leave out what is broken there already, and list what to review",
    )
    add_source_option(parser, "check against")
    add_format_option(parser, "github", "sarif", "markdown")
    parser.add_argument(
        "--verbose", action="store_true", help="list every finding, and each use not followed"
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="leave out the findings in this file")
    baseline.add_argument("--write-baseline", metavar="FILE", help="accept today's findings there")
    baseline.add_argument("--no-baseline", action="store_true", help="use none, though one is set")
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor write the cache of scanned files"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..check.problems import ERROR
    from .checking import checked

    report = checked(options)
    importlib.import_module(f"{__package__}.reports.{options.format}").show(report)
    return int(any(each.problem.severity == ERROR for each in report.outcome.findings))
