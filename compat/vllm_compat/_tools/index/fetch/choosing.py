"""From the releases that a user names to an index and its positions."""

from ...._core.errors import UsageError
from ...._core.ranges import in_range, is_range, parse_range
from ...base.feedback import Tell
from ..model.releases import Releases
from ..storage.index import Index
from .builds import as_build, cached_builds, with_builds


def load_index(*choices: str | None, tell: Tell) -> Index:
    """The releases, and the builds that these options name. A range holds only releases."""
    lists = [text for text in choices if text and not is_range(text)]
    words = " ".join(lists).replace(",", " ").split()
    named = sorted({build for word in words if (build := as_build(word))})
    index, cached = Index.load(), cached_builds()
    for build in named:
        if build not in cached:
            release = index.releases[index.position(str(build))]
            tell(
                f"vLLM {build} is not in the index, so {release} stands in for it. "
                f"For the build itself, run `vllm-compat index add {build}`."
            )
    return with_builds(index, [cached[build] for build in named if build in cached])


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
