"""Patterns of paths, as git reads them in `.gitignore`."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec, PathSpec

from ..._core.errors import UsageError


class Ignore(NamedTuple):
    folder: Path
    """Absolute. The patterns are relative to it."""
    patterns: GitIgnoreSpec


def from_settings(root: Path, lines: Iterable[str], key: str) -> Ignore:
    try:
        return Ignore(root, GitIgnoreSpec.from_lines(lines))
    except ValueError as error:
        raise UsageError(f"Can't read `{key}` in [tool.vllm-compat]: {error}") from None


def gitignore(folder: Path) -> tuple[Ignore, ...]:
    path = folder / ".gitignore"
    if not os.path.isfile(path):
        return ()
    try:
        lines = path.read_text("utf-8-sig", "surrogateescape").splitlines()
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error}") from None
    patterns = GitIgnoreSpec.from_lines([])
    for line in lines:
        with contextlib.suppress(ValueError):  # to git, an invalid pattern matches nothing
            patterns += GitIgnoreSpec.from_lines([line])
    return (Ignore(Path(os.path.abspath(folder)), patterns),)


def repository_of(path: Path) -> Path | None:
    absolute = Path(os.path.abspath(path))
    return next((each for each in (absolute, *absolute.parents) if (each / ".git").exists()), None)


def ignores_above(folder: Path) -> tuple[Ignore, ...]:
    """Those of the repository that bear on a folder, the outermost first."""
    absolute, repository = Path(os.path.abspath(folder)), repository_of(folder)
    above = [each for each in absolute.parents if repository and each.is_relative_to(repository)]
    inherited = tuple(each for parent in reversed(above) for each in gitignore(parent))
    return () if is_ignored(absolute, inherited) else inherited  # the user named it all the same


def is_ignored(path: Path, ignores: Iterable[Ignore]) -> bool:
    """The last pattern that matches decides."""
    verdict = False
    for folder, patterns in ignores:
        absolute = Path(os.path.abspath(path)) if patterns else None
        if absolute and absolute.is_relative_to(folder):
            relative = absolute.relative_to(folder)
            if path.is_dir():  # GitIgnoreSpec's own order of patterns is right only for files
                included = PathSpec(patterns.patterns).check_file(f"{relative}/").include
            else:
                included = patterns.check_file(relative).include
            verdict = verdict if included is None else included
    return verdict
