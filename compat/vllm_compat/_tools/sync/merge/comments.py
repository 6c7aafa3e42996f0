"""Merge comments and docstrings. They never conflict: the project's own always stay."""

from __future__ import annotations

from collections.abc import Sequence

from .lines import Line
from .tokens import comments_in, reindented


def words(comments: Sequence[str]) -> str:
    """What comments say, however they are broken into lines."""
    return " ".join(word for each in comments for word in each.strip().lstrip("#").split())


def all_comments(line: Line) -> list[str]:
    found = [*line.above, *comments_in(line.code), line.trailing, *line.below]
    return [each.strip() for each in found if each.strip()]


def added(comments: Sequence[str], known: Sequence[str]) -> list[str]:
    """The comments that aren't among the known ones, nor a part of them that was broken anew."""
    if words(comments) == words(known):
        return []
    return [each for each in comments if each.strip() and not _is_among(each, known)]


def _is_among(comment: str, known: Sequence[str]) -> bool:
    said = words([comment])
    if any(said == words([each]) for each in known if each.strip()):
        return True
    # A word or two are found in other comments by chance.
    return said.count(" ") > 1 and f" {said} " in f" {words(known)} "


def moved(comments: Sequence[str], line: Line, indent: str) -> list[str]:
    return [reindented(each, line.indent, indent) for each in comments]


def merged_block(own: list[str], base: list[str], new: list[str]) -> list[str]:
    """Merge the comments and blank lines at one place."""
    if words(new) in (words(base), words(own)):
        return own
    if words(own) == words(base):
        return new
    mine = added(own, base)
    if not mine and not words(own):
        return own + added(new, base)
    if all(each in mine or not each.strip() for each in own) or not added(base, own):
        # The project only added to vLLM's comment, or replaced all of it.
        kept = [each for each in own if each in mine or not each.strip() or _is_among(each, new)]
        return kept + added(added(new, base), kept)
    return own + added(added(new, base), own)


def merged_trailing(own: str, base: str, new: str) -> str:
    is_untouched = words([own]) == words([base])
    return new if is_untouched and words([new]) != words([base]) else own


def merged_docstring(own: Line, base: Line, new: Line) -> Line | None:
    if own.documentation == base.documentation != new.documentation:
        return new.docstring
    return own.docstring
