"""The records with which a shim is declared, once, in the `specs.py` of its subject.

A spec is plain data and a probe, and imports no vLLM until the probe runs. Its ranges never steer
a shim; the tests hold them against what the probe finds in real releases.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..._core.errors import UnsupportedError
from ..._core.journal import on_undo
from ..._core.version import constant_for_dynamo, installed_label
from .record_fields import Field, is_at_default
from .understanding import Record, Switches
from .unknowns import refusal, unknown_switches_in_use, watched_fields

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


@dataclass(frozen=True, kw_only=True)
class Shim:
    name: str
    exports: Mapping[str, str]
    """Each public name, with the module of the shim's subject that defines it."""
    upstream: tuple[str, ...]
    remedy: str
    detect: Callable[[], str]
    """Looks at the installed vLLM, changes nothing, and gives the key of a shape."""
    shapes: tuple[Shape, ...]
    plain: tuple[PlainSpelling, ...] = ()
    bases: tuple[BaseClass, ...] = ()
    builds: Mapping[str, str] = field(default_factory=dict)
    """Each export that passes its other keywords to a record of vLLM's, with that record."""
    records: tuple[Record, ...] = ()
    switches: Switches = field(default_factory=Switches)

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

    def fields_in_use(self, record: object) -> list[Field]:
        """Those that the shim doesn't understand, and that aren't at their defaults."""
        return [
            each
            for each in _watched(self.name, type(record))
            if not is_at_default(getattr(record, each.name, each.default), each.default)
        ]

    def check(self, record: object) -> None:
        """Raise if the record uses a field that the shim doesn't understand."""
        if _watched(self.name, type(record)) and (in_use := self.fields_in_use(record)):
            is_known = any(in_use[0].name in each.refused for each in self.records)
            raise refusal(self.title, in_use[0].label, is_known=is_known)

    def check_switches(self) -> None:
        """Raise if a switch is on that the shim doesn't understand. They are read once."""
        for name in _switches_in_use(self.name):
            raise refusal(self.title, name, is_known=name in self.switches.refused)

    def accept(self, labels: Iterable[str]) -> None:
        before = _accepted.get(self.name, frozenset())
        _set_accepted(self.name, before.union(labels))
        on_undo(lambda: _set_accepted(self.name, before))


@dataclass(frozen=True, kw_only=True)
class ShimStatus:
    """What one shim found in the installed vLLM, as `active_shims` gives it.

    Use its `state` to tell the shims that translate from those that vLLM already fits.

        bridged = [shim.name for shim in active_shims() if shim.state == "bridged"]
    """

    name: str
    """The shim's own name, such as "compilation_result". One shim may serve several public names.
    """
    state: State
    """"native" if vLLM has the shim's shape, "bridged" if the shim translates, or "unavailable"."""
    found: str
    """What vLLM has, in words."""


_declared: dict[str, Shim] = {}
decisions: dict[str, Shape] = {}
_accepted: dict[str, frozenset[str]] = {}


@constant_for_dynamo  # by name, since Dynamo calls it only with constants
def _found(name: str) -> str:
    if name not in decisions:
        shim = _declared[name]
        decisions[name] = shim.shape(shim.detect())
    return decisions[name].key


@constant_for_dynamo
def _watched(name: str, cls: type) -> tuple[Field, ...]:
    return _remembered_watched(name, cls)


@functools.cache
def _remembered_watched(name: str, cls: type) -> tuple[Field, ...]:
    fields = watched_fields(_declared[name].records, cls)
    return tuple(each for each in fields if each.label not in _accepted.get(name, ()))


@constant_for_dynamo
def _switches_in_use(name: str) -> tuple[str, ...]:
    return _remembered_switches(name)


@functools.cache
def _remembered_switches(name: str) -> tuple[str, ...]:
    in_use = unknown_switches_in_use(_declared[name].switches)
    return tuple(each for each in in_use if each not in _accepted.get(name, ()))


def _set_accepted(name: str, labels: frozenset[str]) -> None:
    _accepted[name] = labels
    forget_unknowns()


def forget_unknowns() -> None:
    _remembered_watched.cache_clear()
    _remembered_switches.cache_clear()


def no_known_shape(subject: str) -> UnsupportedError:
    """For a probe that finds none of the forms that it knows."""
    return UnsupportedError(
        f"In {installed_label()}, {subject} has none of the forms that vllm-compat knows. "
        "A newer vllm-compat may support this vLLM."
    )


def active_shims() -> list[ShimStatus]:
    """The shims that this process has used so far, and what each found in vLLM.

    Use it in a start-up log or a bug report. Each process has its own list, so ask in the worker
    for the worker's shims. `vllm-compat doctor` shows what every shim would find.

        lines = [f"{shim.name}: {shim.state}, {shim.found}" for shim in active_shims()]
    """
    return [
        ShimStatus(name=name, state=shape.state, found=shape.description)
        for name, shape in sorted(decisions.items())
    ]
