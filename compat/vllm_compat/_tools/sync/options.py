"""What a run of `sync` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SyncOptions:
    """`old` is `--from`, and `new` is `--to`. Each other field is the flag of that name."""

    paths: Sequence[str]
    new: str
    old: str | None = None
    vllm_source: str | None = None
    vllm: str | None = None
    sha256: str | None = None
    fetch: bool = False
    diff: bool = False
