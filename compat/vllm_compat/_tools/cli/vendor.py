"""`vllm-compat vendor`."""

import argparse
import keyword
import re
from pathlib import Path

from ..._core.errors import UsageError
from .options import AddParser
from .output import add_format_option

_ADDRESS = re.compile(r"vllm(\.[^\W\d]\w*)+(:[^\W\d]\w*)?")
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")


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
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from .vendoring import vendored

    for text in options.modules:
        if not _ADDRESS.fullmatch(text):
            raise UsageError("Name each module as in an import, such as vllm.v1.sample.sampler.")
    if options.sha256 is not None and not _SHA256.fullmatch(options.sha256):
        raise UsageError("--sha256 takes 64 hexadecimal digits.")
    folder = Path(options.into)
    is_a_name = folder.name.isidentifier() and not keyword.iskeyword(folder.name)
    if not is_a_name or folder.name == "vllm" or folder.is_file():
        raise UsageError("--into takes a folder that can be imported, such as mine/_vllm.")
    if not folder.parent.is_dir():
        raise UsageError(
            f"There is no folder {folder.parent}. --into takes a path in your package."
        )
    return vendored(options, folder)
