"""Follow a rename that only an added release or a source tree shows."""

from functools import partial

from ..ask.occasion import Occasion
from ..calls.added_renames import AddedRename, added_renames
from ..model.terms import Term
from ..model.uses import CallUse
from ..types.values import Owner


def renamed_keywords(occasion: Occasion, function: Term, call: CallUse) -> dict[str, str]:
    """The pairs of spellings that the call's keywords need, as `adapt_call` takes them."""
    project, pairs = occasion.project, {}
    for callee in filter(None, occasion.answers(partial(project.callees.of, function))):
        for subject in (callee.symbol, callee.symbol.child("__init__")):
            for rename in added_renames(project.api.index, subject):
                is_passed = rename.old in call.keywords or rename.new in call.keywords
                if is_passed and _has_no_namesake(occasion, function, rename):
                    pairs[rename.old] = rename.new
    return pairs


def _has_no_namesake(occasion: Occasion, function: Term, rename: AddedRename) -> bool:
    """An adapter tries both spellings on every release, so each must mean nothing else there."""

    def taking(name: str) -> bool:
        callee = occasion.project.callees.of(function)
        return callee is not None and name in callee.signature.names

    old, new = (occasion.where(partial(taking, name)) for name in (rename.old, rename.new))
    return not old.since(rename.position) and not new.before(rename.position)


def new_member_name(occasion: Occasion, owner: Term, name: str) -> str | None:
    """What a member is called now, if all the releases that matter have renamed it."""
    project = occasion.project

    def renames() -> list[AddedRename]:
        value = project.types.value(owner)
        classes = project.types.classes_of(value) if isinstance(value, Owner) else ()
        found = (each for cls in classes for each in added_renames(project.api.index, cls))
        return [each for each in found if each.old == name]

    found = occasion.in_newest(renames)
    if len({each.new for each in found}) != 1 or occasion.releases.before(found[0].position):
        return None
    return found[0].new
