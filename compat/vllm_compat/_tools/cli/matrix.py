"""`vllm-compat matrix`."""

import argparse
import re

from ..._core.errors import UsageError
from .options import AddParser


def add_parser(add: AddParser) -> None:
    parser = add("matrix", help="a tox or GitHub Actions matrix of real vLLM releases")
    parser.add_argument("--vllm", help="a list of releases, or a range for each minor's last patch")
    parser.add_argument(
        "--cover",
        nargs="*",
        metavar="PATH",
        help="only the fewest releases that cover how vLLM differs for this code; by default, `.`",
    )
    parser.add_argument("--python", help="such as 3.12; by default the oldest from 3.11 that fits")
    parser.add_argument(
        "--extra", action="append", default=[], help="an extra of your project to install"
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--verify", action="store_true", help="make the configuration run `verify`, and sum it"
    )
    action.add_argument(
        "--run",
        dest="runs_now",
        action="store_true",
        help="run `verify` on each release now, and print the table",
    )
    action.add_argument(
        "--summary", nargs="+", metavar="REPORT", help="print the table for these files or folders"
    )
    parser.add_argument(
        "--reports", metavar="FOLDER", help="with --run, keep the reports and logs there"
    )
    parser.add_argument(
        "--format",
        choices=("tox", "github", "json", "text", "markdown"),
        help="tox (default), github or json; for a table, text (default), markdown or json",
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if options.python is not None and not re.fullmatch(r"3\.\d+", options.python):
        raise UsageError(f"{options.python!r} is not a Python version such as 3.12.")
    for extra in options.extra:
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", extra):
            raise UsageError(f"{extra!r} is not the name of an extra.")
    is_table = options.runs_now or options.summary is not None
    formats = ("text", "markdown", "json") if is_table else ("tox", "github", "json")
    options.format = options.format or formats[0]
    if options.format not in formats:
        what = "A table" if is_table else "Without --run or --summary, the matrix"
        raise UsageError(f"{what} has the formats {', '.join(formats)}.")
    if options.reports is not None and not options.runs_now:
        raise UsageError("--reports goes with --run.")

    from . import matrices

    if options.summary is not None:
        return matrices.summed(options)
    return matrices.ran(options) if options.runs_now else matrices.configured(options)
