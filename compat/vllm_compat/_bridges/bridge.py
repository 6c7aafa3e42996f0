"""What is known of the parameters that one function has only in some releases.

`adapt_call`, the relay and the checker all ask a `Bridge` what becomes of an argument.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NoReturn, TypeVar

from .._core.errors import UnsupportedError
from .._core.signatures import is_neutral
from .._core.version import installed_label
from .hints import name_set

Value = TypeVar("Value")
Emulation = Callable[[dict[str, Any]], object]


class Dropped(Enum):
    """When a call means the same without one of its arguments."""

    ALWAYS = auto()
    IF_NEUTRAL = auto()
    IF_DERIVED = auto()
    """If it holds what the release would take from another argument."""
    IF_IN_EFFECT = auto()
    """If it is None, or holds the value that a shim assumes or computes for it."""
    NEVER = auto()


@dataclass(frozen=True)
class Bridge:
    spellings: Mapping[str, str] = field(default_factory=dict)
    """Each name that this release lacks, with the one that it has for it."""
    twins: Mapping[str, str] = field(default_factory=dict)
    """Each deprecated name that this release still takes, with the one that it acts on."""
    neutral: Mapping[str, object] = field(default_factory=dict)
    """The value with which an argument asks for nothing."""
    declared: Mapping[str, str] = field(default_factory=dict)
    """The text of a default that isn't proven to be neutral. It is only quoted."""
    derived: Mapping[str, str] = field(default_factory=dict)
    """Where a release without the argument gets its value: a dotted path from another one."""
    needless: frozenset[str] = frozenset()
    """Those whose value makes no difference to a release without them."""
    suppliable: frozenset[str] = frozenset()
    """Those that this release requires, and that can be given for a caller who leaves them out."""
    swallowed: frozenset[str] = frozenset()
    """Those that this release lacks, and that its `**kwargs` would take and ignore."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """For each name that drifts, a sentence on its releases."""
    heirs: Mapping[str, str] = field(default_factory=dict)
    """Names that this release lacks, each with one that it seems to have in its place."""
    look_alikes: frozenset[str] = frozenset()
    """Those whose heir is known to mean something else."""
    hinted: frozenset[str] = frozenset()
    """Those on which the author's own hints have replaced the table."""
    assumed: Mapping[str, object] = field(default_factory=dict)
    """A shim's value in effect for an argument that this release lacks."""
    emulated: Mapping[str, Emulation] = field(default_factory=dict)
    """The same, where it is computed from the other arguments."""

    def with_hints(
        self,
        taken: frozenset[str],
        *,
        needless: Iterable[str] = (),
        neutral: Mapping[str, object] | None = None,
        renamed: Mapping[str, str] | None = None,
        assumed: Mapping[str, object] | None = None,
        emulated: Mapping[str, Emulation] | None = None,
    ) -> "Bridge":
        """With the author's own word on these names in place of the table's.

        `taken` are the parameters that the function has on this release.
        """
        own_needless, own_neutral = name_set(needless), dict(neutral or {})
        own_spellings = _local_spellings(renamed or {}, taken)
        assumed, emulated = _without(assumed or {}, taken), _without(emulated or {}, taken)
        hinted = own_needless.union(own_neutral, own_spellings, assumed, emulated)
        return replace(
            self,
            spellings=_without(self.spellings, hinted) | own_spellings,
            twins=_without(self.twins, hinted),
            neutral=_without(self.neutral, hinted) | own_neutral,
            derived=_without(self.derived, hinted),
            needless=(self.needless - hinted) | own_needless,
            suppliable=self.suppliable - hinted,
            hinted=hinted,
            assumed=assumed,
            emulated=emulated,
        )

    def spell(self, name: str) -> str:
        """This release's spelling of an argument."""
        return self.spellings.get(name, name)

    def when_dropped(self, name: str) -> Dropped:
        if self.supplies(name):
            return Dropped.IF_IN_EFFECT
        if name in self.needless:
            return Dropped.ALWAYS
        if name in self.neutral:
            return Dropped.IF_NEUTRAL
        if name in self.derived:
            return Dropped.IF_DERIVED
        return Dropped.NEVER

    def can_drop(self, name: str, arguments: dict[str, Any], defaults: Mapping[str, Any]) -> bool:
        """Whether the call means the same without this one of its arguments.

        One that holds its value in `defaults` asks for nothing, unless another is in effect.
        """
        value, when = arguments[name], self.when_dropped(name)
        if when is Dropped.IF_IN_EFFECT:
            return value is None or is_neutral(value, self.in_effect(name, arguments))
        if when is Dropped.ALWAYS or (name in defaults and is_neutral(value, defaults[name])):
            return True
        if when is Dropped.IF_NEUTRAL:
            return is_neutral(value, self.neutral[name])
        if when is Dropped.IF_DERIVED and self.derived[name].partition(".")[0] in arguments:
            return is_neutral(value, self.stand_in(name, arguments))
        return False

    def supplies(self, name: str) -> bool:
        """Whether a shim knows the value in effect of an argument that this release lacks."""
        return name in self.assumed or name in self.emulated

    def in_effect(self, name: str, arguments: dict[str, Any]) -> object:
        return self.assumed[name] if name in self.assumed else self.emulated[name](arguments)

    def has_stand_in(self, name: str) -> bool:
        """Only the table gives one: a hint lets an argument be dropped, and no more."""
        return name not in self.hinted and self.when_dropped(name) is not Dropped.NEVER

    def stand_in(self, name: str, arguments: Mapping[str, Any]) -> object:
        """The value for code that expects the argument, where nobody has passed it."""
        if name in self.neutral:
            return self.neutral[name]
        source, *attributes = self.derived.get(name, "").split(".")
        if source not in arguments:
            return NotPassed(name)
        value = arguments[source]
        for attribute in attributes:
            value = getattr(value, attribute)
        return value

    def advice(self, name: str, adapter: str, unfilled: Container[str]) -> str:
        """What to write for a lacking argument. `unfilled` are those not in the call.

        A hint drops the value, so none is advised until the argument's heir has one.
        """
        heir = self.heirs.get(name, "")
        if heir not in unfilled:
            step = f'If this release needs no such value, give {adapter} hints=["{name}"].'
            if name in self.declared and adapter == "adapt_call":  # the others take no `neutral`
                pair = f'{{"{name}": {self.declared[name]}}}'
                step += f" If it acts as the default does, give it neutral={pair}."
        elif name in self.look_alikes:
            step = f"Pass {heir!r} too, with a value of its own."
        else:
            pair = f'{{"{name}": "{heir}"}}'
            step = (
                f"If {heir!r} means just the same, give {adapter} renamed={pair}. "
                "Otherwise pass it too, with a value of its own."
            )
        return f"{self.notes.get(name, '')} {step}".lstrip()


NO_BRIDGE = Bridge()


def _without(table: Mapping[str, Value], names: Container[str]) -> dict[str, Value]:
    return {name: each for name, each in table.items() if name not in names}


def _local_spellings(renamed: Mapping[str, str], taken: frozenset[str]) -> dict[str, str]:
    """For each pair of spellings, the one that isn't taken here mapped to the one that is."""
    pairs = [*renamed.items(), *((second, first) for first, second in renamed.items())]
    return {other: local for other, local in pairs if local in taken and other not in taken}


class NotPassed:
    """Stands for an argument that this release doesn't pass. It can be passed on, but not used."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"<{self._name}, which this vLLM doesn't pass>"

    def __reduce__(self) -> tuple[Any, ...]:
        return NotPassed, (self._name,)

    def __getattr__(self, attribute: str) -> NoReturn:
        if attribute.startswith("__"):  # Python's own probes, as of `copy`
            raise AttributeError(attribute)
        self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        raise UnsupportedError(
            f"{installed_label()} doesn't pass {self._name!r}, so its value can't be used. "
            f"Declare it as {self._name}=None, and do without it where it is None."
        )

    __bool__ = __index__ = __float__ = __len__ = __iter__ = __getitem__ = __call__ = _refuse
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __str__ = _refuse
    __hash__ = object.__hash__
