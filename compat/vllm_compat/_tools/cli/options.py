"""Options that several commands take."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from ..._core.errors import UsageError
from ..._core.ranges import in_range, parse_range
from ..index.fetch.builds import as_build, cached_builds, with_builds
from ..index.model.releases import Releases
from ..index.storage.index import Index
from ..project.admitted import is_range as is_range
from .output import printable, show_progress

AddParser = Callable[..., argparse.ArgumentParser]


def add_source_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--vllm-source",
        metavar="PATH",
        help=f"{purpose} a vLLM checkout, or `installed` for this environment's package",
    )


def load_index(*choices: str | None) -> Index:
    """The releases, and the builds that these options name. A range holds only releases."""
    lists = [text for text in choices if text and not is_range(text)]
    words = " ".join(lists).replace(",", " ").split()
    named = sorted({build for word in words if (build := as_build(word))})
    index, cached = Index.load(), cached_builds()
    for build in named:
        if build not in cached:
            release = index.releases[index.position(str(build))]
            print(
                f"vllm-compat: vLLM {build} is not in the index, so {release} stands in for it. "
                f"For the build itself, run `vllm-compat index add {build}`.",
                file=sys.stderr,
            )
    return with_builds(index, [cached[build] for build in named if build in cached])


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


def chosen_releases(index: Index, text: str | None) -> Releases:
    """The releases in a range or a list, or all of them."""
    versions = index.versions()
    if text is None:
        return Releases.of(versions.values())
    listed = text.replace(",", " ").split()
    if listed and not is_range(text):
        return Releases.of(map(index.position, listed))
    wanted = [parse_range(each) for each in text.split(" or ")]
    chosen = Releases.of(
        position
        for version, position in versions.items()
        if any(in_range(version, each) for each in wanted)
    )
    if not chosen:
        raise UsageError(
            f"No indexed release is in {text}. The index has {min(versions)} to {max(versions)}; "
            "add a later one with `vllm-compat index add VERSION`."
        )
    return chosen
