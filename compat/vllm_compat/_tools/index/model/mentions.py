"""The names that a function's body reads, calls and sets, and their form as text."""

import enum
import functools
from collections.abc import Iterable
from typing import NamedTuple

SELF = "self"
SUPER = "super"
UNNAMED = "?"
"""Stands for any object other than `self`."""


class Action(enum.Enum):
    """Each value is how the stored text ends."""

    READ = ""
    CALL = "("
    SET = "="


class Mention(NamedTuple):
    action: Action
    path: tuple[str, ...]
    """A bare name, a chain of attributes from `self` or `super`, or `?` and one attribute."""
    is_guarded: bool = False
    """Wherever it stands, the body copes with the absence of this attribute of `self`."""

    @property
    def name(self) -> str:
        return self.path[-1]

    @property
    def own(self) -> str | None:
        """The attribute of `self` that the chain starts with."""
        return self.path[1] if self.path[0] == SELF else None

    @property
    def sets_own(self) -> bool:
        return self.action is Action.SET and self.path[:-1] == (SELF,)


_GUARDED = "~"
_ACTIONS = {action.value: action for action in Action}


def encode_mentions(mentions: Iterable[Mention]) -> str:
    return " ".join(sorted(map(_word, mentions)))


def decode_mentions(text: str) -> tuple[Mention, ...]:
    return tuple(map(_mention, text.split()))


def _word(mention: Mention) -> str:
    word = ".".join(mention.path) + mention.action.value
    if mention.own:
        word = word.removeprefix(SELF)
    return word + _GUARDED if mention.is_guarded else word


@functools.cache
def _mention(word: str) -> Mention:
    text = word.removesuffix(_GUARDED)
    action = _ACTIONS.get(text[-1], Action.READ)
    root, *rest = text.removesuffix(action.value).split(".")
    return Mention(action, (root or SELF, *rest), word.endswith(_GUARDED))
