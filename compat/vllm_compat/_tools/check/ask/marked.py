"""What the marks on the backend's definitions say about their originals."""

from typing import NamedTuple

from ...index.model.symbols import Symbol
from ..model.marks import CopyMark, Mark, ReviewMark
from ..model.uses import ScannedModule
from .bases import Base, UnusableBaseError
from .outlines import Original, original_at
from .patches import located_by
from .project import Project


class Origin(NamedTuple):
    """What a copy was made from."""

    base: Base
    original: Original


def origin_of(project: Project, mark: CopyMark) -> Origin:
    base = project.bases.named(mark.base)
    original = project.bases.original(base.state, [mark.original])
    if original is None:
        raise UnusableBaseError(
            f"vLLM defines no function or class {mark.original} at {mark.base}",
            "Give the address at which it is defined there.",
        )
    return Origin(base, original)


def present_form(project: Project, address: Symbol) -> Original | None:
    """On the release being asked about, wherever it has moved and whatever its name."""
    return original_at(project.api, located_by(project.types.followed, project, address))


def addresses_of(project: Project, *known: Symbol) -> list[Symbol]:
    """Where a definition may be at some base: at one of these, or where it has ever been."""
    others = (each for symbol in known for each in project.history.addresses(symbol))
    return list(dict.fromkeys([*known, *others]))


def marks_on(module: ScannedModule, definition: Symbol) -> list[Mark]:
    """Its own, and then those of the classes around it."""
    around = [
        each
        for each in module.marks
        if each.definition and f"{definition}.".startswith(f"{each.definition}.")
    ]
    return [each.mark for each in reversed(around)]


def reviewed_up_to(marks: list[Mark]) -> str | None:
    return next((each.base for each in marks if isinstance(each, ReviewMark)), None)
