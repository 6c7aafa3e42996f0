"""Refuse a field or a switch that a shim doesn't understand, unless the plugin has accepted it."""

import importlib
import os
from collections.abc import Iterable
from typing import Any

from ..._core.errors import UnsupportedError
from ..._core.version import installed_label
from .record_fields import Field, vllm_classes, vllm_fields
from .switch_reads import installed_source, module_source, switches_read
from .understanding import Record, Switches, lists_for


def watched_fields(records: Iterable[Record], cls: type) -> list[Field]:
    """Those of the class that must stay at their defaults."""
    lists = lists_for(records, (each.__name__ for each in vllm_classes(cls)))
    return [f for f in vllm_fields(cls) if not any(f.name in each.allowed for each in lists)]


def unknown_switches_in_use(switches: Switches) -> list[str]:
    """The cheap questions come first, so that vLLM's source is hardly ever parsed."""
    if not switches.stands_in_for:
        return []
    getters = importlib.import_module("vllm.envs").environment_variables
    names = [name for name in getters if name in os.environ and name not in switches.allowed]
    if not names:
        return []
    sources = {each: module_source(each, installed_source) for each in switches.addresses()}
    mentioning = [
        address
        for address, source in sources.items()
        if any(name.encode() in source for name in names)
    ]
    read = switches_read(mentioning, installed_source)
    return [name for name in names if name in read and not _is_as_if_unset(name, getters[name])]


def _is_as_if_unset(name: str, getter: Any) -> bool:
    """Only the getter knows a switch's default."""
    value, text = getter(), os.environ.pop(name)
    try:
        return bool(value == getter())
    finally:
        os.environ[name] = text


def refusal(title: str, label: str, *, is_known: bool) -> UnsupportedError:
    verb = "doesn't support" if is_known else "doesn't know"
    return UnsupportedError(
        f"{title} {verb} {label}, which isn't at its default in {installed_label()}, so its "
        "result could be wrong. If your plugin handles it, or it makes no difference, call "
        f'vllm_compat.accept_unknown("{title}", "{label}") in the module that uses {title}.'
    )
