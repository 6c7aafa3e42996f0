"""Options that several commands take."""

import argparse
from collections.abc import Callable

from .._index.index import Index
from .output import show_progress

AddParser = Callable[..., argparse.ArgumentParser]


def add_source_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--vllm-source",
        metavar="PATH",
        help=f"{purpose} a vLLM checkout, or `installed` for this environment's package",
    )


def with_source(index: Index, source: str) -> tuple[Index, int]:
    from .._index.trees import with_tree

    return with_tree(index, source, show_progress)
