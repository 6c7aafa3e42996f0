"""Keep an answer that is the same on every release. `remembered` keeps those that aren't."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

Owner = TypeVar("Owner")
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


def once(
    function: Callable[Concatenate[Owner, Arguments], Answer],
) -> Callable[Concatenate[Owner, Arguments], Answer]:
    """As `functools.cache`, but the answers live in the first argument, and go with it.

    The function may read the index only through `where`, `across` and `at`.
    """
    key = f"{function.__module__}.{function.__qualname__}"
    compute: Any = function

    def ask(owner: Owner, *arguments: Hashable) -> Any:
        answers = owner.__dict__.get(key)
        if answers is None:
            answers = owner.__dict__[key] = {}
        if arguments not in answers:
            answers[arguments] = compute(owner, *arguments)
        return answers[arguments]

    wrapper: Any = functools.wraps(function)(ask)
    return wrapper  # type: ignore[no-any-return]
