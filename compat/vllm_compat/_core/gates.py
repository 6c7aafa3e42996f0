"""Reusable conditions that can say why they don't hold."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable
from typing import Any

from .errors import UnsupportedError, UsageError
from .probes import module_exists, split_address
from .ranges import parse_range
from .version import constant_for_dynamo, vllm_version, vllm_version_matches

Verdict = tuple[bool, str]
"""Whether a gate holds, and the fact that decides it."""


class Gate:
    """A condition that is evaluated each time it is used, and can say why it doesn't hold.

    Use one in place of the same test of the release, the device or the environment in several
    places. Defining it evaluates nothing, so it may stand at the top of any module. Every `when=`
    of this library takes one, and `if gate:` causes no graph break under `torch.compile`. Combine
    gates with `&`, `|` and `~`, since `and`, `or` and `not` would evaluate them at once.

        FUSED = Gate.vllm(">=0.20") & Gate.env("MY_FUSED_KERNELS", "1", default="1")

        def start_up_note():
            return "Fused kernels are on" if FUSED else f"Fused kernels are off: {FUSED.why_not()}"
    """

    def __init__(self, judge: Callable[[], Verdict], *, _may_import: bool = False) -> None:
        self._judge = judge
        self._may_import = _may_import

        @constant_for_dynamo
        def holds() -> bool:
            return judge()[0]

        self._holds = holds

    @classmethod
    def vllm(cls, spec: str) -> Gate:
        """vLLM is in a range. Raises when used if the version is unknown."""
        parse_range(spec)

        def judge() -> Verdict:
            holds = vllm_version_matches(spec)
            return holds, f"vLLM {vllm_version()} is {'in' if holds else 'not in'} {spec}"

        return cls(judge)

    @classmethod
    def probe(cls, function: Callable[..., object], *args: Any) -> Gate:
        """`function(*args)` is true, as in `Gate.probe(has_attribute, "vllm.utils:cdiv")`."""
        if not callable(function):
            raise UsageError(f"Gate.probe takes a function and its arguments, not {function!r}.")
        call = f"{getattr(function, '__name__', function)}({', '.join(map(repr, args))})"

        def judge() -> Verdict:
            holds = bool(function(*args))
            return holds, f"{call} is {'true' if holds else 'false'}"

        return cls(judge, _may_import=True)

    @classmethod
    def env(cls, name: str, value: str, *, default: str | None = None) -> Gate:
        """An environment variable has this value. `default` stands in if it is unset or empty."""
        if not isinstance(value, str) or not isinstance(default, str | None):
            raise UsageError(f"The values of {name} are strings, such as '1'.")

        def judge() -> Verdict:
            actual = os.environ.get(name, "").strip()
            holds = (actual or default) == value
            state = f"{name} is {repr(actual) if actual else 'unset'}"
            return holds, state if holds else f"{state}, not {value!r}"

        return cls(judge)

    @classmethod
    def package(cls, name: str) -> Gate:
        """A package or module is installed. It isn't imported."""
        if split_address(name)[1]:
            raise UsageError(f"{name!r} is not a package. For a name in one, use Gate.probe().")

        def judge() -> Verdict:
            holds = module_exists(name)
            return holds, f"{name} is {'installed' if holds else 'not installed'}"

        return cls(judge)

    def __bool__(self) -> bool:
        return self._holds()

    def why_not(self) -> str | None:
        """The facts that make the gate false, or None if it holds."""
        holds, fact = self._judge()
        return None if holds else fact

    def __invert__(self) -> Gate:
        def judge() -> Verdict:
            holds, fact = self._judge()
            return not holds, fact

        return Gate(judge, _may_import=self._may_import)

    def __and__(self, other: Gate | str) -> Gate:
        return self._joined(as_gate(other), deciding=False)

    def __or__(self, other: Gate | str) -> Gate:
        return self._joined(as_gate(other), deciding=True)

    def __rand__(self, other: str) -> Gate:
        return as_gate(other) & self

    def __ror__(self, other: str) -> Gate:
        return as_gate(other) | self

    def _joined(self, other: Gate, *, deciding: bool) -> Gate:
        def judge() -> Verdict:
            first = self._judge()
            if first[0] == deciding:
                return first
            holds, fact = other._judge()
            return holds, fact if holds == deciding else f"{first[1]}, and {fact}"

        return Gate(judge, _may_import=self._may_import or other._may_import)


ALWAYS = Gate(lambda: (True, "there is no condition"))


def as_gate(when: Gate | str | None) -> Gate:
    if isinstance(when, str):
        return Gate.vllm(when)
    if not isinstance(when, Gate | None):
        raise UsageError(
            f"A condition is a Gate or a range such as '>=0.20', not {when!r}. "
            "Combine gates with &, | and ~, since `and`, `or` and `not` evaluate them at once."
        )
    return ALWAYS if when is None else when


class Devices:
    """A backend's device variants.

    Use it in place of comparisons of a device's name, where a misspelt one is silently false. Here
    a name that you didn't declare raises.

        DEVICES = Devices("A2", "A3", "310P", detect=lambda: os.environ.get("MY_DEVICE", "A2"))
        HAS_BFLOAT16 = DEVICES.gate("A2", "A3")
    """

    def __init__(self, *names: str, detect: Callable[[], str]) -> None:
        """`detect` names the device at hand. It runs on each use, so cache it if it is slow."""
        if not names or not all(isinstance(name, str) for name in names):
            raise UsageError("Devices takes the variants' names, such as 'A2', '310P'.")
        self._names, self._detect = names, detect

    def current(self) -> str:
        """The detected name. One that isn't declared raises `UnsupportedError`."""
        name = self._detect()
        if name not in self._names:
            raise UnsupportedError(f"The detected device {self._unknown(name)}")
        return name

    def gate(self, *names: str) -> Gate:
        """A gate that holds if the device is one of these."""
        if not names:
            raise UsageError("Name at least one device.")
        for name in names:
            if name not in self._names:
                raise UsageError(f"The device {self._unknown(name)}")

        def judge() -> Verdict:
            current = self.current()
            wanted = "" if current in names else f", not {' or '.join(names)}"
            return current in names, f"the device is {current}{wanted}"

        return Gate(judge)

    def _unknown(self, name: object) -> str:
        by_folded = {known.casefold(): known for known in self._names}
        close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
        hint = f" Did you mean {by_folded[close[0]]!r}?" if close else ""
        return f"{name!r} is none of {', '.join(self._names)}.{hint}"
