"""Build a patched attribute that is the same kind of thing as the original."""

import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Callable
from typing import Any

from .._core.errors import UsageError
from .._core.signatures import Parameters

Function = Callable[..., Any]


def function_in(attribute: Any) -> Any:
    """The function inside a class method, static method or property; otherwise the thing itself."""
    if isinstance(attribute, classmethod | staticmethod):
        return attribute.__func__
    if isinstance(attribute, property):
        return attribute.fget
    return attribute.func if isinstance(attribute, functools.cached_property) else attribute


def like(attribute: Any, function: Function, name: str) -> Any:
    """The inverse of `function_in`."""
    if isinstance(attribute, classmethod | staticmethod):
        return type(attribute)(function)
    if isinstance(attribute, property):
        return attribute.getter(function)
    if isinstance(attribute, functools.cached_property):
        cached = functools.cached_property(function)
        cached.__set_name__(object, name)
        return cached
    return function


def imitating(model: Any, call: Function) -> Function:
    """A function with the name, signature and kind of `model`, which runs `call`."""

    def plain(*args: Any, **kwargs: Any) -> Any:
        return call(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    async def stream(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async with contextlib.aclosing(call(*args, **kwargs)) as items:
            async for item in items:
                yield item

    def generator(*args: Any, **kwargs: Any) -> Any:
        return (yield from call(*args, **kwargs))

    kinds: dict[Callable[[Any], bool], Function] = {
        inspect.iscoroutinefunction: coroutine,
        inspect.isasyncgenfunction: stream,
        inspect.isgeneratorfunction: generator,
    }
    chosen = next((each for is_kind, each in kinds.items() if is_kind(model)), plain)
    functools.update_wrapper(chosen, model)
    for name in ("cache_clear", "cache_info"):
        if method := getattr(call, name, None) or getattr(model, name, None):
            setattr(chosen, name, method)
    return chosen


def misfit(original: Any, patch: Any, *, is_wrap: bool, is_bound: bool) -> str | None:
    """Why the patch can't stand for the original, if it can't."""
    if not callable(original):
        return f"the target is a {type(original).__name__}, not a function or a class"
    if is_wrap and not inspect.isroutine(original):
        return f"the target is a {type(original).__name__}, so it can only be replaced"
    if isinstance(original, type) and not isinstance(patch, type):
        return "the target is a class, and its replacement isn't"
    if isinstance(patch, type) and original in patch.__mro__ and _names_itself_in_super(original):
        return f"the target calls super({original.__name__}, self), which would then recurse"
    if _is_async(patch) and not _is_async(original) and not _is_async(inspect.unwrap(original)):
        return "it is async, and the target isn't"
    try:
        passed, taken = Parameters.of(original), Parameters.of(patch, skip_first=is_wrap)
    except UsageError:  # a compiled function has no signature to compare
        return None
    return _parameter_misfit(passed, taken, unnamed=max(is_bound, passed.num_positional_only))


def _names_itself_in_super(cls: type) -> bool:
    methods = filter(inspect.isfunction, map(function_in, vars(cls).values()))
    return any({"super", cls.__name__} <= set(method.__code__.co_names) for method in methods)


def _is_async(function: Any) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


def _parameter_misfit(passed: Parameters, taken: Parameters, *, unnamed: int) -> str | None:
    """The first `unnamed` arguments are always positional, so any name will do for them."""
    needed = max(unnamed, sum(name not in passed.defaults for name in passed.positional))
    if len(taken.positional) < min(needed, len(passed.positional)) and not taken.takes_args:
        return f"it doesn't take {passed.positional[len(taken.positional)]!r} by position"
    if (passed.takes_args and not taken.takes_args) or (
        passed.takes_kwargs and not taken.takes_kwargs
    ):
        return "it lacks the target's *args or **kwargs"
    for theirs, ours in list(zip(passed.positional, taken.positional, strict=False))[unnamed:]:
        if theirs != ours:
            return f"it takes {ours!r} where vLLM passes {theirs!r}"
    names = passed.names - set(passed.positional[:unnamed])
    for name in sorted(names - taken.names):
        if not taken.takes_kwargs:
            return f"it doesn't take {name!r}"
    for name in sorted(taken.names - set(taken.positional[:unnamed]) - taken.defaults.keys()):
        is_open = passed.takes_kwargs or passed.takes_args
        if name in passed.defaults or not (name in names or is_open):
            return f"it requires {name!r}, which vLLM may not pass"
    return None
