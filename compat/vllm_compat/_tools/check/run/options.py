"""What a run of `check` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """Each field is the command's flag of that name."""

    paths: Sequence[str]
    changed: bool = False
    vllm: str | None = None
    since: str | None = None
    vllm_source: str | None = None
    fetch: bool = False
    by_commit: bool = False
    strict: bool = False
    verbose: bool = False
    fix: bool = False
    """Also true with `diff` or `prune`."""
    diff: bool = False
    prune: bool = False
    unsafe_fixes: bool = False
    baseline: str | None = None
    write_baseline: str | None = None
    no_baseline: bool = False
    no_cache: bool = False
