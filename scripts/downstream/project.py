"""What a real plugin's module provides, and what it works with."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vllm_compat._tools.index.fetch.choosing import chosen_releases, load_index
from vllm_compat._tools.matrix.running import BuildError, LeanEnvironment
from vllm_compat._tools.project.environments import environments
from vllm_compat._tools.verify.stored import Column

ROOT = Path(__file__).parents[2]


class TrialError(Exception):
    """It ends one project's trial, and the others go on."""


class Environments:
    """One for each release, built at its first use. No plugin is installed, so all can share it."""

    def __init__(self, folder: Path, *, are_built: bool) -> None:
        self._folder, self._are_built = folder, are_built
        self._by_release: dict[str, LeanEnvironment] = {}

    def of(self, release: str) -> LeanEnvironment:
        if release not in self._by_release:
            index = load_index(release, tell=print)
            [wanted] = environments(index, chosen_releases(index, release))
            lean = LeanEnvironment(wanted, self._folder / release)
            try:
                if not self._are_built:
                    lean.build(["-e", str(ROOT)])
            except BuildError:
                raise TrialError(f"The environment of vLLM {release} couldn't be built.") from None
            self._by_release[release] = lean
        return self._by_release[release]


@dataclass(frozen=True)
class Trial:
    folder: Path
    """The project's own, and empty at first."""
    releases: Sequence[str]
    """Those to prove it on."""
    environments: Environments

    def verify(
        self, tree: Path, release: str, *flags: str, variables: Mapping[str, str] | None = None
    ) -> Column:
        """In an unpacked wheel, with the settings of a `pyproject.toml` there.

        The tree holds its entry points, so on the path it counts as installed.
        """
        name = f"{tree.name}-{release}"
        path = os.pathsep.join(map(str, [ROOT / "compat", tree, self.dependencies]))
        return self.environments.of(release).verify(
            self.folder / f"{name}.json",
            ["--logs", str(self.folder / name), *flags],
            {**(variables or {}), "PYTHONPATH": path},
            cwd=tree,
        )

    @property
    def dependencies(self) -> Path:
        """Where to unpack what the plugin needs beyond vLLM's own packages."""
        return self.folder / "dependencies"


@dataclass(frozen=True, kw_only=True)
class Project:
    name: str
    releases: tuple[str, ...]
    prove: Callable[[Trial], None]
    """It prints its results, and raises `TrialError` unless they are as they should be."""
