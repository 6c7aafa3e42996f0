"""From the releases that a user names to an index and its positions."""

import contextlib
from collections.abc import Iterable

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from ...._core.errors import UsageError
from ...._core.ranges import in_range, is_range, parse_range
from ...base.feedback import Tell
from ..model.releases import Releases
from ..storage.index import Index
from .builds import cached_builds, is_build, with_builds


def load_index(*choices: str | None, tell: Tell) -> Index:
    """The releases, and the builds that these options name. A range holds only releases."""
    return with_named_builds(Index.load(), named_versions(filter(None, choices)), tell)


def named_versions(texts: Iterable[str]) -> list[Version]:
    """Those in the texts that are lists, in order. Choosing refuses a word that is no version."""
    named = set()
    for word in " ".join(text for text in texts if not is_range(text)).replace(",", " ").split():
        with contextlib.suppress(InvalidVersion):
            named.add(Version(word))
    return sorted(named)


def ranges_among(texts: Iterable[str]) -> list[SpecifierSet]:
    return [parse_range(each) for text in texts if is_range(text) for each in text.split(" or ")]


def is_in_a_range(version: Version, ranges: Iterable[SpecifierSet]) -> bool:
    return any(in_range(version, each) for each in ranges)


def with_named_builds(index: Index, named: Iterable[Version], tell: Tell) -> Index:
    known, cached = index.versions(), cached_builds()
    builds = [each for each in named if is_build(each) and each not in known]
    for build in builds:
        if build not in cached:
            release = index.releases[index.position(str(build))]
            tell(
                f"vLLM {build} is not in the index, so {release} stands in for it. "
                f"For the build itself, pass --fetch, or run `vllm-compat index add {build}`."
            )
    return with_builds(index, [cached[build] for build in builds if build in cached])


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
        position for version, position in versions.items() if is_in_a_range(version, wanted)
    )
    if not chosen:
        raise UsageError(
            f"No indexed release is in {text}. The index has {min(versions)} to {max(versions)}; "
            "add a later one with --fetch, or with `vllm-compat index add VERSION`."
        )
    return chosen
