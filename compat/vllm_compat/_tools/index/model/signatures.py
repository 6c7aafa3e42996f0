"""A parameter list from the index, and whether a call fits it."""

import functools
import re
from collections.abc import Collection
from dataclasses import dataclass

_NAME = re.compile(r"\**\w*")


@functools.cache
def parameter_name(text: str) -> str:
    """`x` for `x: int = 0`, `*args` for `*args: Any`, and the markers `*` and `/` as they are."""
    match = _NAME.match(text)
    return (match and match.group()) or text


def without_annotation(text: str) -> str:
    _, equals, default = text.rpartition(" = ")
    return parameter_name(text) + (f"={default}" if equals else "")


@dataclass(frozen=True)
class Signature:
    positional: tuple[str, ...]
    num_positional_only: int
    keyword_only: tuple[str, ...]
    required: frozenset[str]
    takes_args: bool
    takes_kwargs: bool

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return self.positional + self.keyword_only

    @functools.cached_property
    def keywords(self) -> tuple[str, ...]:
        return self.names[self.num_positional_only :]

    def misfits(
        self, num_positional: int, keywords: Collection[str], *, is_partial: bool = False
    ) -> list[tuple[str, str]]:
        """Why a call doesn't bind: "surplus", "unknown", "twice" or "missing", each with a name.

        A partial call has `*` or `**` arguments too, which may supply anything.
        """
        problems = []
        if num_positional > len(self.positional) and not self.takes_args:
            problems.append(("surplus", ""))
        filled = self.positional[:num_positional]
        for keyword in keywords:
            if keyword not in self.keywords:
                if not self.takes_kwargs:
                    problems.append(("unknown", keyword))
            elif keyword in filled:
                problems.append(("twice", keyword))
        if not is_partial:
            given = {*filled, *(keyword for keyword in keywords if keyword in self.keywords)}
            if missing := self.required - given:
                problems += [("missing", name) for name in self.names if name in missing]
        return problems


@functools.cache
def signature(texts: tuple[str, ...], *, skip_first: bool = False) -> Signature:
    """`skip_first` leaves out the `self` or `cls` of a method."""
    if skip_first and texts and not texts[0].startswith("*"):
        texts = texts[1:]
    positional: list[str] = []
    keyword_only: list[str] = []
    current, required = positional, set()
    num_positional_only, takes_args, takes_kwargs = 0, False, False
    for text in texts:
        name = parameter_name(text)
        if name == "/":
            num_positional_only = len(positional)
        elif name.startswith("**"):
            takes_kwargs = True
        elif name.startswith("*"):
            current, takes_args = keyword_only, name != "*"
        else:
            current.append(name)
            if " = " not in text:
                required.add(name)
    return Signature(
        tuple(positional),
        num_positional_only,
        tuple(keyword_only),
        frozenset(required),
        takes_args,
        takes_kwargs,
    )
