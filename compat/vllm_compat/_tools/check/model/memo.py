"""Keep an answer that is the same on every release. `remembered` keeps those that aren't.

Whatever reads the backend is kept by one of the two, or by `Tables`. Any other memo would hide
those reads from the trail, and a stored finding would outlive an edit to them.
"""

import functools
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

from ...index.query.trail import TRAIL, folded, note

Owner = TypeVar("Owner")
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_KEYS: set[str] = set()


def once(
    function: Callable[Concatenate[Owner, Arguments], Answer],
) -> Callable[Concatenate[Owner, Arguments], Answer]:
    """As `functools.cache`, but the answers live in the first argument, and go with it.

    The function may read the index only through `where`, `across` and `at`.
    """
    key = f"{function.__module__}.{function.__qualname__}"
    compute: Any = function
    _KEYS.add(key)

    def ask(owner: Owner, *arguments: Hashable) -> Any:
        answers = owner.__dict__.get(key)
        if answers is None:
            answers = owner.__dict__[key] = {}
        known = answers.get(arguments)
        if known is None:
            start = len(TRAIL)
            known = answers[arguments] = compute(owner, *arguments), folded(start)
        elif known[1]:
            note(known[1])
        return known[0]

    wrapper: Any = functools.wraps(function)(ask)
    return wrapper  # type: ignore[no-any-return]


def forget(*owners: object) -> None:
    """Drop what `once` has kept in these."""
    for owner in owners:
        for key in _KEYS.intersection(vars(owner)):
            delattr(owner, key)
