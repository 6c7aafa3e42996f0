"""A folder's nearest project: its `[tool.vllm-compat]`, and the range of vLLM that it declares."""

import contextlib
import functools
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..._core.errors import UsageError
from ..base.feedback import Tell
from .admitted import Admitted
from .declared import Declared, Reading, declared_range
from .ignores import Ignore, from_settings, repository_of
from .keys import BOOLEAN, STRING, STRINGS, TABLE, TABLE_OF_STRINGS, Kind, check_keys
from .manifests import UNREADABLE, read_toml
from .requirements import read_text

FORMAT = 1
_KINDS = {
    "version": Kind("a number", lambda value: isinstance(value, int)),
    "vllm": STRING,
    "baseline": STRING,
    "exclude": STRINGS,
    "ignore": STRINGS,
    "patch-helpers": STRINGS,
    "ranges": TABLE_OF_STRINGS,
    "strict": BOOLEAN,
    "verify": TABLE,
}
_SIGNS_OF_A_PACKAGE = {
    "setup.py": re.compile(r"\b(setuptools|distutils|skbuild|install_requires)\b"),
    "setup.cfg": re.compile(r"^\[(options|metadata)\]", re.MULTILINE),
}


@dataclass(frozen=True)
class Settings:
    root: Path
    vllm: Declared | None = None
    exclude: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    ranges: dict[str, str] = field(default_factory=dict)
    """By a pattern of paths."""
    baseline: Path | None = None
    verify: dict[str, Any] = field(default_factory=dict)
    """As it is written. That command reads it."""
    doubts: tuple[str, ...] = ()
    """Each declaration that can't be read or that disagrees. With any, the range is a guess."""
    table_folder: Path | None = None
    """Where its `[tool.vllm-compat]` is, which may be in a project around it."""
    is_stated: bool = False
    """Whether a manifest makes the folder a project, and not only a requirements file."""
    strict: bool = False
    patch_helpers: list[str] = field(default_factory=list)
    """The addresses of what puts a class's members, or a function, onto something of vLLM's."""

    @property
    def excluded(self) -> Ignore:
        return self.matching(self.exclude, "exclude")

    def matching(self, patterns: list[str], key: str) -> Ignore:
        return from_settings(self.table_folder or self.root, patterns, key)

    def require_certain_range(self) -> None:
        if self.doubts:
            raise UsageError(
                f"{' '.join(self.doubts)} No edit is made on a guessed range. "
                "State yours with --vllm, or as `vllm` in [tool.vllm-compat]."
            )


def read_settings(start: Path) -> Settings:
    """Those of the nearest project at or above a path, within its repository."""
    return SettingsFinder().of(start)


class SettingsFinder:
    """It reads each folder once. Given the checker's `codes`, it holds `ignore` to them."""

    def __init__(self, codes: Collection[str] = ()) -> None:
        self._in_folder = functools.cache(functools.partial(_in_folder, codes=codes))
        self._num_wheels = functools.cache(lambda folder: len([*folder.glob("*.dist-info")]))

    def of(self, start: Path) -> Settings:
        start = Path(os.path.abspath(start))
        if found := self._nearest(start, ""):
            return found
        return Settings(repository_of(start) or Path(start.anchor))

    def of_member(self, start: Path) -> Settings:
        """For a folder that wasn't named itself, so that its trouble holds back no other."""
        start = Path(os.path.abspath(start))
        try:
            return self.of(start)
        except UsageError as error:
            manifests = ("pyproject.toml", "setup.cfg")
            folders = (start, *start.parents)
            roots = (f for f in folders if any(os.path.isfile(f / name) for name in manifests))
            return Settings(next(roots, start), doubts=(f"{str(error).rstrip('.')}.",))

    def _nearest(self, folder: Path, child: str) -> Settings | None:
        # Among many unpacked wheels, the range depends on which package is asked about.
        own = self._in_folder(folder, child if self._num_wheels(folder) > 1 else "")
        if folder == folder.parent or os.path.exists(folder / ".git") or (own and own.table_folder):
            return own
        if own is None:
            return self._nearest(folder.parent, folder.name)
        outer = None
        with contextlib.suppress(UsageError):  # another project's trouble
            outer = self._nearest(folder.parent, folder.name)
        if outer is None:
            return own
        if not own.is_stated and _is_part_of(own, outer):
            return outer
        return replace(
            outer, root=folder, vllm=own.vllm, doubts=own.doubts, is_stated=own.is_stated, verify={}
        )


def _is_part_of(own: Settings, outer: Settings) -> bool:
    """A pin in `tests/requirements.txt` is the developers'. One outside the range is another's."""
    if own.vllm is None:
        return outer.is_stated or not own.doubts
    if outer.vllm is None or not outer.is_stated:
        return False
    return not (own.vllm.admitted & outer.vllm.admitted).is_empty()


def _in_folder(folder: Path, child: str, codes: Collection[str]) -> Settings | None:
    path = folder / "pyproject.toml"
    has_pyproject = os.path.isfile(path)
    try:
        document = read_toml(path) if has_pyproject else {}
        tools = document.get("tool", {})
        own = dict(tools.get("vllm-compat", {}))
    except UNREADABLE as error:
        raise UsageError(f"Can't read {path}: {error}") from None
    _validate(own, f"[tool.vllm-compat] in {path}", codes)
    stated = Reading(Declared((own["vllm"],), path)) if "vllm" in own else None
    reading = stated or declared_range(folder, folder / child)
    is_stated = bool(
        {"project", "build-system"} & {*document} or {"poetry", "vllm-compat"} & {*tools}
    )
    is_stated = is_stated or _has_setup(folder)
    if not (has_pyproject or is_stated or reading.declared or reading.doubts):
        return None
    return Settings(
        folder,
        reading.declared,
        own.get("exclude", []),
        own.get("ignore", []),
        own.get("ranges", {}),
        folder / own["baseline"] if "baseline" in own else None,
        own.get("verify", {}),
        reading.doubts,
        folder if "vllm-compat" in tools else None,
        is_stated,
        own.get("strict", False),
        own.get("patch-helpers", []),
    )


def _has_setup(folder: Path) -> bool:
    """A package may have a module named `setup`, and a `setup.cfg` may only be a linter's."""
    for name, sign in _SIGNS_OF_A_PACKAGE.items():
        with contextlib.suppress(OSError):
            if os.path.isfile(folder / name) and sign.search(read_text(folder / name)):
                return True
    return False


def _validate(own: dict[str, Any], where: str, codes: Collection[str]) -> None:
    if own.get("version", FORMAT) != FORMAT:
        raise UsageError(f"{where} has version {own['version']}. Upgrade vllm-compat.")
    check_keys(own, _KINDS, where)
    try:
        Admitted.parse(own.get("vllm", ">=0"))
    except UsageError as error:
        raise UsageError(f"In {where}, {error}") from None
    for code in own.get("ignore", []):
        if codes and code not in codes:
            raise UsageError(f"{where} ignores {code!r}, which is none of {', '.join(codes)}.")
    for address in own.get("patch-helpers", []):
        names = address.replace(":", ".", 1).split(".")
        if len(names) < 2 or not all(map(str.isidentifier, names)):
            raise UsageError(
                f"In {where}, patch-helpers has {address!r}, which is no address of a class or "
                'function. Write it as you import it, such as "patchlib.Patch".'
            )


def stated_range(given: str | None, tell: Tell, start: Path = Path()) -> str | None:
    """The option if it is given, or else the range of the project at `start`."""
    if given is not None:
        return given
    settings = read_settings(start)
    for doubt in settings.doubts:
        tell(doubt)
    return settings.vllm.text if settings.vllm else None
