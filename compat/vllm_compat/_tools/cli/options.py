"""Options that several commands take."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

AddParser = Callable[..., argparse.ArgumentParser]
Record = TypeVar("Record", bound="DataclassInstance")


def as_record(kind: type[Record], options: argparse.Namespace) -> Record:
    """Each field from the option of its name."""
    return kind(**{each.name: getattr(options, each.name) for each in dataclasses.fields(kind)})


def add_fetch_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fetch", action="store_true", help="download the releases that the index lacks"
    )


def add_source_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--vllm-source",
        metavar="PATH",
        help=f"{purpose} a vLLM checkout, or `installed` for this environment's package",
    )
