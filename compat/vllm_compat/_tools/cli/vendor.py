"""`vllm-compat vendor`."""

import argparse

from .options import AddParser, add_fetch_option, as_record
from .output import FEEDBACK, add_format_option, print_json


def add_parser(add: AddParser) -> None:
    parser = add("vendor", help="copy modules that vLLM has deleted into your backend")
    parser.add_argument(
        "modules",
        nargs="+",
        metavar="MODULE",
        help="such as vllm.v1.sample.sampler, or MODULE:NAME",
    )
    parser.add_argument("--from", dest="release", required=True, help="the release to copy from")
    parser.add_argument(
        "--into",
        required=True,
        metavar="FOLDER",
        help="a package for the copies alone, such as mine/_vllm",
    )
    parser.add_argument(
        "--vllm",
        help="the releases to serve; by default the project's own range, or all later ones",
    )
    parser.add_argument(
        "--sha256", metavar="DIGEST", help="that of the wheel, for a package index that lists none"
    )
    parser.add_argument("--dry-run", action="store_true", help="list the files, and write nothing")
    parser.add_argument(
        "--unsafe-fixes", action="store_true", help="also make fixes that may change behaviour"
    )
    add_fetch_option(parser)
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..vendor.command import VendorOptions, vendored
    from .reports import vendoring

    done = vendored(as_record(VendorOptions, options), FEEDBACK)
    if options.format == "json":
        print_json(vendoring.as_json(done))
    else:
        vendoring.show(done, is_dry=options.dry_run)
    return int(done.is_failure)
