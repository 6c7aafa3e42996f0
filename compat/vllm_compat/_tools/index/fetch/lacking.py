"""What `--fetch` does: add the releases that a command is asked for, and the index lacks."""

from collections.abc import Container, Sequence

from packaging.version import Version

from ...base.feedback import Feedback
from ..storage.index import Index
from .adding import Downloader
from .builds import cached_builds, is_build
from .choosing import is_in_a_range, named_versions, ranges_among

_BEFORE_ALL = Version("0")


def fetch_lacking(texts: Sequence[str], at_hand: Container[Version], feedback: Feedback) -> None:
    """Each text is a release, a list or a range. The builds `at_hand` need no download."""
    indexed = Index.load().versions()
    known = {*indexed, *cached_builds()}
    named = [each for each in named_versions(texts) if each not in known and each not in at_hand]
    ranges = ranges_among(texts)
    if not named and not ranges:
        return
    downloader = Downloader(None, feedback.progress)
    wanted = {downloader.wheel(version).version for version in named}
    # A range without a start doesn't ask for the releases from before the index's time.
    with_a_start = [each for each in ranges if not is_in_a_range(_BEFORE_ALL, [each])]
    oldest = min(indexed)
    for version, wheel in downloader.wheels.items():
        is_lacking = version not in known and not is_build(version) and not wheel.is_yanked
        if is_lacking and is_in_a_range(version, ranges if version > oldest else with_a_start):
            wanted.add(version)
    for version in sorted(wanted):  # each one's moves start from the one before
        feedback.tell(f"Fetching vLLM {version}.")
        if shortfall := downloader.add(version).shortfall:
            feedback.tell(shortfall)
