"""Build a patched attribute that is the same kind of thing as the original."""

import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Callable, Sized
from typing import Any

from .._core.errors import UsageError
from .._core.signatures import Parameters
from .reach import package_of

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


class Relay:
    """A `function` with the name, signature and kind of `model`, which runs what it points at."""

    def __init__(self, model: Any) -> None:
        call = model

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
        self.function = next((each for is_kind, each in kinds.items() if is_kind(model)), plain)
        attributes = functools.WRAPPER_UPDATES if inspect.isroutine(model) else ()
        functools.update_wrapper(self.function, model, updated=attributes)

        def point_at(target: Function) -> None:
            nonlocal call
            call = target
            for name in ("cache_clear", "cache_info"):
                if method := getattr(target, name, None) or getattr(model, name, None):
                    setattr(self.function, name, method)

        self.point_at = point_at


def imitating(model: Any, call: Function) -> Function:
    relay = Relay(model)
    relay.point_at(call)
    return relay.function


def is_kernel(value: object) -> bool:
    """Whether it is launched as Triton's kernels are, by `kernel[grid](...)`."""
    return hasattr(type(value), "__getitem__") and not isinstance(value, type | Sized)


def is_only_called(value: object, package: str) -> bool:
    """Whether a function can stand for it, as for a monkeypatch that is a partial or a mock.

    The package's own callable objects, and PyTorch's, have attributes that their users need.
    """
    is_object = callable(value) and not isinstance(value, type) and not is_kernel(value)
    return is_object and package_of(type(value).__module__) not in (package, "torch")


def validators_of(owner: object) -> set[str]:
    """The methods that pydantic has compiled into a class's validator or serializer."""
    decorators = inspect.getattr_static(owner, "__pydantic_decorators__", None)
    kinds = ("field_validators", "model_validators", "field_serializers", "model_serializers")
    return {name for kind in kinds for name in getattr(decorators, kind, ())}


def stands_alone(model: Any, replacement: Any, *, is_member: bool) -> bool:
    """Whether a function's replacement is an object that is more than its call."""
    if is_kernel(replacement):
        return True
    is_function = inspect.isroutine(replacement) or isinstance(replacement, functools.partial)
    if isinstance(replacement, type):
        return not inspect.isroutine(model)
    return not (is_function or is_member or _is_async(model))


def misfit(original: Any, patch: Any, *, is_wrap: bool, is_bound: bool) -> str | None:
    """Why the patch can't stand for the original, if it can't."""
    if not callable(original) and not is_kernel(original):
        return f"the target is a {type(original).__name__}, not a function or a class"
    if isinstance(original, type) and not isinstance(patch, type):
        return "the target is a class, and its replacement isn't"
    if isinstance(patch, type) and original in patch.__mro__ and _names_itself_in_super(original):
        return f"the target calls super({original.__name__}, self), which would then recurse"
    if is_kernel(patch) or not callable(original):
        return None  # a launch doesn't go through the signature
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
