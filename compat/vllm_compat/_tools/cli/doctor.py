"""`vllm-compat doctor`."""

import argparse

from .options import AddParser
from .output import add_format_option, print_json, show_progress


def add_parser(add: AddParser) -> None:
    parser = add("doctor", help="the installed vLLM, why a plugin doesn't load, and the shims")
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..doctor.command import diagnosed, is_failure
    from .reports.diagnosis import show

    report = diagnosed(show_progress)
    if options.format == "json":
        print_json(report)
    else:
        show(report)
    return int(is_failure(report))
