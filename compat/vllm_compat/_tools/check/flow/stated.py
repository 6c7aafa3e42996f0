"""The releases that a decorator states by its arguments, as `@only_on(">=0.20")` does."""

import re
from collections.abc import Iterator

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..model.guards import Decorator
from ..model.terms import Table, Term, last_name_of, text_of

_VERSION = re.compile(r"v?\d+\.\d+[\w.]*")
_MAJOR = re.compile(r"[=<>~]\s*v?(\d+)")
_BOUNDS = {
    **dict.fromkeys(("min", "minimum", "since", "least"), ">="),
    **dict.fromkeys(("max", "maximum", "until", "most"), "<="),
    **dict.fromkeys(("before", "below"), "<"),
}


def labelled_arguments(decorator: Decorator) -> Iterator[tuple[list[str], Term]]:
    """Each with the words of its keyword, and then those of the decorator's name."""
    words = last_name_of(decorator.function).lower().split("_")
    yield from ((words, each) for each in decorator.arguments)
    if isinstance(decorator.keywords, Table):
        for key, each in decorator.keywords.pairs():
            yield [*(text_of(key) or "").split("_"), *words], each


def stated_range(words: list[str], text: str, newest_major: int) -> str | None:
    """None if the text is no range, or is likelier another package's than vLLM's."""
    if _VERSION.fullmatch(text):
        bound = next((_BOUNDS[word] for word in words if word in _BOUNDS), None)
        if "vllm" not in words and not (bound and "version" in words):
            return None
        text = (bound or "==") + text
    try:
        is_a_range = bool(SpecifierSet(text))
    except InvalidSpecifier:
        return None
    majors = map(int, _MAJOR.findall(text))
    return text if is_a_range and min(majors, default=0) <= newest_major else None
