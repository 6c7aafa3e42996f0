"""`vllm-compat sync`."""

import argparse
import sys

from .options import AddParser, add_fetch_option, as_record
from .output import FEEDBACK, add_format_option, print_json, print_line, printable, show_diff


def add_parser(add: AddParser) -> None:
    parser = add("sync", help="merge vLLM's changes into the code that you copied from it")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="folders or Python files")
    parser.add_argument(
        "--from",
        dest="old",
        metavar="OLD",
        help="the release or revision that the copies follow; a marked copy needs none",
    )
    parser.add_argument(
        "--to", dest="new", metavar="NEW", required=True, help="the release or revision to follow"
    )
    parser.add_argument(
        "--vllm-source", metavar="PATH", help="the git checkout of vLLM that has those revisions"
    )
    parser.add_argument(
        "--vllm", help="the releases to check the result on; by default the project's own range"
    )
    parser.add_argument(
        "--sha256",
        metavar="DIGEST",
        help="that of NEW's wheel, for a package index that lists none",
    )
    add_fetch_option(parser)
    parser.add_argument("--diff", action="store_true", help="show the edits, and write nothing")
    parser.add_argument(
        "--verbose", action="store_true", help="also list what is in step, or is too unlike a copy"
    )
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..sync.command import synced
    from ..sync.options import SyncOptions
    from .reports import syncing

    done = synced(as_record(SyncOptions, options), FEEDBACK)
    lines = syncing.lines(done, is_written=not options.diff, is_verbose=options.verbose)
    if options.format == "json":
        print_json(syncing.as_json(done))
    elif options.diff:
        show_diff(done.diff)
        print("\n".join(map(printable, lines)), file=sys.stderr)
    else:
        for line in lines:
            print_line(line)
    return int(done.is_failure or (options.diff and bool(done.paths)))
