"""`vllm-compat matrix`."""

import argparse
import re

from ..._core.errors import UsageError
from .options import AddParser, chosen_releases, is_range, load_index, stated_range
from .output import print_json


def add_parser(add: AddParser) -> None:
    parser = add("matrix", help="a tox or GitHub Actions matrix of real vLLM releases")
    parser.add_argument("--vllm", help="a list of releases, or a range for each minor's last patch")
    parser.add_argument("--python", help="such as 3.12; by default the oldest from 3.11 that fits")
    parser.add_argument(
        "--extra", action="append", default=[], help="an extra of your project to install"
    )
    parser.add_argument("--format", choices=("tox", "github", "json"), default="tox")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from ..matrix.configs import github_workflow, tox_file
    from ..matrix.environments import OLDEST_SUPPORTED, environments, last_patches

    if options.python is not None and not re.fullmatch(r"3\.\d+", options.python):
        raise UsageError(f"{options.python!r} is not a Python version such as 3.12.")
    for extra in options.extra:
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", extra):
            raise UsageError(f"{extra!r} is not the name of an extra.")
    wanted = stated_range(options.vllm)
    index = load_index(wanted)
    releases = chosen_releases(index, wanted)
    if local := [name for name in index.names(releases) if "+" in name]:
        raise UsageError(f"A lean environment can't install {local[0]}, which PyPI doesn't have.")
    if wanted is None or is_range(wanted):
        releases = last_patches(index, releases)
    if not releases or releases.before(index.position(str(OLDEST_SUPPORTED))):
        raise UsageError(f"Lean environments start at vLLM {OLDEST_SUPPORTED}.")
    chosen = environments(index, releases, options.python)
    if options.format == "json":
        print_json({"include": [vars(each) for each in chosen]})
    else:
        project = ("-e", f".[{','.join(options.extra)}]" if options.extra else ".")
        print((tox_file if options.format == "tox" else github_workflow)(chosen, project), end="")
    return 0
