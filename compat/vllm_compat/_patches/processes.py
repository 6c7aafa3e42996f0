"""Give a process that vLLM spawns the patches that a forked one would have from its start."""

from __future__ import annotations

import functools
import importlib
import pickle
from collections import Counter
from collections.abc import Callable
from typing import Any

from .._core.gates import as_gate
from .parcels import Parcel
from .patch import Patch
from .stack import Stack

_SERVING_PACKAGES = ("vllm.v1.", "vllm.entrypoints.")

_carried: dict[Patch, Parcel] = {}
"""The patches that came from this process's parent."""


def start(patch: Patch) -> None:
    """Apply a patch here, and in the processes that this one will spawn."""
    _give_way_to(patch)
    _carry_into_spawned_processes()
    patch.start()


def _carry_into_spawned_processes() -> None:
    from multiprocessing import context, reduction

    for kind in (context.SpawnProcess, context.ForkServerProcess):
        reduction.ForkingPickler.register(kind, _reduce_process)


def _reduce_process(process: Any) -> Any:
    rebuild, arguments, state, *rest = process.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    target = state.get("_target")
    is_vllms = str(getattr(target, "__module__", "")).startswith(_SERVING_PACKAGES)
    # A backend may have put its own function in place of vLLM's.
    is_engine = not {"executor_class", "ready_pipe"}.isdisjoint(state.get("_kwargs", ()))
    is_engine = is_engine and "vllm_config" in state["_kwargs"]
    live = [patch for patch in Patch.started if patch.state in ("applied", "waiting")]
    if live and (is_vllms or is_engine):
        run = functools.partial(_run, pickle.dumps(target), [Parcel.of(each) for each in live])
        state = {**state, "_target": run}
    return rebuild, arguments, state, *rest


def _run(pickled_target: bytes, parcels: list[Parcel], /, *args: Any, **kwargs: Any) -> Any:
    """The first thing that the new process does."""
    for parcel in parcels:
        Stack.inherited_order.setdefault(parcel.name, len(Stack.inherited_order))
    importlib.import_module("vllm.plugins").load_general_plugins()
    expected: Counter[tuple[str, str]] = Counter()
    for parcel in parcels:
        expected[parcel.name, parcel.target] += 1
        _carry(parcel, expected[parcel.name, parcel.target])
    target: Callable[..., Any] = pickle.loads(pickled_target)  # by name, so now with its patches
    return target(*args, **kwargs)


def _carry(parcel: Parcel, count: int) -> None:
    """Apply it, unless this process has `count` patches of its name on its target."""

    def is_here() -> bool:
        return sum(_is_in(parcel, patch) for patch in Patch.started) >= count

    if is_here():
        return
    contents = parcel.open()
    if not is_here():  # opening it imports its module, which may apply it
        patch = Patch(contents.layer, contents.target, as_gate(contents.when), parcel.reason)
        _carried[patch] = parcel
        start(patch)


def _is_in(parcel: Parcel, patch: Patch) -> bool:
    return (parcel.name, parcel.target) == (patch.layer.label, patch.target)


def _give_way_to(patch: Patch) -> None:
    """Take off the parent's copy of a patch that this process now applies itself."""
    if patch in Patch.started or patch in _carried:
        return
    for copy, parcel in _carried.items():
        if _is_in(parcel, patch):
            del _carried[copy]
            copy.undo()
            return
