"""Whether a field that is still there holds its value."""

from enum import Enum

from ...index.model.symbols import Symbol
from .project import Project


class Hollow(Enum):
    RESET = "is reset to None when the object is built"
    DEPRECATED = "is deprecated, and holds None unless it is given"
    INIT_VAR = "is an InitVar, so a read gives the class's default and not the value"


def hollowness(project: Project, field: Symbol | None) -> Hollow | None:
    facts = project.api.facts
    if field is None or facts.kind(field) != "var":
        return None
    if project.api.classes.marker(field) == "InitVar":
        return Hollow.INIT_VAR if facts.default(field) else None
    if facts.is_reset(field):
        return Hollow.RESET
    if facts.is_deprecated(field) and facts.default(field) == "None":
        return Hollow.DEPRECATED
    return None
