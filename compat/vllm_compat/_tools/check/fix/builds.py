"""The builds of vLLM that a range admits, whether or not the index has them."""

import bisect
from collections.abc import Iterable, Iterator

from packaging.version import Version

from ...index.model.releases import Releases
from ...index.storage.index import Index
from ...project.admitted import Admitted, around

_SUFFIXES = ("", ".dev0", "rc1.dev1", "rc1", ".post1")
_LABELS = ("", "+cpu")


def builds_around(bounds: Iterable[Version]) -> list[Version]:
    """Some from each stretch that these mark off.

    So a comparison with one of the bounds that holds for all of these in a range holds throughout.
    """
    bounds = list(bounds)
    publics = [f"{release}{suffix}" for release in around(bounds) for suffix in _SUFFIXES]
    publics += [text for bound in bounds for text in _from_a_suffix_on(bound)]
    return [Version(public + label) for public in dict.fromkeys(publics) for label in _LABELS]


def _from_a_suffix_on(bound: Version) -> Iterator[str]:
    if bound.public == bound.base_version:
        return
    yield bound.public
    if bound.dev is not None:
        yield f"{bound.public.rpartition('.')[0]}.dev{bound.dev + 1}"
    elif bound.post is not None:
        yield f"{bound.public.rpartition('.')[0]}.post{bound.post + 1}.dev0"
    elif bound.pre is not None:
        yield f"{bound.base_version}{bound.pre[0]}{bound.pre[1] + 1}.dev0"


def admits(admitted: Admitted, build: Version) -> bool:
    """As `require_vllm` reads the range, or as pip does."""
    by_pip = (each.contains(build, prereleases=True) for each in admitted.alternatives)
    return build in admitted or any(by_pip)


class Enclosure:
    """The indexed releases that speak for a range.

    A version between two of them, such as a build of vLLM's main, may have the API of either.
    """

    def __init__(self, admitted: Admitted, index: Index) -> None:
        positions = index.versions()
        known, near = sorted(positions), set[Version]()
        self.has_older = self.has_newer = False
        for version in admitted.samples(known):
            place = bisect.bisect_left(known, version)
            if version in positions:
                near.add(version)
            elif place == 0:
                self.has_older = True
            elif place == len(known):
                self.has_newer = True
            else:
                near.update(known[place - 1 : place + 1])
        self.releases = Releases.of(positions[each] for each in near)

    @property
    def is_whole(self) -> bool:
        return not self.has_older and not self.has_newer
