"""One file for each kind of use. A rule yields questions, each asked of every release."""

from . import attributes, calls, classes, imports, overrides, patches, registrations, shapes

RULES = tuple(
    module.questions
    for module in (imports, attributes, calls, overrides, classes, patches, registrations, shapes)
)
