"""The records with which a shim is declared, once, in the `spec.py` beside its code.

A spec is plain data and a probe, and imports no vLLM until the probe runs. Its ranges never steer
a shim; the tests hold them against what the probe finds in real releases.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .._core.version import constant_for_dynamo
from .features import Feature

State = Literal["native", "bridged", "unavailable"]


@dataclass(frozen=True)
class Shape:
    """One of the forms that vLLM has had where the shim meets it."""

    key: str
    releases: str
    state: State
    description: str


@dataclass(frozen=True)
class PlainSpelling:
    """What to write instead of the shim, in a backend that stays within `releases`."""

    releases: str
    advice: str


@dataclass(frozen=True)
class BaseClass:
    """An export that backends derive from, in place of vLLM's class at `upstream`."""

    name: str
    upstream: str
    adapted: tuple[str, ...]
    """The members that the shim makes work on every release."""
    relayed: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Those whose overrides get their arguments by name, each with the ones that it supplies."""


@dataclass(frozen=True)
class Compared:
    """A feature that reaches the shim, and under which a test compares it with vLLM's own code."""

    feature: Feature
    releases: str = ">=0.11"
    """Where vLLM has the feature."""
    refused: str | None = None
    """Where, among those, the shim raises `UnsupportedError`. Elsewhere the two are equal."""


@dataclass(frozen=True, kw_only=True)
class Shim:
    name: str
    """Also the name of its folder."""
    exports: Mapping[str, str]
    """Each public name, with the module of that folder that defines it."""
    upstream: tuple[str, ...]
    remedy: str
    detect: Callable[[], str]
    """Looks at the installed vLLM, changes nothing, and gives the key of a shape."""
    shapes: tuple[Shape, ...]
    plain: tuple[PlainSpelling, ...] = ()
    bases: tuple[BaseClass, ...] = ()
    builds: Mapping[str, str] = field(default_factory=dict)
    """Each export that passes its other keywords to a record of vLLM's, with that record."""
    compared: tuple[Compared, ...] = ()

    def __post_init__(self) -> None:
        _declared[self.name] = self

    @property
    def title(self) -> str:
        return next(iter(self.exports))

    def shape(self, key: str) -> Shape:
        return next(shape for shape in self.shapes if shape.key == key)

    def found(self) -> str:
        """The key of the installed vLLM's shape. The first call probes, and marks the shim used."""
        return _found(self.name)


@dataclass(frozen=True, kw_only=True)
class ShimStatus:
    """What one shim found in the installed vLLM."""

    name: str
    state: State
    found: str


_declared: dict[str, Shim] = {}
decisions: dict[str, Shape] = {}


@constant_for_dynamo  # by name, since Dynamo calls it only with constants
def _found(name: str) -> str:
    if name not in decisions:
        shim = _declared[name]
        decisions[name] = shim.shape(shim.detect())
    return decisions[name].key


def active_shims() -> list[ShimStatus]:
    """The shims that this process has used so far, and what each found in vLLM."""
    return [
        ShimStatus(name=name, state=shape.state, found=shape.description)
        for name, shape in sorted(decisions.items())
    ]
