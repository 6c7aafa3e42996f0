"""Options that several commands take."""

import argparse
import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..index.storage.index import Index
from .output import printable, show_progress

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

AddParser = Callable[..., argparse.ArgumentParser]
Record = TypeVar("Record", bound="DataclassInstance")


def as_record(kind: type[Record], options: argparse.Namespace) -> Record:
    """Each field from the option of its name."""
    return kind(**{each.name: getattr(options, each.name) for each in dataclasses.fields(kind)})


def add_source_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--vllm-source",
        metavar="PATH",
        help=f"{purpose} a vLLM checkout, or `installed` for this environment's package",
    )


def with_source(index: Index, source: str) -> tuple[Index, int]:
    from ..index.fetch.trees import with_tree

    return with_tree(index, source, show_progress)


def stated_range(given: str | None) -> str | None:
    """The option if it is given, or else the range of the project in this folder."""
    from ..project.settings import read_settings

    if given is not None:
        return given
    settings = read_settings(Path())
    for doubt in settings.doubts:
        print(f"vllm-compat: {printable(doubt)}", file=sys.stderr)
    return settings.vllm.text if settings.vllm else None
