"""A backend's patches."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from .._bridges.hints import name_set
from .._core.errors import UsageError
from .._core.gates import Gate, as_gate
from .._core.probes import split_address
from . import processes
from .callables import function_in, is_kernel
from .descendants import replacements
from .heap import walking_once
from .layer import Layer
from .patch import Patch, PatchStatus

Function = TypeVar("Function", bound=Callable[..., Any])
Replacement = TypeVar("Replacement")


class PatchSet:
    """Patches that are declared anywhere, and applied together from a general plugin.

    Use it in place of `module.name = mine`, where vLLM has no hook for your change. A patch follows
    its target's moves, and reaches the modules that have already imported it and the processes that
    vLLM spawns. One that doesn't fit its target raises `PatchError`. A target is `module:name` or
    `module:Class.method`, and `when` is a range or a `Gate`.

        patches = PatchSet("my_backend")

        @patches.wrap(
            "vllm.distributed.parallel_state:init_distributed_environment",
            when=">=0.11",
            reason="our collectives need a larger buffer",
        )
        def larger_buffer(original, *args, **kwargs):
            os.environ.setdefault("MY_BUFFER_MB", "1024")
            return original(*args, **kwargs)

        def set_up():  # the vllm.general_plugins entry point
            patches.apply()
    """

    def __init__(self, name: str) -> None:
        """Each patch's name starts with `name`, in errors and in its status."""
        self.name = name
        self._patches: list[Patch] = []

    def wrap(
        self,
        target: str,
        *,
        when: Gate | str | None = None,
        reason: str,
        hints: Iterable[str] = (),
        renamed: Mapping[str, str] | None = None,
    ) -> Callable[[Function], Function]:
        """Declare `function(original, *args, **kwargs)` as what runs in place of the target.

        `hints` and `renamed` are those of `adapt_override`.
        """
        return self._declarer(target, when, reason, name_set(hints), renamed, is_wrap=True)

    def replace(
        self,
        target: str,
        *,
        when: Gate | str | None = None,
        reason: str,
        hints: Iterable[str] = (),
        renamed: Mapping[str, str] | None = None,
    ) -> Callable[[Replacement], Replacement]:
        """Declare a function, a class or a kernel object that takes the target's place."""
        return self._declarer(target, when, reason, name_set(hints), renamed, is_wrap=False)

    def apply(self) -> None:
        """Patch each target now, or right after its import. If one fails now, none is added."""
        fresh = [patch for patch in self._patches if patch.state not in ("applied", "waiting")]
        try:
            with walking_once():
                for patch in self._patches:
                    processes.start(patch)
        except BaseException:
            for patch in fresh:
                if patch.state in ("applied", "waiting"):
                    patch.undo()
            raise

    def undo(self) -> None:
        """Take the patches off, and leave those of other sets on. For tests."""
        with walking_once():
            for patch in reversed(self._patches):
                patch.undo()

    def status(self) -> list[PatchStatus]:
        """Where each patch stands at this moment."""
        return [patch.status() for patch in self._patches]

    def _declarer(
        self,
        target: str,
        when: Gate | str | None,
        reason: str,
        hints: frozenset[str],
        renamed: Mapping[str, str] | None,
        *,
        is_wrap: bool,
    ) -> Callable[[Any], Any]:
        if not split_address(target)[1]:
            raise UsageError(f"{target!r} is a module. A target is 'module:name'.")
        gate = as_gate(when)

        def declare(patch: Any) -> Any:
            function = function_in(patch)
            if not callable(function) and (is_wrap or not is_kernel(function)):
                raise UsageError(f"A patch is a function or a class, or a kernel, not {patch!r}.")
            if isinstance(function, type):
                replacements.add(function)
            label = f"{self.name}.{getattr(function, '__name__', type(function).__name__)}"
            layer = Layer(label, function, is_wrap, hints, renamed)
            self._patches.append(Patch(layer, target, gate, reason))
            return patch

        return declare
