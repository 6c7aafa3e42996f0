"""Register a backend's classes in place of vLLM's ops and pluggable layers."""

import difflib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

from ..._core.errors import UnsupportedError, UsageError
from ..._core.gates import Gate, as_gate
from ..._core.journal import on_undo
from ..._core.probes import import_first
from ..._core.version import installed_label
from .op_carrying import carry_over
from .op_lora import show_to_lora
from .op_registries import Registry, is_vllms, registries

Overrides = Mapping[str, "type | str | None"]


def register_ops(
    ops: Overrides,
    *,
    overlays: Mapping[Any, Overrides] | None = None,
    when: Gate | str | None = None,
    keep_existing: bool = False,
) -> dict[str, type]:
    """Make vLLM build these classes, by the name of its own. Returns what is registered.

    Use it before the model is built, in place of `CustomOp.register_oot` or, from 0.15, that of
    `PluggableLayer`. vLLM silently ignores a wrong name, and runs no override in its own subclasses
    of the op. This raises for a wrong name, and carries your override over to those subclasses
    where that can't change a result. If any entry is wrong, none is registered.

    A class may be given by its address. Each overlay whose key, a gate or a range, holds is laid
    over the entries in order, and None drops one. An op that another plugin has overridden is an
    error, or with `keep_existing` stays that plugin's.

        from vllm.model_executor.layers.activation import SiluAndMul

        class MySiluAndMul(SiluAndMul):
            def forward_oot(self, x):
                gate, up = x.chunk(2, dim=-1)
                return torch.nn.functional.silu(gate) * up

        register_ops(
            {"SiluAndMul": MySiluAndMul},
            overlays={Gate.env("MY_DEVICE", "lite"): {"SiluAndMul": None}},
        )
    """
    if not as_gate(when):
        return {}
    entries, tables = dict(ops), [ops, *(overlays or {}).values()]
    declared = {name for table in tables for name, entry in table.items() if entry is not None}
    if stray := [name for table in tables for name in table if name not in declared]:
        raise UsageError(f"{stray[0]!r} drops nothing: the entries are {sorted(declared)}.")
    for condition, overlay in (overlays or {}).items():
        if as_gate(condition):
            entries.update(overlay)
    chosen = {name: _checked(name, entry) for name, entry in entries.items() if entry is not None}
    for name, override in list(chosen.items()):
        rival = _registry_of(override).overrides.get(name, override)
        if rival is not override and keep_existing:
            del chosen[name]
        elif rival is not override:
            theirs, ours = (f"{c.__module__}.{c.__qualname__}" for c in (rival, override))
            raise UnsupportedError(f"{name} is already overridden by {theirs}, not {ours}.")
    for name, override in chosen.items():
        registry = _registry_of(override)
        if name not in registry.overrides:
            registry.roots[0].register_oot(override, name=name)
            on_undo(functools.partial(registry.overrides.pop, name, None))
            ops_above = filter(_is_overridable, override.__mro__[1:])
            op = next(op for op in ops_above if op.__name__ == name)
            carry_over(op, override)
            show_to_lora(op, override)
    return chosen


def _registry_of(override: type) -> Registry:
    return next(registry for registry in registries() if issubclass(override, registry.roots))


def _roots() -> tuple[type, ...]:
    return tuple(root for registry in registries() for root in registry.roots)


def _checked(name: str, entry: type | str) -> type:
    override = import_first(entry) if isinstance(entry, str) else entry
    if not isinstance(override, type):
        raise UsageError(f"The override of {name} must be a class or its address, not {entry!r}.")
    # vLLM's __new__ returns the override, and Python runs __init__ only if that is a subclass.
    inherited = [base for base in override.__mro__[1:] if _is_overridable(base)]
    bases = [b.__name__ for b in inherited if not any(b in each.__mro__[1:] for each in inherited)]
    if name in bases:
        return override
    if any(base.__name__ == name for base in inherited):
        raise UsageError(
            f"vLLM matches the exact class, so as {name}, {override.__qualname__} would not "
            f"replace {bases[0]}. Register it as {bases[0]!r}."
        )
    known = {cls.__name__ for root in _roots() for cls in _subclasses(root) if is_vllms(cls)}
    if name in known:
        raise UsageError(f"{override.__qualname__} must derive from vLLM's {name} to override it.")
    from ..._bridges.whereabouts import overridable_in

    nearest = difflib.get_close_matches(name, bases, n=1) or difflib.get_close_matches(name, known)
    hint = f" The nearest name is {nearest[0]}." if nearest else ""
    releases = overridable_in(name)
    where = f" It can be overridden in vLLM {releases}, by a subclass." if releases else ""
    raise UnsupportedError(
        f"{override.__qualname__} derives from no op or pluggable layer named {name!r} in "
        f"{installed_label()}, so it would never be used.{where}{hint}"
    )


def _is_overridable(cls: type) -> bool:
    return is_vllms(cls) and issubclass(cls, roots := _roots()) and cls not in roots


def _subclasses(cls: type) -> Iterator[type]:
    subclass: type
    for subclass in type.__subclasses__(cls):
        yield subclass
        yield from _subclasses(subclass)
