"""Call a function, or build a record, with the arguments that this release takes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from .._core.errors import UsageError
from .._core.signatures import Parameters, lacking
from .parameters import bridge_for

Result = TypeVar("Result")
Arguments = dict[str, Any]


def adapt_call(
    function: Callable[..., Result],
    *,
    neutral: Mapping[str, object] | None = None,
    hints: Iterable[str] = (),
    renamed: Mapping[str, str] | None = None,
    releases: Mapping[str, str] | None = None,
) -> Callable[..., Result]:
    """Wrap a function or class so that it can be given keywords that this release lacks.

    Use it in place of two calls of vLLM that differ by a keyword, and keep what it returns. Such a
    keyword is dropped if it is among the `hints` or holds its `neutral` value, and `renamed` maps
    one spelling to the other. Where these say nothing, the bridge table does the same for vLLM's
    own functions. Any other such keyword raises `UnsupportedError`, which quotes its `releases`.

    A hint is dropped whatever its value, so list only what can't change a result. Positional
    arguments pass unchanged, so give by keyword whatever may move.

        from vllm.v1.request import Request

        make_request = adapt_call(Request, neutral={"eos_token_id": None})
        request = make_request(
            request_id="warm-up",
            prompt_token_ids=[1, 2, 3],
            sampling_params=sampling_params,
            pooling_params=None,
            eos_token_id=None,  # older releases require it, and newer ones don't take it
        )
    """
    parameters = Parameters.of(function)
    taken = parameters.names
    subject = getattr(function, "__qualname__", None) or repr(function)
    known_releases = releases or {}
    bridge = bridge_for(function).with_hints(
        taken, needless=hints, neutral=neutral, renamed=renamed
    )

    spellings = {**bridge.spellings, **bridge.twins}
    live = taken.difference(bridge.twins)
    # **kwargs may swallow an argument that is known to drift.
    drifting = bridge.swallowed.union(neutral or {}, known_releases)
    suppliable = tuple(sorted(bridge.suppliable))
    owner = {"self": function.__self__} if hasattr(function, "__self__") else {}

    def by_name(args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
        given = {name: args[at] for at, name in enumerate(parameters.positional[: len(args)])}
        return {**owner, **given, **kwargs}

    def settle(name: str, args: tuple[Any, ...], kwargs: Arguments) -> None:
        """For a keyword that this release has under no spelling."""
        arguments = by_name(args, kwargs) if name in bridge.derived else kwargs
        if bridge.can_drop(name, arguments, {}):
            del kwargs[name]
        elif name in drifting or not parameters.takes_kwargs:
            advice = bridge.advice(name, "adapt_call", taken.difference(by_name(args, kwargs)))
            raise lacking(subject, name, known_releases.get(name), advice)

    def respell(name: str, args: tuple[Any, ...], kwargs: Arguments) -> None:
        """Beside another spelling, None says that this one isn't given."""
        local, value = spellings[name], kwargs.pop(name)
        is_positional = local in parameters.positional[: len(args)]
        if value is None and (is_positional or local in kwargs or name in taken):
            return
        if is_positional or kwargs.get(local) is not None:
            raise UsageError(f"{subject} got both {name!r} and {local!r}.")
        kwargs[local] = value

    def call(*args: Any, **kwargs: Any) -> Result:
        if not kwargs.keys() <= live:  # PyTorch 2.8 can't trace `issuperset`
            for name in tuple(kwargs):
                if name in live:
                    continue
                if name in spellings:
                    respell(name, args, kwargs)
                else:
                    settle(name, args, kwargs)
        for name in suppliable:
            if name not in kwargs and name not in parameters.positional[: len(args)]:
                kwargs[name] = bridge.stand_in(name, by_name(args, kwargs))
        return function(*args, **kwargs)

    return call
