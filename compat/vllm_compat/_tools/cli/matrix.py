"""`vllm-compat matrix`."""

import argparse

from ..._core.errors import UsageError
from .options import AddParser, as_record
from .output import print_json, tell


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
        help="record on the pinned release, replay on the others, and print the table",
    )
    action.add_argument(
        "--summary", nargs="+", metavar="REPORT", help="print the table for these files or folders"
    )
    action.add_argument(
        "--daily",
        nargs="*",
        metavar="PATH",
        help="write a GitHub workflow that checks this code against vLLM's main; by default, `.`",
    )
    parser.add_argument(
        "--since",
        metavar="BASE",
        help="with --daily, a release or a commit's hash; by default the range's newest release",
    )
    parser.add_argument(
        "--reports", metavar="FOLDER", help="with --run, keep the reports and logs there"
    )
    _add_proof_options(parser)
    parser.add_argument(
        "--format",
        choices=("tox", "github", "json", "text", "markdown"),
        help="tox (default), github or json; for a table, text (default), markdown or json",
    )
    parser.set_defaults(run=run)


def _add_proof_options(parser: argparse.ArgumentParser) -> None:
    both = parser.add_argument_group("with --run or --verify, as for `verify`")
    both.add_argument("--host", action="store_true", help="make the example backend the platform")
    both.add_argument("--model", help="a tiny model's name, a model's folder, or a config.json")
    both.add_argument(
        "--plugin", action="append", metavar="NAME", help="an entry point whose code must run"
    )
    both.add_argument("--scenario", action="append", metavar="NAME", help="run only these")
    both.add_argument("--against", metavar="FILE", help="hold every release to this record")
    running = parser.add_argument_group("with --run")
    running.add_argument(
        "--pinned",
        metavar="RELEASE",
        help="record on this one; by default the installed one, or by the project's requirement",
    )
    running.add_argument("--record", metavar="FILE", help="keep the record there")


def _refuse_idle_options(options: argparse.Namespace) -> None:
    for name in ("reports", "pinned", "record"):
        if getattr(options, name) is not None and not options.runs_now:
            raise UsageError(f"--{name} goes with --run.")
    for name in ("host", "model", "plugin", "scenario", "against"):
        if getattr(options, name) and not (options.runs_now or options.verify):
            raise UsageError(f"--{name} goes with --run or --verify.")


def run(options: argparse.Namespace) -> int:
    from ..matrix import command
    from .reports.table import show_table

    wanted = as_record(command.MatrixOptions, options)
    is_table = options.runs_now or options.summary is not None
    formats = ("text", "markdown", "json") if is_table else ("tox", "github", "json")
    if options.daily is not None and options.format not in (None, "github"):
        raise UsageError("--daily has only the format github.")
    options.format = options.format or formats[0]
    if options.format not in formats:
        what = "A table" if is_table else "Without --run or --summary, the matrix"
        raise UsageError(f"{what} has the formats {', '.join(formats)}.")
    _refuse_idle_options(options)

    if options.summary is not None:
        return show_table(command.stored_columns(options.summary), options.format)
    if options.runs_now:
        return show_table(command.ran(wanted, tell), options.format)
    if options.daily is not None:
        print(command.for_each_day(wanted, tell), end="")
    elif options.format == "json":
        print_json({"include": [vars(each) for each in command.chosen_environments(wanted, tell)]})
    else:
        configured = command.for_tox if options.format == "tox" else command.for_github
        print(configured(wanted, tell), end="")
    return 0
