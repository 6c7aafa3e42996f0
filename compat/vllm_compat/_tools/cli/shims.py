"""`vllm-compat shims`."""

import argparse

from .options import AddParser
from .output import add_format_option, print_json, print_line, tell


def add_parser(add: AddParser) -> None:
    parser = add("shims", help="the shims, and which of them a range no longer needs")
    parser.add_argument("--vllm", help="a release, a list or a range; by default the project's")
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..._shims.common.retiring import plain_spelling, shapes_on
    from ..._shims.registry import SHIMS
    from ..index.fetch.choosing import chosen_releases
    from ..index.storage.index import Index
    from ..project.settings import stated_range

    index = Index.load()
    releases = index.names(chosen_releases(index, stated_range(options.vllm, tell) or ">=0.11"))
    rows = [
        (shim, shapes_on(shim, releases), plain_spelling(shim, releases)) for shim in SHIMS.values()
    ]
    if options.format == "json":
        shims = [
            {
                "name": shim.name,
                "exports": list(shim.exports),
                "needed": instead is None,
                "instead": instead,
                "shapes": [
                    {"releases": each.releases, "state": each.state, "found": each.description}
                    for each in shapes
                ],
            }
            for shim, shapes, instead in rows
        ]
        print_json({"releases": releases, "shims": shims})
        return 0
    for shim, shapes, instead in rows:
        verdict = ("can retire", "green") if instead else ("needed", "yellow")
        print_line((", ".join(shim.exports), "bold"), ": ", verdict)
        for shape in shapes:
            print_line(f"  {shape.releases:<26}{shape.state:<13}{shape.description}")
        if instead:
            print_line(f"  Instead: {instead}")
    return 0
