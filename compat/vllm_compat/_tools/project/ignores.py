"""What git ignores, and patterns of paths as it reads them in `.gitignore`."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec, PathSpec

from ..._core.errors import UsageError

_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class Ignore(NamedTuple):
    folder: Path
    """Absolute. The patterns are relative to it."""
    patterns: GitIgnoreSpec


def from_settings(root: Path, lines: Iterable[str], key: str) -> Ignore:
    try:
        return Ignore(root, _compiled(lines))
    except (ValueError, re.error) as error:
        raise UsageError(f"Can't read `{key}` in [tool.vllm-compat]: {error}") from None


def _compiled(lines: Iterable[str]) -> GitIgnoreSpec:
    """To git, `a/**` is what `a` holds. pathspec takes it for `a` too, which nothing takes back."""
    return GitIgnoreSpec.from_lines(re.sub(r"/\*\*\s*$", "/**/*", line) for line in lines)


def ignored_by_git(folder: Path) -> set[Path] | None:
    """The untracked files and folders below it that git ignores, or None if git can't say."""
    repository = repository_of(Path(os.path.realpath(folder)))
    if repository is None:
        return None
    # A hook's variables describe the repository that runs it, which may be another.
    variables = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    variables["GIT_CEILING_DIRECTORIES"] = str(repository.parent)
    git = ["git", "-c", "core.fsmonitor=", "-C", str(folder)]  # a monitor is a program to run
    listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
    try:
        done = subprocess.run([*git, *listing], env=variables, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    ignored = {folder / os.fsdecode(name) for name in done.stdout.split(b"\0") if name}
    return None if folder in ignored else ignored  # the user named it all the same


def gitignore(folder: Path) -> tuple[Ignore, ...]:
    return _patterns(folder, folder / ".git/info/exclude") + _patterns(
        folder, folder / ".gitignore"
    )


def _patterns(folder: Path, path: Path) -> tuple[Ignore, ...]:
    if not os.path.isfile(path):
        return ()
    try:
        lines = path.read_text("utf-8-sig", "surrogateescape").splitlines()
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error}") from None
    patterns = GitIgnoreSpec.from_lines([])
    for line in lines:
        with contextlib.suppress(ValueError, re.error):  # to git, it matches nothing
            patterns += _compiled([line])
    return (Ignore(Path(os.path.abspath(folder)), patterns),)


def repository_of(path: Path) -> Path | None:
    absolute = Path(os.path.abspath(path))
    folders = (absolute, *absolute.parents)
    return next((each for each in folders if os.path.exists(each / ".git")), None)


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
