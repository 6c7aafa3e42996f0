"""What all commands share in writing their output."""

import argparse
import json
import re
import sys
from collections.abc import Iterable
from typing import TypeVar

from ..base.feedback import Feedback

Item = TypeVar("Item")


def add_format_option(parser: argparse.ArgumentParser, *more: str) -> None:
    parser.add_argument("--format", choices=("text", "json", *more), default="text")


def print_json(document: dict[str, object]) -> None:
    print(json.dumps(document, indent=2))


def printable(text: str) -> str:
    """Escape what a terminal would act on, such as escape sequences and line breaks."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def as_code(text: str) -> str:
    """For markdown, where nothing in a code span can become a link, a tag or a mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {printable(text)} {fence}"


def print_line(*parts: str | tuple[str, str]) -> None:
    """Each part is text, or text and its style. Styles show on a terminal only."""
    pairs = [(part, "") if isinstance(part, str) else part for part in parts]
    if sys.stdout.isatty():
        import rich
        from rich.text import Text

        line = Text.assemble(*((printable(text), style) for text, style in pairs))
        rich.get_console().print(line, soft_wrap=True)
    else:
        print("".join(printable(text) for text, _ in pairs))


def show_progress(
    items: Iterable[Item], total: int, label: str, unit: str = "files"
) -> Iterable[Item]:
    """A bar on a terminal, and otherwise one line. Both go to stderr."""
    if not sys.stderr.isatty():
        print(f"{label} {total} {unit}...", file=sys.stderr)
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)


def tell(text: str) -> None:
    print(f"vllm-compat: {printable(text)}", file=sys.stderr)


FEEDBACK = Feedback(show_progress, tell)


def show_diff(diff: bytes) -> None:
    """Its own bytes for a file or a pipe, and for a terminal only what is harmless there."""
    if not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(diff)
        return
    for line in diff.splitlines():
        print(printable(line.decode(errors="replace").expandtabs()))
