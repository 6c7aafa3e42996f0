"""Who called a function: vLLM, or anyone else. Other packages' frames only pass a call on."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType

from .frames import frames_above, is_in_vllm, module_of, variables

_LOADERS = ("importlib._bootstrap", "_frozen_importlib", "vllm.plugins", "vllm.platforms")
_TAKES_ANYTHING = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_MOST_DECORATORS = 20


@dataclass
class Call:
    is_by_vllm: bool = False
    within: str = ""
    """The nearest function further up that vLLM also called."""
    decorators: list[str] = field(default_factory=list)
    """The plugin's own wrappers that the call went through."""


class Callers:
    def __init__(self, roots: Mapping[str, str], functions: Mapping[str, str]) -> None:
        """The root of each watched file by its path, and the key of each function by its probe."""
        self._roots, self._functions = roots, functions

    def call_of(self, frame: FrameType) -> Call:
        root, call = self._roots[frame.f_code.co_filename], Call()
        callee: CodeType | None = frame.f_code
        outermost = frame.f_code  # of the plugin's frames since vLLM's last, decorators aside
        for above in frames_above(frame):
            code = above.f_code
            if self._roots.get(code.co_filename) == root:
                if callee is None or not self._decorates(above, callee):
                    if not call.is_by_vllm:
                        break
                    outermost = code
                elif not call.is_by_vllm and code is not callee:
                    call.decorators.append(self._key_of(code))
                callee = code
            elif is_in_vllm(above) and not _is_a_wrapper(code):
                if call.is_by_vllm and callee is not None:
                    call.within = self._key_of(outermost)
                    break
                call.is_by_vllm, callee = True, None
        return call

    def _decorates(self, frame: FrameType, callee: CodeType) -> bool:
        """A closure also holds the helpers that are defined beside it."""
        if not frame.f_code.co_freevars:
            return False
        homes = {self._key_of(each).rpartition(".")[0] for each in (frame.f_code, callee)}
        return (len(homes) == 2 or frame.f_code is callee) and _holds(frame, callee)

    def _key_of(self, code: CodeType) -> str:
        return next((self._functions[e] for e in code.co_names if e in self._functions), "")


def is_loading(frame: FrameType) -> bool:
    """Whether it runs as part of an import, or of an entry point's function."""
    return any(module_of(each) in _LOADERS for each in frames_above(frame))


def _is_a_wrapper(code: CodeType) -> bool:
    return bool(code.co_flags & inspect.CO_NESTED and code.co_flags & _TAKES_ANYTHING)


def _holds(frame: FrameType, callee: CodeType) -> bool:
    """Whether the frame is a closure over the callee, as a decorator's wrapper is."""
    for value in variables(frame, frame.f_code.co_freevars).values():
        for _ in range(_MOST_DECORATORS):
            if not callable(value):
                break
            if type(value) is FunctionType and value.__code__ is callee:
                return True
            value = inspect.getattr_static(value, "__wrapped__", None)
    return False
