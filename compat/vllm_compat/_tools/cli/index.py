"""`vllm-compat index`."""

import argparse

from .options import AddParser
from .output import add_format_option, print_json, print_line, show_progress, tell


def add_parser(add: AddParser) -> None:
    actions = add("index", help="the releases whose API is known").add_subparsers(
        required=True, metavar="ACTION"
    )
    adding = actions.add_parser("add", help="fetch a release or a build that this package lacks")
    adding.add_argument("version", help="such as 0.36.0, 0.36.0rc1, 0.36.0+cpu or a wheel's path")
    adding.add_argument("--index-url", help="by default, the package index that pip or uv uses")
    adding.add_argument(
        "--into-source", action="store_true", help="write to this clone's data, not to the cache"
    )
    add_format_option(adding)
    adding.set_defaults(run=run_add)
    listing = actions.add_parser("list", help="show the known releases")
    add_format_option(listing)
    listing.set_defaults(run=run_list)


def run_add(options: argparse.Namespace) -> int:
    from ..index.fetch.adding import add_release

    release, path, is_new, yanked_for, shortfall = add_release(
        options.version,
        index_url=options.index_url,
        into_source=options.into_source,
        progress=show_progress,
    )
    if shortfall:
        tell(shortfall)
    if options.format == "json":
        print_json({"release": release, "path": str(path), "added": is_new, "yanked": yanked_for})
    elif is_new:
        print_line(f"Added vLLM {release} to {path.parent}.")
        if yanked_for is not None:
            print_line(
                "It is yanked, so pip and uv install it only where it is pinned. "
                f"The reason: {yanked_for or 'none is given.'}"
            )
    else:
        print_line(f"vLLM {release} comes with this package.")
    return 0


def run_list(options: argparse.Namespace) -> int:
    from ..index.fetch.builds import with_all_builds
    from ..index.storage.index import Index

    rows = [
        {
            "release": each.header.release,
            "uploaded": each.header.uploaded,
            "origin": "cache" if each.is_added else "package",
        }
        for each in with_all_builds(Index.load()).stored
    ]
    if options.format == "json":
        print_json({"releases": rows})
    else:
        for row in rows:
            print_line(f"{row['release']:<9} {row['uploaded'] or '':<12}{row['origin']}")
    return 0
