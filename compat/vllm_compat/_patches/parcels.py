"""A patch on its way to a spawned process, in which no plugin may apply it."""

from __future__ import annotations

import contextlib
import importlib
import io
import pickle
from dataclasses import dataclass
from typing import Any, NoReturn

from .._core.errors import PatchError
from .._core.gates import Gate
from .callables import function_in, is_kernel
from .layer import Layer
from .patch import Patch
from .stack import Stack


@dataclass(frozen=True)
class Contents:
    layer: Layer
    target: str
    when: Gate | None
    """None if the parent has found that it holds."""


@dataclass(frozen=True)
class Parcel:
    name: str
    target: str
    reason: str
    is_class: bool
    is_kernel: bool
    pickles: list[bytes]
    """By value and by name, as far as each could be made."""

    @classmethod
    def of(cls, patch: Patch) -> Parcel:
        is_undecided = patch.state == "waiting" and patch.when._may_import
        contents = Contents(patch.layer, patch.target, patch.when if is_undecided else None)
        pickles = []
        for dump in (_by_value, pickle.dumps):
            with contextlib.suppress(Exception):  # what the patch holds may raise anything
                pickles.append(dump(contents))
        function = patch.layer.function
        is_class = isinstance(function, type)
        label = patch.layer.label
        return cls(label, patch.target, patch.reason, is_class, is_kernel(function), pickles)

    def open(self) -> Contents:
        """The patch, or else one that raises where it would have run."""
        for data in self.pickles:
            with contextlib.suppress(Exception):
                contents: Contents = pickle.loads(data)
                return contents
        if self.is_kernel:
            return Contents(Layer(self.name, _MissingKernel(self), False), self.target, None)
        target = f"{self.target}.__init__" if self.is_class else self.target
        return Contents(Layer(self.name, self.refuse, True), target, None)

    def refuse(self, /, *args: Any, **kwargs: Any) -> NoReturn:
        raise PatchError(
            f"The patch {self.name} ({self.reason}) of {self.target} can't run in this spawned "
            "process: its parent applied it, no plugin did here, and it can't be pickled. "
            "Apply it from a vllm.general_plugins entry point."
        )


class _MissingKernel:
    def __init__(self, parcel: Parcel) -> None:
        self._parcel = parcel

    def __getitem__(self, grid: object) -> NoReturn:
        self._parcel.refuse()


def _by_value(contents: Contents) -> bytes:
    """With the values that a script's function or a closure holds now, as a fork would have."""
    originals = {id(function_in(original)) for original in Stack.originals()}

    def check(value: object) -> None:
        # Its name leads to the patch, so it would be copied, with its module's variables.
        if id(value) in originals:
            raise pickle.PicklingError("the patch holds the original of a patched target")

    cloudpickle = importlib.import_module("cloudpickle")  # vLLM depends on it
    pickler = type("Pickler", (cloudpickle.Pickler,), {"persistent_id": staticmethod(check)})
    file = io.BytesIO()
    pickler(file).dump(contents)
    return file.getvalue()
