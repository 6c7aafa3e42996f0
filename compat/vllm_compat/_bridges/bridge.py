"""What is known of the parameters that one function has only in some releases."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from .._core.errors import UnsupportedError
from .._core.signatures import is_neutral
from .._core.version import installed_label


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

    def can_do_without(self, name: str, arguments: Mapping[str, Any]) -> bool:
        """Whether the call means the same without this one of its arguments."""
        if name in self.neutral:
            return is_neutral(arguments[name], self.neutral[name])
        if name in self.derived and self.derived[name].partition(".")[0] in arguments:
            return is_neutral(arguments[name], self.stand_in(name, arguments))
        return name in self.needless

    def has_stand_in(self, name: str) -> bool:
        return name in self.neutral or name in self.derived or name in self.needless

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

    def without(self, names: Iterable[str]) -> "Bridge":
        """Less what it says about these names, on which the author's own hints come first."""
        hinted = frozenset(names)
        return Bridge(
            spellings={k: v for k, v in self.spellings.items() if k not in hinted},
            twins={k: v for k, v in self.twins.items() if k not in hinted},
            neutral={k: v for k, v in self.neutral.items() if k not in hinted},
            derived={k: v for k, v in self.derived.items() if k not in hinted},
            needless=self.needless - hinted,
            suppliable=self.suppliable - hinted,
            swallowed=self.swallowed,
            notes=self.notes,
            declared=self.declared,
            heirs=self.heirs,
            look_alikes=self.look_alikes,
        )


NO_BRIDGE = Bridge()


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
