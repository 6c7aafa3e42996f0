"""Calls through the adapters and patches, and the same by hand."""

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from peers import Pair, is_in
from vllm_compat import PatchSet, adapt_call, adapt_override, vllm_version_matches


def version_check() -> Iterator[Pair]:
    yield Pair(
        "vllm_version_matches", lambda: vllm_version_matches(">=0.20"), lambda: is_in(">=0.20")
    )


def calls() -> Iterator[Pair]:
    def target(size: int) -> None: ...

    def by_hand(size: int, use_mla: bool) -> None:
        if is_in("<0.11"):
            raise AssertionError(use_mla)
        target(size=size)

    adapted = adapt_call(target, neutral={"use_mla": False})
    yield Pair(
        "adapt_call, dropping a keyword",
        lambda: adapted(size=1, use_mla=False),
        lambda: by_hand(size=1, use_mla=False),
    )


class Upstream:
    def run(self, first: int, inserted: int = 0, last: int = 0) -> None: ...


class Adapted(Upstream):
    @adapt_override
    def run(self, first: int, last: int = 0) -> None:  # type: ignore[override]
        return super().run(first, last)


class Branching(Upstream):
    def run(self, first: int, inserted: int = 0, last: int = 0) -> None:
        if is_in("<0.11"):
            return super().run(first, last)
        return super().run(first, inserted, last)


def overrides() -> Iterator[Pair]:
    ours: Any = Adapted()
    peer = Branching()
    yield Pair(
        "adapt_override, carrying an argument", lambda: ours.run(1, 2, 3), lambda: peer.run(1, 2, 3)
    )
    yield Pair(
        "adapt_override, the same by keyword",
        lambda: ours.run(1, inserted=2, last=3),
        lambda: peer.run(1, inserted=2, last=3),
    )


def patches() -> Iterator[Pair]:
    def target(size: int) -> None: ...

    def unpatched(size: int) -> None: ...

    module: Any = ModuleType("patched")
    sys.modules["patched"] = module
    module.target, module.by_hand = target, lambda size: unpatched(size)
    patch_set = PatchSet("benchmark")
    patch_set.wrap("patched:target", reason="to be timed")(lambda original, size: original(size))
    patch_set.apply()
    yield Pair("PatchSet.wrap", lambda: module.target(1), lambda: module.by_hand(1))

    def newer(size: int, inserted: int, last: int) -> None: ...

    def twin(size: int, inserted: int, last: int) -> None: ...

    def branching(size: int, inserted: int, last: int) -> None:
        if is_in("<0.11"):
            raise AssertionError(inserted)
        twin(size, inserted, last)

    module.newer, module.newer_by_hand = newer, branching
    adapted = PatchSet("adapted")
    wrap = adapted.wrap("patched:newer", reason="to be timed", hints=["inserted"])
    wrap(lambda original, size, last: original(size, last))
    adapted.apply()
    yield Pair(
        "PatchSet.wrap, carrying an argument",
        lambda: module.newer(1, 2, 3),
        lambda: module.newer_by_hand(1, 2, 3),
    )


PAIRS = (version_check, calls, overrides, patches)
