"""Find what an override's forward computes from, besides its arguments.

A subclass of the op expresses its settings in the layer's state. So only a forward that uses that
state, and takes no value from anywhere else, is sure to follow them.
"""

import builtins
import dis
import functools
import inspect
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

from ..._core.gates import Gate
from ..._core.signatures import signature_of
from .op_registries import is_vllms

_NUMERICAL = ("einops", "math", "numpy", "torch", "triton")
_LIBRARIES = (*_NUMERICAL, "builtins", "vllm")
_VLLMS_SETTINGS = ("vllm.config", "vllm.envs", "vllm.forward_context")
_ATTRIBUTE_READS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
# These tell nothing of a tensor's values.
_DESCRIPTIONS = ("device", "dim", "dtype", "ndim", "new_empty", "new_zeros", "shape", "size")
_UNKNOWN = object()


@dataclass
class Inputs:
    attributes: set[str] = field(default_factory=set)
    """Those whose values it uses, of the layer or of anything else."""
    outside: set[str] = field(default_factory=set)
    """What it takes from outside the layer: globals, class attributes, imports, vLLM's config."""


def inputs_of(override: type, method: str) -> Inputs:
    reader = _Reader(override)
    reader.follow(inspect.getattr_static(override, method), method)
    return reader.inputs


class _Reader:
    def __init__(self, override: type) -> None:
        self._override = override
        self._seen: set[FunctionType] = set()
        self.inputs = Inputs()

    def follow(self, value: Any, name: str) -> None:
        """Read on if it is code, and note it if it may hold a setting."""
        function = _function_in(value)
        if _module_of(value).startswith(_VLLMS_SETTINGS):
            self.inputs.outside.add(name)
        elif function is not None and not _is_of_a_library(function):
            self._read(function)
        elif not _holds_no_setting(value):
            self.inputs.outside.add(name)

    def _read(self, function: FunctionType) -> None:
        if function in self._seen:
            return
        self._seen.add(function)
        is_own = not _is_of_a_library(function)
        scope = _scope(function) if is_own else {}
        for code in _codes(function.__code__):
            steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
            for position, step in enumerate(steps):
                reads = itertools.takewhile(_reads_attribute, steps[position + 1 :])
                path = [each.argval for each in reads]
                if _reads_attribute(step):
                    self._read_attribute(step.argval, path)
                elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in scope:
                    self._read_variable(step.argval, scope[step.argval], path)
                elif step.opname == "IMPORT_NAME" and is_own and not _is_numerical(step.argval):
                    self.inputs.outside.add(step.argval)
        if is_own:
            for name, parameter in signature_of(function).parameters.items():
                if not isinstance(parameter.default, bool | None):
                    self.follow(parameter.default, name)

    def _read_attribute(self, name: str, path: list[str]) -> None:
        if not path or path[0] not in _DESCRIPTIONS:
            self.inputs.attributes.add(name)
        # Each base's as well, since `super()` may reach it.
        for base in self._override.__mro__:
            if name not in vars(base) or name.startswith("__"):
                continue
            member = vars(base)[name]
            if not _is_of_a_library(base):
                self.follow(member, name)
            elif is_vllms(base) and (function := _function_in(member)):
                self._read(function)

    def _read_variable(self, name: str, value: Any, path: list[str]) -> None:
        for attribute in path:
            if isinstance(value, list | set) and attribute in ("add", "append"):
                return  # it is only written to
            is_namespace = inspect.ismodule(value) or inspect.isclass(value)
            if not is_namespace or _module_of(value).startswith(_VLLMS_SETTINGS):
                break
            if _is_numerical(_module_of(value)):
                return  # such as torch.float32, or an op
            name, value = attribute, getattr(value, attribute, _UNKNOWN)
        self.follow(value, name)


def _scope(function: FunctionType) -> dict[str, Any]:
    """Its globals and closure. A global that is only set later is unknown."""
    names = {
        step.argval
        for code in _codes(function.__code__)
        for step in dis.get_instructions(code)
        if step.opname == "LOAD_GLOBAL"
    }
    known = {**vars(builtins), **function.__globals__}
    scope = {name: known.get(name, _UNKNOWN) for name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            scope[name] = cell.cell_contents
        except ValueError:
            scope[name] = _UNKNOWN
    scope.pop("__class__", None)  # of super()
    return scope


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _reads_attribute(step: dis.Instruction) -> bool:
    return step.opname in _ATTRIBUTE_READS


def _function_in(member: Any) -> FunctionType | None:
    if isinstance(member, property):
        member = member.fget
    elif isinstance(member, functools.cached_property):
        member = member.func
    if not inspect.isroutine(member) and not hasattr(type(member), "cache_info"):
        return None
    if inspect.ismethod(member) and not inspect.isclass(member.__self__):
        return None  # its object may hold anything
    function = inspect.unwrap(getattr(member, "__func__", member))
    return function if inspect.isfunction(function) else None


def _holds_no_setting(value: Any) -> bool:
    import torch

    if isinstance(value, logging.Logger | Gate | torch.dtype) or value is inspect.Parameter.empty:
        return True
    if inspect.isclass(value) and issubclass(value, BaseException):
        return True
    if isinstance(value, torch.nn.Module):
        return False
    if inspect.isbuiltin(value) and inspect.ismodule(value.__self__):
        return True  # a compiled kernel, which has only its arguments
    return (callable(value) or inspect.ismodule(value)) and _is_of_a_library(value)


def _module_of(value: Any) -> str:
    if inspect.ismodule(value):
        return value.__name__
    has_own = inspect.isroutine(value) or inspect.isclass(value)
    return str(getattr(value if has_own else type(value), "__module__", None))


def _is_of_a_library(value: Any) -> bool:
    return _module_of(value).split(".")[0] in _LIBRARIES


def _is_numerical(module: str) -> bool:
    return module.split(".")[0] in _NUMERICAL
