"""Read and set the compilation mode, by today's names."""

import enum
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.probes import import_first
from .specs import EAGER_MODE, IS_UNCHOSEN


class CompilationMode(enum.IntEnum):
    """Stands in where vLLM has plain numbers, which have always been these."""

    NONE = 0
    STOCK_TORCH_COMPILE = 1
    DYNAMO_TRACE_ONCE = 2
    VLLM_COMPILE = 3


def compilation_mode(config: Any) -> enum.IntEnum | None:
    """The mode of a `VllmConfig` or a `CompilationConfig`, or None until vLLM has chosen one.

    Use it in place of `compilation_config.mode`, which is `level` on 0.11.0, and from 0.36 holds a
    `RuntimeDefault` until vLLM has chosen. The members are `NONE`, `STOCK_TORCH_COMPILE`,
    `DYNAMO_TRACE_ONCE` and `VLLM_COMPILE` on every release.

        mode = compilation_mode(vllm_config)
        is_compiled = mode is not None and mode.name != "NONE"
    """
    number = getattr(_compilation_config(config), _field())
    if number is None or (EAGER_MODE.found() == "marked" and resolve(IS_UNCHOSEN)(number)):
        return None
    return _modes()(number)


def set_compilation_mode(config: Any, mode: int | str) -> None:
    """Set the mode, given by its name or its number, and none of what vLLM derives from it.

    Use it in place of assigning to `compilation_config.mode`, which is `level` on 0.11.0. It takes
    a `VllmConfig` or a `CompilationConfig`. By `check_and_update_config` vLLM has derived other
    settings from the mode, so turn compilation off there with `disable_compilation`.

        set_compilation_mode(compilation_config, "DYNAMO_TRACE_ONCE")
    """
    modes = _modes()
    try:
        member = modes[mode.upper()] if isinstance(mode, str) else modes(mode)
    except (KeyError, ValueError):
        names = ", ".join(modes.__members__)
        raise UsageError(f"{mode!r} is not a compilation mode. The modes are {names}.") from None
    # vLLM hashes the value's text into the key of its compilation cache.
    value = int(member) if modes is CompilationMode else member
    setattr(_compilation_config(config), _field(), value)


def _field() -> str:
    return "level" if EAGER_MODE.found() == "level" else "mode"


def _compilation_config(config: Any) -> Any:
    compilation = getattr(config, "compilation_config", config)
    if not isinstance(compilation, resolve("vllm.config:CompilationConfig")):
        raise UsageError(
            f"Give a VllmConfig or a CompilationConfig, not a {type(config).__name__}."
        )
    return compilation


def _modes() -> type[enum.IntEnum]:
    own = import_first("vllm.config:CompilationMode", default=CompilationMode)
    return own if issubclass(own, enum.IntEnum) else CompilationMode
